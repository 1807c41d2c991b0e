"""Assertions on the trace: tools, health and limits."""

import shutil

import pytest
from support import DONE, Refused, bash, tool

from dsh_bench.agents.dsh.events import TraceBuilder
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.checks.base import Submission
from dsh_bench.checks.health import ExecutionHealth
from dsh_bench.checks.tool_behavior import ToolBehavior
from dsh_bench.checks.tool_names import DSH_TOOLS
from dsh_bench.redaction import Redactor
from dsh_bench.results.trace import Entry, Session, Trace


def tools(**rules):
    return {"kind": "tool-behavior", **rules}


def test_rules_see_a_real_subagents_calls(place, model):
    root = [
        tool("read", file_path="missing.txt"),
        tool("glob", pattern="*"),
        tool("glob", pattern="*"),
        tool("subagent", description="Help", prompt="CHILD"),
    ]
    child = [bash("touch done.txt")]
    model.answer = lambda r: ((child if r.task.startswith("CHILD") else root)[r.step :] or [Reply("ok")])[0]
    expectations = [
        (tools(forbidden="bash"), False),
        (tools(forbidden=["bash"], scope="root"), True),
        (tools(maximumCalls={"glob": 1}), False),
        (tools(required=["read"]), False),
        (tools(allowed=["read", "glob", "subagent", "bash"], required=["bash"], sequence=["read", "subagent"]), True),
        (tools(sequence=["subagent", "bash"]), False),
        (tools(arguments=[{"name": "bash", "contains": {"command": "touch done.txt"}}]), True),
        ({"kind": "execution-health"}, False),
        ({"kind": "execution-health", "allowToolErrors": ["read"]}, True),
        ({"kind": "limits", "maxSteps": 50, "maxTokens": 10**7, "maxCostUsd": 5, "maxLatencyMs": 10**6}, True),
        *(({"kind": "limits", key: 0}, False) for key in ("maxSteps", "maxTokens", "maxCostUsd", "maxLatencyMs")),
    ]
    place.case(assertions=[assertion for assertion, _ in expectations])
    trial = place.trial()
    assert [result.passed for result in trial.assertions] == [passes for _, passes in expectations]
    assert trial.outcome == "fail"
    wanted = {"dsh.root.toolCalls": 4, "dsh.tree.toolCalls": 5, "dsh.tree.sessions": 2, "dsh.health.subagents": 1}
    wanted |= {"dsh.tool.tree.forbidden.bash": 0, "dsh.tool.root.forbidden.bash": 1, "dsh.health.toolErrors": 0}
    assert {name: trial.metrics[name] for name in wanted} == wanted


def check(assertion, trace):
    return assertion.result(Submission(None, Redactor(), trace=trace), {})


def test_a_command_target_cannot_prove_that_it_used_no_tool(place):
    place.case(assertions=[tools(forbidden=["bash"])])
    trial = place.trial("true")
    assert (trial.outcome, trial.reason) == ("error", "tool-behavior: a command target has no trace")


def test_a_call_in_an_unknown_shape_makes_the_check_an_error():
    builder = TraceBuilder("root", Redactor())
    builder.handle("session.event", {"sessionId": "root", "event": {"type": "tool/invoke", "data": {"name": "bash"}}})
    assert check(ToolBehavior.model_validate(tools(forbidden=["bash"])), builder.trace).error


@pytest.mark.parametrize(
    ("status", "stop_reason", "allowances", "healthy"),
    [
        ("ok", "completed", [], True),
        ("ok", "max-tokens", [], False),
        ("ok", "max-tokens", [{"stopReason": "max-tokens"}], True),
        ("error", "error", [{"sessionId": "other"}], False),
        ("error", "error", [{}], True),
        (None, None, [{}], False),
    ],
)
def test_subagent_health(status, stop_reason, allowances, healthy):
    child = Session(id="child", parent="root", status=status, stop_reason=stop_reason)
    health = ExecutionHealth.model_validate({"kind": "execution-health", "allowSubagentFailures": allowances})
    assert check(health, Trace(sessions=[Session(id="root", finish="completed"), child])).passed is healthy


@pytest.mark.parametrize(
    ("arguments", "holds"),
    [
        ('{"a": {"b": 1, "c": 2}, "list": [{"x": 1}], "more": 0}', True),
        ('{"a": {"b": true}, "list": [{"x": 1}]}', False),
        ('{"a": {"b": 1}, "list": [{"x": 1, "y": 2}]}', False),
        ('{"a": {"b": 1}, "list": [{"x": 1}]', False),
    ],
)
def test_arguments_are_a_subset_for_mappings_and_equal_for_lists(arguments, holds):
    rule = tools(arguments=[{"name": "t", "contains": {"a": {"b": 1}, "list": [{"x": 1}]}}])
    call = Entry(kind="tool", session="root", tool="t", arguments=arguments, status="succeeded")
    assert (
        check(ToolBehavior.model_validate(rule), Trace(sessions=[Session(id="root")], entries=[call])).passed is holds
    )


@pytest.mark.parametrize(
    "assertion", [tools(), tools(forbiden=["bash"]), tools(maximumCalls={"a": -1}), {"kind": "limits"}]
)
def test_a_rule_that_checks_nothing_is_refused(place, assertion):
    place.case(assertions=[assertion])
    with pytest.raises(Refused, match=r"assertions\[0\]"):
        place.run("true")


def calling(*names):
    calls = [Entry(kind="tool", session="root", tool=name, arguments="{}", status="succeeded") for name in names]
    return Trace(sessions=[Session(id="root")], entries=calls)


@pytest.mark.parametrize(("written", "called"), [("bash", "pwsh"), ("pwsh", "bash")])
def test_the_shell_is_one_tool_on_every_platform(written, called):
    kept = tools(allowed=written, required=written, sequence=written, arguments=[{"name": written, "contains": {}}])
    rules = [kept, tools(forbidden=written), tools(maximumCalls={written: 0})]
    assert [check(ToolBehavior.model_validate(each), calling(called)).passed for each in rules] == [True, False, False]


def test_a_misspelt_rule_is_no_pass_when_stored_work_is_graded():
    result = check(ToolBehavior.model_validate(tools(forbidden="Bash")), calling("bash"))
    assert (result.error, result.detail) == (True, 'forbidden names "Bash", but the tool is "bash"')


PLUGIN = """
export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({
    name: 'deploy_site', description: 'Deploy.', parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async () => 'deployed',
  })
}
"""
WITH_PLUGIN = {"insert": [{"id": "deploy", "name": "./deploy.mjs"}]}
PTC = {"id": "tools", "config": {"mode": "ptc"}}


def with_plugin(place, *rows):
    place.write("agent/deploy.mjs", PLUGIN)
    place.write("agent/patch.yml", [WITH_PLUGIN, *rows])
    return {"patches": ["agent/patch.yml"]}


def test_a_name_that_is_no_tool_of_dsh_or_a_plugin_is_refused_before_any_model_call(place, model):
    forbidden = ["Bash", "frobnicate", "lsp", "deploy_site", "deploy_sit"]
    place.case(assertions=[tools(forbidden=forbidden, required=["raed", "mcp__absent__lookup"], allowed="WebFetch")])
    with pytest.raises(Refused) as refusal:
        place.run(flags=with_plugin(place) | {"baseUrl": model.url, "model": "local", "effort": "off"})
    hints = {problem.cause.split('"')[1]: problem.hint for problem in refusal.value.problems}
    assert list(hints) == ["Bash", "WebFetch", "deploy_sit", "frobnicate", "raed"]
    assert list(hints.values())[:3] == [f'did you mean "{name}"?' for name in ("bash", "web_fetch", "deploy_site")]
    assert not model.requests


def test_a_tool_is_real_once_the_baseline_has_it(place, runtime):
    place.case()
    baseline = place.run("touch done.txt")
    baseline.card.setup.tools = ["deploy_site"]
    baseline.files.scorecard.write_text(baseline.card.model_dump_json())
    place.json("baseline", "demo")
    shutil.rmtree(place.root / ".agent-bench/runs")
    place.case(assertions=[tools(forbidden="deploy_site")])
    run = place.run(target="scripted-idle")
    assert run.card.cases[0].outcome == "pass"
    assert set(run.card.setup.tools) - DSH_TOOLS == set()


def test_what_a_program_may_have_done_itself_is_no_pass(place, model):
    code = """(await import('node:fs')).writeFileSync('done.txt', ''); await tools.glob({pattern: '*'})"""
    model.replies = [tool("run_code", description="Write it", code=code)]
    rules = [
        tools(forbidden="write"),
        tools(forbidden=["write", "glob"]),
        tools(forbidden=["subagent", "deploy_site"]),
        tools(forbidden="write", allowed=["run_code", "glob"]),
    ]
    place.case(assertions=[*rules, DONE])
    trial = place.trial(flags=with_plugin(place, PTC))
    assert [result.error for result in trial.assertions] == [True, False, False, False, False]
    assert [result.passed for result in trial.assertions] == [False, False, True, True, True]
    offered = set(place.project.store.find("latest").card.setup.tools)
    assert ({"run_code", "write"} <= offered, offered - DSH_TOOLS) == (True, {"deploy_site"})
    assert "run_code can do the work of write" in trial.reason


@pytest.mark.parametrize(("limit", "is_error"), [(50, True), (5000, False)])
def test_a_text_that_is_missing_from_a_cut_result_is_no_failure(limit, is_error):
    call = Entry(kind="tool", session="root", tool="read", status="succeeded", text=Redactor().clip("x" * 500, limit))
    rules = ToolBehavior.model_validate(tools(results=[{"name": "read", "contains": "y"}]))
    result = check(rules, Trace(sessions=[Session(id="root")], entries=[call]))
    assert (result.passed, result.error, str(result)) == (False, is_error, f"tool-behavior: {result.detail}")
