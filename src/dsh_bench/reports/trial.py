"""Builds the report of one trial: its assertions, the agent's diff and its transcript."""

from collections.abc import Iterator

from dsh_bench.i18n import _, worded
from dsh_bench.redaction import clip
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, Table
from dsh_bench.reports.run import explained
from dsh_bench.reports.steps import shown_steps
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Review, Tally, Trial
from dsh_bench.results.steps import relative
from dsh_bench.results.trace import Trace

_BODY_CHARS = 1500


def trial_report(case_id: str, trial: Trial, artifacts: Artifacts | None, *, raw: bool = False) -> Iterator[Block]:
    title = _("{case}, trial {number}", case=case_id, number=trial.number)
    yield Heading(f"{phrases.word(trial.outcome)} {title}", 1, TONES[trial.outcome])
    yield from assertion_blocks(trial)
    if artifacts:
        yield Heading(_("Changes"))
        diff = artifacts.diff(worded)
        yield Code(diff, "diff") if diff else Line(_("The agent changed no file."), indent=1)
        yield Heading(_("Transcript"))
        yield from transcript_blocks(artifacts, raw=raw)
        yield from log_blocks(artifacts, raw=raw)
    elif trial.answer:
        yield from (Heading(_("Answer")), Code(trial.answer))
    if trial.metrics:
        yield from (Heading(_("Metrics")), metric_table(trial))


def assertion_blocks(trial: Trial) -> Iterator[Block]:
    """Yield a trial's assertions, failures first, and then its review, its retries and any kept workspace."""
    if trial.reason and (trial.agent_failure or not trial.assertions):
        yield from explained(trial.reason)
    for result in sorted(trial.assertions, key=lambda result: result.passed):
        status = "pass" if result.passed else "error" if result.error else "fail"
        sentence, _break, output = worded(result.detail).partition("\n")
        yield Line(f"{phrases.SYMBOLS[status]} {result.label}: {sentence}", TONES[status], 1)
        if result.tests and result.tests.failing and not result.error:
            yield from failing_test_blocks(result.tests)
        elif output:
            yield Code(output, indent=2)
    if trial.review:
        yield Line(review_line(trial.review), indent=1)
    for retry in trial.retries:
        yield Line(_("Retried after: {reason}", reason=phrases.first_line(retry.reason)), "warn", 1)
    if trial.sandbox_dir:
        yield Line(_("Workspace kept in {path}", path=trial.sandbox_dir), "quiet", 1)


def failing_test_blocks(tally: Tally) -> Iterator[Block]:
    for test in tally.failing:
        yield Line(test.name, "bad" if test.ran else "quiet", 2)
        if test.message:
            yield Code(worded(test.message), indent=3)
    if more := tally.total - tally.passed - len(tally.failing):
        yield Line(_("and {count} more", count=more), "quiet", 2)


def log_blocks(artifacts: Artifacts, *, raw: bool = False) -> Iterator[Block]:
    for line, log in artifacts.logs.items():
        yield from (Heading(_("Test log")), Line(line, "quiet", 1), Code((log if raw else relative(log)).rstrip()))


def review_line(review: Review) -> str:
    if review.score is None:
        return _("Review: unscored. {reason}", reason=worded(review.reason))
    values = {"score": f"{review.score:.2f}", "least": f"{review.min_score:.2f}", "reason": review.reason}
    return _("Review (advisory): {score}, where {least} approves. {reason}", **values)


def metric_table(trial: Trial) -> Table:
    def shown(name: str, value: float) -> str:
        """Format a value, with a tick or a cross for a rule, since a 1 for `toolErrors` would read as a count."""
        is_rule = name.startswith(("dsh.health.", "dsh.tool."))
        return f"{phrases.SYMBOLS['pass' if value else 'fail']} {value:g}" if is_rule else f"{value:g}"

    return Table([_("metric"), _("value")], [[name, shown(name, value)] for name, value in trial.metrics.items()], (1,))


def transcript_blocks(artifacts: Artifacts, *, raw: bool = False) -> Iterator[Block]:
    """Yield the transcript. With `raw`, each call and result is as the model wrote and read it."""
    if not artifacts.trace:
        for task in artifacts.task:
            yield from (Line(_("user"), "quiet", 1), Code(task.rstrip()))
        yield from (Line(_("agent"), "quiet", 1), Code(artifacts.answer))
        return
    depths, steps = session_depths(artifacts.trace), shown_steps(artifacts.trace.entries)
    speakers = {"user": _("user"), "assistant": _("agent")}
    for entry in artifacts.trace.entries:
        indent = depths.get(entry.session, 0) * 2 + 1
        if entry.kind == "tool" and raw:
            yield Line(f"▸ {entry.tool}", "bad" if entry.status == "error" else "plain", indent)
            yield from (Code(text.rstrip(), indent=indent) for text in (entry.arguments, entry.text) if text)
        elif entry.kind == "tool":
            yield Line(f"▸ {steps[entry.number].line}", steps[entry.number].tone, indent)
            yield from (Code(clip(each.text, _BODY_CHARS), each.language, indent) for each in steps[entry.number].body)
        elif entry.kind == "subagent":
            yield Line(_("subagent {id} starts", id=entry.text[:8]), "quiet", indent)
        else:
            yield Line(speakers.get(entry.kind, entry.worded_text), "quiet", indent)
        if entry.text and entry.kind in speakers:
            yield Code((entry.text if raw else relative(entry.text)).rstrip(), indent=indent)
    if artifacts.trace.flaw:
        yield Line(worded(artifacts.trace.flaw), "warn", 1)


def session_depths(trace: Trace) -> dict[str, int]:
    """Return how deeply each session is nested. The root's depth is 0."""
    depths: dict[str, int] = {}
    for session in trace.sessions:
        depths[session.id] = depths.get(session.parent, 0) + 1 if session.parent else 0
    return depths
