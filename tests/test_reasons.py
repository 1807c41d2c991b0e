"""Reasons are stored as codes beside their English text, and are worded in Chinese where they are shown."""

import ast
import json
import pickle
import re

import pytest
from support import REPOSITORY

from dsh_bench import i18n
from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.errors import refuse
from dsh_bench.i18n import FIELD, _, worded
from dsh_bench.reason_codes import TEMPLATES
from dsh_bench.reasons import Reason, joined
from dsh_bench.redaction import Redactor
from dsh_bench.results.confirmation import Notes
from dsh_bench.results.scorecard import AssertionResult
from dsh_bench.results.trace import Entry

ENGLISH_SENTENCE = re.compile(r"(?<![\w./-])[A-Za-z]{2,} [a-z]{2,}(?![\w./-])")
FAILING = [
    {"kind": "answer-equals", "value": "x"},
    {"kind": "answer-contains", "value": "x"},
    {"kind": "answer-starts-with", "value": "x"},
    {"kind": "answer-matches", "value": "x"},
    {"kind": "answer-is-json"},
    {"kind": "answer-json-equals", "value": 1},
    {"kind": "file-json-equals", "path": "a.json", "value": {"a": []}},
    {"kind": "file-exists", "path": "b.txt"},
    {"kind": "file-absent", "path": "a.json"},
    {"kind": "file-contains", "path": "a.json", "value": "x"},
    {"kind": "file-not-contains", "path": "a.json", "value": "a"},
    {"kind": "file-matches", "path": "a.json", "value": "x"},
    {"kind": "file-equals-expect", "path": "a.json", "expect": "a.json"},
    {"kind": "file-unchanged", "path": "a.json"},
    {"kind": "allowed-paths", "paths": []},
    {"kind": "command", "run": "/bin/false"},
    {"kind": "tests", "run": "/bin/false", "mustPass": ["one"]},
    {"kind": "limits", "maxLatencyMs": 0},
]


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setattr(i18n, "_Chosen", type("Chosen", (i18n._Chosen,), {}))
    i18n.set_language("zh", fixed=True)


def english_in(place, *words):
    """Commands to type are no sentences."""
    done = place.bench(*words, "--lang", "zh")
    assert done.returncode != 2, done.stderr
    return ENGLISH_SENTENCE.findall(re.sub(r"\bbench [a-z][ -~]*", "", done.stdout + done.stderr))


def stored(detail):
    return AssertionResult(kind="command", passed=False, detail=detail).model_dump_json()


def test_failed_assertions_are_chinese_and_json_is_english(place):
    place.case(assertions=FAILING, files={"fixture/a.json": "{}", "expect/a.json": "{}"})
    agent = place.agent("""echo '{"a": 1}' > a.json; echo 好""")
    assert english_in(place, "run", "demo", "--agent-cmd", agent) == []
    assert english_in(place, "show", "latest") == english_in(place, "show", "latest", "one") == []
    card = place.json("show", "latest", "--lang", "zh")
    assert card == place.json("show", "latest", "--lang", "en")
    results = card["cases"][0]["trials"][0]["assertions"]
    assert not any(result["passed"] for result in results)
    assert (results[0]["detail"], results[-3]["detail"]) == ('the answer is not "x"\n好', "exit 1 (want 0)")


def test_trace_assertions_are_chinese(place, runtime):
    rules = {"required": ["grep"], "allowed": [], "sequence": ["grep", "read"], "offered": ["nothing"]}
    rules["results"] = [{"name": "grep", "contains": "x"}]
    calls = [{"tool": "read", "arguments": {"file_path": "无.txt"}}]
    place.case(assertions=[{"kind": "tool-behavior", **rules}, {"kind": "execution-health"}], solution={"calls": calls})
    assert english_in(place, "run", "demo", "--target", "scripted") == []
    assert english_in(place, "show", "latest") == []


def test_a_judge_without_a_verdict_is_chinese(place, judge):
    judge.replies = [Reply("")]
    assertions = [{"kind": kind, "value": "x"} for kind in ("llm-rubric", "factuality")]
    place.case(assertions=assertions, llmReview={"criteria": "x"})
    assert english_in(place, "run", "demo", "--agent-cmd", place.agent("true")) == []
    assert english_in(place, "show", "latest", "one") == []


def test_a_budget_stop_is_chinese(place, model):
    for name in "ab":
        place.case(name)
    assert english_in(place, "run", "demo", "--budget", "1e-9") == []
    assert "预算已用完" in place.bench("show", "latest", "--lang", "zh").stdout
    assert place.json("show", "latest", "--lang", "zh")["stopReason"] == "the budget of $1e-09 is spent"


def test_a_comparison_is_chinese(place):
    place.case(timeoutSeconds=0.3)
    place.bench("run", "demo", "--agent-cmd", place.agent("touch done.txt"))
    place.bench("run", "demo", "--agent-cmd", place.agent("sleep 9", "slow.sh"), "--jobs", "2")
    assert english_in(place, "compare", "demo") == english_in(place, "history") == []
    assert "命令: " in place.bench("compare", "demo", "--lang", "zh").stdout
    comparison = json.loads(place.bench("compare", "demo", "--json", "--lang", "zh").stdout)
    assert comparison["cases"][0]["failure"] == "the agent timed out after 0.3 s"


def test_an_obstacle_made_from_an_error_is_stored_in_english(chinese):
    error = refuse("a.json", _("the scorecard is damaged: {damage}", damage="{x}"), _("upgrade dsh-bench"))
    notes = Notes(blocked={"baseline": Redactor()(error.reason)}, stopped=Reason("interrupted"))
    blocked, stopped = Notes.model_validate_json(notes.model_dump_json()).obstacles
    assert blocked == "the baseline cannot be run again: a.json: the scorecard is damaged: {x} (upgrade dsh-bench)"
    assert "{x}" in worded(blocked)
    assert not ENGLISH_SENTENCE.search(worded(blocked))
    assert worded(stopped) == "重跑已停止：已中断"


def test_values_are_redacted_and_cut_with_the_text(chinese):
    detail = Reason("stdout-lacks", text="hunter2-hunter2").with_output("hunter2-hunter2 " + "z" * 5000)
    text = stored(Redactor(["hunter2-hunter2"]).clip(detail, 200))
    assert "hunter2" not in text
    assert text.count("z") < 2 * 200
    assert worded(AssertionResult.model_validate_json(text).detail).startswith("标准输出缺少 [REDACTED]\n[REDACTED] z")


def test_a_secret_that_spans_two_pieces_is_in_neither():
    detail = Reason("stdout-lacks", text="-----BEGIN PRIVATE KEY-----").with_output("FAKEBODY")
    assert "FAKEBODY" not in stored(Redactor()(detail))


@pytest.mark.parametrize("secret", ["hunter2-hunter2", "：hunter2-hunter2"], ids=["in an argument", "across pieces"])
def test_an_error_is_redacted_as_it_is_shown_and_as_it_is_stored(chinese, secret):
    error = refuse("a.json", _("the scorecard is damaged: {damage}", damage="hunter2-hunter2"))
    problem = error.problems[0].redacted(Redactor([secret]))
    assert ("hunter2" in str(problem), "hunter2" in stored(problem.reason)) == (False, False)
    assert ("is damaged: [REDACTED]" in problem.reason) == (secret == "hunter2-hunter2")


def test_a_cut_shares_the_room_between_the_long_pieces_and_keeps_the_wording(chinese):
    detail = joined("\n", [Reason("answer-is-not", text="a" * 3000), "short", "b" * 3000])
    cut = Redactor().clip(detail, 1000)
    assert (cut.count("a") > 450, cut.count("b") > 450, "\nshort\n" in cut, len(cut) < 1100) == (True,) * 4
    assert worded(cut.first_line()).startswith("回答不是 aaa")


def test_a_pin_keeps_the_code_and_no_output(place):
    place.case(assertions=[{"kind": "command", "run": "cat out.txt; false"}])
    place.case("two", [{"kind": "file-exists", "path": "out.txt"}])
    place.bench("run", "demo", "--agent-cmd", place.agent("echo lengthy | rev > out.txt"))
    done = place.bench("baseline", "demo")
    assert done.returncode == 0, done.stderr
    pin = (place.root / "benchmarks/demo.baseline.json").read_text()
    assert "wrong-exit-code" in pin
    assert "yhtgnel" not in pin


def nested(depth):
    return {"code": "composed", "template": "{0}" * 9, "args": {"0": nested(depth - 1) if depth else "x"}}


@pytest.mark.parametrize(
    "code",
    [{"code": "from-a-newer-release"}, nested(40), {"args": 1}, {"code": "exists", "output": "edited out"}],
    ids=["unknown", "endless", "damaged", "edited"],
)
def test_a_text_without_a_usable_code_is_shown_as_it_is(chinese, code):
    record = {"kind": "command", "passed": False, "detail": "exit 1 from a newer release", "codes": {"detail": code}}
    assert worded(AssertionResult.model_validate(record).detail) == record["detail"]


def test_outside_text_is_never_taken_for_a_template_or_translated(chinese):
    assert worded(Reason.text("it exists")) == "it exists"
    assert worded(Reason("stdout-lacks", text="{text}").with_output("{0}")) == "标准输出缺少 {text}\n{0}"


def test_a_reason_survives_json_and_pickling():
    detail = joined("; ", [Reason("stdout-cut", lack=Reason("stdout-lacks", text="x")), "plain"]).with_output("out")
    for copy in (AssertionResult.model_validate_json(stored(detail)).detail, pickle.loads(pickle.dumps(detail))):
        assert (copy, copy.args["0"].args["lack"].code, copy.output) == (detail, "stdout-lacks", "out")


@pytest.mark.parametrize(
    "reason",
    [
        Reason("exit-code", code=1).with_output("private"),
        Reason("solution-fails", detail=Reason("exit-code", code=1).with_output("private")),
        joined("\n", [Reason("exists"), "private"]),
        joined("; ", [Reason("exists").with_output("more"), Reason("stdout-lacks", text="private")]),
        Reason.text("first\nprivate"),
    ],
)
def test_the_first_line_of_a_reason_keeps_nothing_of_the_rest(reason):
    assert reason.first_line() == reason.splitlines()[0]
    assert "private" not in stored(reason.first_line())


def test_each_code_is_used_and_is_given_its_arguments():
    sources = [path for path in (REPOSITORY / "src").rglob("*.py") if path.name != "reason_codes.py"]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    assert TEMPLATES.keys() - {node.value for node in nodes if isinstance(node, ast.Constant)} == set()
    calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Reason"]
    assert len(calls) > 100
    for call in calls:
        choices = [call.args[0].body, call.args[0].orelse] if isinstance(call.args[0], ast.IfExp) else call.args[:1]
        given = {keyword.arg for keyword in call.keywords}
        for code in (choice.value for choice in choices if isinstance(choice, ast.Constant)):
            assert given == set(FIELD.findall(TEMPLATES[code])) or None in given, code


def test_the_notes_in_a_diff_and_of_unittest_are_chinese(place):
    marked = "    @unittest.expectedFailure\n    def test_{}(self): assert {}\n"
    tests = "import unittest\nclass T(unittest.TestCase):\n" + marked.format("a", 1) + marked.format("b", 0)
    check = {"kind": "tests", "run": "python3 -m unittest t", "mustPass": ["t.T.test_a", "t.T.test_b"]}
    place.case(assertions=[check], files={"fixture/t.py": tests})
    place.bench("run", "demo", "--agent-cmd", place.agent(r"printf '\0' > a.bin; touch b; ln -s b c"))
    shown = place.bench("show", "latest", "one", "--lang", "zh").stdout.partition("测试日志")[0]
    assert (
        "二进制" in shown,
        ENGLISH_SENTENCE.findall(shown.replace("tests python3", "").replace("unittest t", "")),
    ) == (True, [])
    assert "(added binary file)" in place.json("show", "latest", "one")["artifacts"]["diff"]


def test_a_retry_and_a_failed_call_are_chinese(chinese):
    notice = Entry(kind="notice", session="s", text="retrying: 503", retried_after="503")
    call = Entry(kind="tool", session="s", tool="read", arguments='{"file_path": "a"}', status="error")
    assert (notice.worded_text, worded(call.headline), call.headline) == (
        "正在重试：503",
        "read a（失败）",
        "read a (failed)",
    )
