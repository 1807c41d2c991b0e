"""`bench prune`."""

import os


def test_prune_spares_the_newest_and_the_pinned(place):
    place.case()
    pinned, old, newest = (place.run("touch done.txt", keep=True) for _ in range(3))
    place.json("baseline", "demo", pinned.card.run_id)
    assert place.json("prune", "--keep", 1, "--dry-run")["runs"] == [{"runId": old.card.run_id, "suiteId": "demo"}]
    assert len(place.project.store.paths()) == 3
    assert place.json("prune", "--keep", 1)["freedBytes"] > 0
    assert place.project.store.paths() == [newest.files.scorecard, pinned.files.scorecard]
    assert not old.files.scorecard.parent.exists()
    assert [os.path.exists(run.card.cases[0].trials[0].sandbox_dir) for run in (pinned, old)] == [True, False]


def test_prune_leaves_what_is_not_a_run(place):
    place.write("bench.yaml", {"scorecardRoot": "."})
    other = place.write("runs/training/config.json", "{}")
    assert (place.json("prune", "--keep", 0)["runs"], other.exists()) == ([], True)


def test_contents_go_once_no_run_and_no_pin_needs_them(place):
    place.case()
    for word in ("pinned", "pruned", "newest"):
        place.run(f"touch done.txt # {word}-version")
        if word == "pinned":
            place.json("baseline", "demo")
    would_free = place.json("prune", "--keep", "1", "--dry-run")["freedBytes"]
    assert "pruned-version" in place.stored_text()
    assert place.json("prune", "--keep", "1")["freedBytes"] == would_free
    assert [f"{word}-version" in place.stored_text() for word in ("pinned", "pruned", "newest")] == [True, False, True]
