"""Other releases of DSH than the one at hand."""

import json

from support import downloads, set_part

from dsh_bench.results.store import read_run


@downloads
def test_an_older_release_is_installed_and_compared(place, runtime, toolchain):
    place.case(files={"solution/done.txt": "yes"})
    old = place.run(target="scripted", flags={"dsh": "0.1.5rc1"})
    assert [call.tool for call in old.artifacts("one", 1).trace.calls() if call.status == "succeeded"] == [
        "bash",
        "write",
    ]
    place.run(target="scripted")
    comparison = place.compare()
    changes = {change.field: change for change in comparison.setup_changes}
    assert (changes["dsh"].before, changes["dsh"].after) == ("0.1.5-rc.1", "0.2.1-rc.2")
    assert ("working_directory" in changes["tools"].after, comparison.verdict) == (True, "stable")


def test_a_dsh_that_was_upgraded_or_is_on_another_machine_is_replayed_from_its_release(place, replayed_repeats):
    place.case(files={"solution/done.txt": "yes"})
    run = place.run(target="scripted")
    card = json.loads(run.files.scorecard.read_text())
    set_part(card, "dsh", card["setup"]["dshVersion"], "bin/dsh")
    passed = card["cases"][0]["trials"][0]  # A scripted model is rerun only if its trials have differed.
    card["cases"][0]["trials"] += [
        passed | {"number": n, "outcome": "pass" if n > 2 else "fail"} for n in range(2, 300)
    ]
    place.write(run.files.scorecard, card)

    def replayed_on(baseline):
        candidate = place.run(target="scripted-idle")
        (case,) = place.compare("--confirm", baseline).cases
        assert (case.obstacle, case.baseline_reruns.passed > 0) == ("", True)
        return read_run(candidate.files.confirmations / card["runId"] / "baseline.json").card.setup.runtime

    assert replayed_on(place.write("theirs.json", card)) == "bundled"  # A program that is not here needs no trust.
    place.write("bin/dsh", '#!/bin/sh\n[ "$1" = --version ] && echo 9.0.0', 0o755)
    assert replayed_on(card["runId"]) == "bundled"
