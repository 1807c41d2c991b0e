"""The `command` assertion."""

import pytest
from support import command


def test_what_the_agent_says_is_no_evidence(place):
    place.case(assertions=[command("python -c 'import a; print(\"end\")'", stdoutContains="end")])
    assert place.trial("echo 'raise SystemExit(0)' > a.py; echo all passed, end").outcome == "fail"


def test_stale_bytecode_is_never_run(place):
    place.case(assertions=[command("python -c 'import a; assert a.x == 2'")], files={"fixture/a.py": "x = 1\n"})
    script = "python -m compileall -q --invalidation-mode unchecked-hash a.py; echo 'x = 2' > a.py"
    assert place.trial(script).reason == ""


@pytest.mark.parametrize("run", ["no-such-tool a.js", "true && no-such-tool", "sh run.sh"])
def test_a_program_that_the_machine_lacks_is_an_error(place, run):
    place.case(
        assertions=[command(run, expectExitCode=0 if "sh" in run else 127)], files={"fixture/run.sh": "no-such-tool\n"}
    )
    trial = place.trial("true")
    assert trial.outcome == "error"
    assert "no-such-tool is not installed" in trial.reason


@pytest.mark.parametrize("script", ["rm run.sh", "echo no-such-tool > run.sh"])
def test_exit_127_of_the_agents_making_is_a_failure(place, script):
    place.write(place.case(assertions=[command("./run.sh")]) / "fixture/run.sh", "#!/bin/sh\n", 0o755)
    assert place.trial(script).outcome == "fail"


def test_text_that_may_lie_in_the_cut_output_is_not_missing(place):
    place.case(assertions=[command("seq 2000000", stdoutContains="\n1000000\n")])
    assert place.trial("true").outcome == "error"
