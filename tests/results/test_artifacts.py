"""The agent's changes, as they are stored and shown."""

from dsh_bench import limits
from dsh_bench.results.artifacts import hunks


def test_fifty_thousand_new_files(place, simulation):
    place.case(allowedPaths=["[0-9]*"])
    run = place.run("seq 50000 | xargs touch; touch done.txt")
    assert "done.txt was added" in run.card.cases[0].trials[0].reason
    stored = run.artifacts("one", 1)
    assert (len(stored.files), stored.files_left_out) == (limits.STORED_FILES, 50_001 - limits.STORED_FILES)


def test_stored_changes_are_bounded_in_size(place, monkeypatch):
    monkeypatch.setattr(limits, "STORED_BYTES", 5000)
    place.case()
    assert place.run("for name in a b c d; do seq 1000 > $name; done").artifacts("one", 1).files_left_out == 2


def test_a_diff_deep_in_a_long_file_keeps_its_line_numbers():
    before = "".join(f"{number}\n" for number in range(1, 50_000))
    assert hunks(before, before.replace("\n30000\n", "\nx\n"), context=1) == [
        "@@ -29999,3 +29999,3 @@",
        " 29999",
        "-30000",
        "+x",
        " 30001",
    ]
