"""Renders results as JUnit XML. A failure is the agent's doing, and an error means that nothing was measured."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from dsh_bench.compare.model import Comparison
from dsh_bench.i18n import _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import literal, one_line
from dsh_bench.reports.comparison import counts_phrase, rate_sentence, verdict_heading, verdict_sentence
from dsh_bench.results.scorecard import AssertionResult, Scorecard

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_BY_CHANGE = {"regressed": "failure", "unclear": "error", "errored": "error"} | dict.fromkeys(
    ("added", "removed", "edited", "not-run"), "skipped"
)


def junit(results: Sequence[Scorecard | Comparison]) -> str:
    root = Element("testsuites", name="dsh-bench")
    root.extend(_run(each) if isinstance(each, Scorecard) else _comparison(each) for each in results)
    for element in (*root, root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for name, tag in _COUNTS.items():
            element.set(name, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _run(card: Scorecard) -> Element:
    suite = _suite(card.suite_id, card.setup.target, card.setup.scripted, card.started_at)
    suite.set("time", f"{card.summary.duration_ms / 1000:.3f}")
    for case in card.cases:
        test = _test(suite, card.suite_id, case.id)
        test.set("time", f"{sum(trial.duration_ms for trial in case.trials) / 1000:.3f}")
        if trial := case.first("fail", "error"):
            details = "\n\n".join(_details(result) for result in trial.assertions if not result.passed)
            _add_result(test, "failure" if trial.outcome == "fail" else "error", worded(trial.reason), details)
        elif len(case.trials) < card.repeat:
            _add_result(test, "error", _("The run is incomplete: {reason}", reason=worded(card.stop_reason or "")))
    return suite


def _details(result: AssertionResult) -> str:
    if result.error or not (result.tests and result.tests.failing):
        return worded(result.reason)
    return "\n".join(
        [
            worded(result.tests.summary),
            *(f"{test.name}: {worded(test.message)}".removesuffix(": ") for test in result.tests.failing),
        ]
    )


def _comparison(comparison: Comparison) -> Element:
    candidate = comparison.candidate
    suite = _suite(comparison.suite_id, candidate.target, candidate.scripted, candidate.started_at)
    properties = SubElement(suite, "properties")
    for name, value in (("verdict", verdict_heading(comparison).text), ("passRate", rate_sentence(comparison))):
        SubElement(properties, "property", name=name, value=one_line(value, 400))
    for case in comparison.cases:
        test = _test(suite, comparison.suite_id, case.id)
        # A suspicion fails nothing, and is an error only while it stands in the way of a verdict.
        tag = _BY_CHANGE.get(case.change)
        if case.in_doubt:
            tag = "error" if comparison.verdict == "inconclusive" else None
        if tag:
            _add_result(
                test, tag, f"{phrases.word(case.change)} {counts_phrase(case)}: {_(case.detail)}", worded(case.failure)
            )
    # A broad drop or an incomplete run belongs to no one case, and must not leave the report green.
    tag = {"regressed": "failure", "inconclusive": "error"}.get(comparison.verdict)
    if tag and suite.find(f".//{tag}") is None:
        _add_result(_test(suite, comparison.suite_id, "(verdict)"), tag, verdict_sentence(comparison))
    return suite


def _suite(suite_id: str, target: str, scripted: bool, started_at: str) -> Element:
    name = one_line(f"{suite_id} · {phrases.target_label(target, scripted)}")
    return Element("testsuite", name=name, timestamp=one_line(started_at[:19]))


def _test(suite: Element, suite_id: str, case_id: str) -> Element:
    return SubElement(suite, "testcase", classname=suite_id, name=one_line(case_id))


def _add_result(test: Element, tag: str, message: str, details: str = "") -> None:
    SubElement(test, tag, message=one_line(message.partition("\n")[0], 400)).text = literal(details or message)
