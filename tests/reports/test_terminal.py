"""Outside text stays text in the terminal."""


def test_the_terminal_gets_no_control_character(place, regressed):
    for words in (["show", "latest", "broken"], ["compare", "demo"], ["suites"], ["history"]):
        done = place.bench(*words)
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\0")
    assert "[/ [/INST] [b" in place.bench("show", "latest", "broken").stdout
