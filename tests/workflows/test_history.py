"""`bench history`."""


def test_history_names_a_damaged_scorecard_and_lists_the_rest(place):
    place.case()
    damaged, sound = place.run("true"), place.run("true")
    damaged.files.scorecard.write_bytes(damaged.files.scorecard.read_bytes()[:200])
    done = place.bench("history", "--json")
    assert sound.card.run_id in done.stdout
    assert f"{damaged.card.run_id}/demo.json" in done.stdout + done.stderr
