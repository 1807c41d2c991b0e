"""The README's first screen, on the real runtime."""

import json


def test_a_good_run_then_a_sloppy_one_then_their_comparison(place, runtime):
    good = place.bench("run", "core", "--target", "scripted")
    assert good.returncode == 0, good.stderr
    assert "4/4 passed" in good.stdout
    assert "DSH 0.2.1-rc.2 (bundled)" in good.stderr
    assert "judge" not in good.stderr  # The cases have reviews, but a scripted run does not ask for a judge.
    (scorecard,) = place.root.glob(".agent-bench/runs/*/core.json")
    card = json.loads(scorecard.read_text())
    assert (card["schema"], card["complete"], card["summary"]["passRate"]) == ("dsh-bench/scorecard", True, 1)
    assert "bash" in card["setup"]["tools"]
    assert "scripted model" in scorecard.with_suffix(".md").read_text()

    sloppy = place.bench("run", "core", "--target", "scripted-sloppy", "--case", "fix-bug-*", "--case", "rename-*")
    assert sloppy.returncode == 1
    assert "5 of 9 tests pass" in sloppy.stdout
    assert "test_busy_minutes_on_a_workshop_day" in sloppy.stdout

    compared = place.bench("compare", "core")
    assert compared.returncode == 1
    assert "REGRESSED: worse on fix-bug-keep-tests, rename-across-files" in compared.stdout
    assert "What the failing trials do differently" in compared.stdout

    shown = place.bench("show", card["runId"], "fix-off-by-one")
    assert "+++ b/stats.py" in shown.stdout
    assert "--target scripted --case fix-off-by-one --keep" in shown.stderr
    assert "▸ write stats.py" in shown.stdout
    assert not list(place.temp.iterdir())


def test_without_credentials_it_exits_2_and_names_the_scripted_target(place):
    done = place.bench("run", "core")
    assert done.returncode == 2
    assert "DEEPSEEK_API_KEY" in done.stderr
    assert "--target scripted" in done.stderr
    assert not (place.root / ".agent-bench").exists()


def test_a_run_of_a_real_agent_says_that_its_reviews_have_no_judge(place):
    place.case(llmReview={"criteria": "It is small."})
    assert "there is no judge" in place.bench("run", "demo", "--agent-cmd", "true").stderr
