"""Which suites and cases a run takes."""

import pytest
from support import DONE, Refused


def test_a_filter_that_fits_nothing_is_refused(place):
    place.case()
    with pytest.raises(Refused, match='did you mean "one"'):
        place.run("true", cases=["on"])


def test_with_no_suite_named_all_run_and_a_broken_one_blocks_none(place):
    place.case()
    place.case(suite="broken", assertions=[])
    place.write("datasets/qa.yaml", {"vars": {"prompt": "Hi"}, "assert": [{"type": "equals", "value": "Hi"}]})
    document = place.json("run", "--agent-cmd", place.agent("touch done.txt; cat"), exit_code=2)
    assert [(card["suiteId"], card["summary"]["passed"]) for card in document["runs"]] == [("demo", 1), ("qa", 1)]


def test_suite_defaults_tags_and_turns(place):
    place.write("benchmarks/demo/suite.json", {"id": "demo", "defaults": {"assertions": [DONE], "tags": ["all"]}})
    place.case(
        "a", [{"kind": "file-contains", "path": "done.txt", "value": "1 one 2 two"}], task=["one", "two"], tags="talk"
    )
    place.case("b", [])
    script = 'printf "$BENCH_TURN $(cat) " >> done.txt'
    (talk,) = place.run(script, tags=["talk"]).card.cases
    assert (talk.outcome, len(talk.trials[0].assertions)) == ("pass", 2)
    assert place.run(script, tags=["all"]).card.summary.passed == 2
    with pytest.raises(Refused, match='did you mean "talk"'):
        place.run(script, tags=["tlak"])
