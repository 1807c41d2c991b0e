"""The scorecards of dsh-agent-bench."""


def test_scorecards_of_agent_bench_are_in_the_history_and_can_be_compared(place):
    def case(name, passed, error=None):
        return {
            "id": name,
            "passed": passed,
            "assertions": [],
            "durationMs": 5,
            "agent": {"ok": not error, "error": error},
            "llm": None,
        }

    cases = [case("one", True), case("slow", False, "timeout after 5ms"), case("keyless", False, "exit 1")]
    times = {"startedAt": "2026-01-01T00:00:00.000Z", "finishedAt": "2026-01-01T00:00:01.000Z"}
    old = {"schema": "dsh-agent-bench/scorecard", "version": 1, "runId": "20260101000000-0a1b2c3d", "suiteId": "demo"}
    place.write(f".agent-bench/runs/{old['runId']}/demo.json", old | times | {"cases": cases})
    place.write("older.json", old | times | {"runId": "20250101000000-0a1b2c3d", "cases": cases})
    among_themselves = place.bench("compare", "demo", "older.json")
    assert "recorded no setup" in among_themselves.stdout
    assert "--resume" not in among_themselves.stderr
    place.case()
    place.run("true")
    runs = place.json("history")["runs"]
    assert [run["cases"] for run in runs] == [{"one": "pass", "slow": "fail", "keyless": "error"}, {"one": "fail"}]
    assert runs[1]["setupChanges"] == ["recordedBy"]
    assert "--confirm" not in place.bench("compare", "demo").stderr
    comparison = place.compare("--confirm")
    assert (comparison.cases[0].change, comparison.cases[0].confirmed) == ("regressed", True)
    assert "does not record its target" in comparison.obstacles[0]
