"""Builds the report of one run."""

from collections.abc import Iterator, Sequence

from dsh_bench.errors import Exit
from dsh_bench.i18n import N_, _, worded
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, Table, Tone, one_line
from dsh_bench.results.scorecard import CaseResult, FailingTest, Scorecard, Trial
from dsh_bench.results.summary import total_cost, total_usage

_BRIEF_TESTS = 3
_BRIEF_END_LINES = 3


def run_report(card: Scorecard) -> Iterator[Block]:
    yield Heading(phrases.run_title(card), 1)
    yield Line(phrases.run_subtitle(card), "quiet")
    yield from (Line(line, "quiet") for line in phrases.loaded_lines(card.setup))
    yield case_table(card)
    yield from run_recap(card)


def run_recap(card: Scorecard) -> Iterator[Block]:
    """Yield what went wrong in each case, and then the totals."""
    for case in card.cases:
        if trial := case.first("fail", "error"):
            yield Heading(
                f"{phrases.word(case.outcome if case.outcome != 'pass' else 'error')} {case.id}",
                2,
                TONES[trial.outcome],
            )
            yield from trial_problems(trial)
    yield from run_totals(card)


def run_totals(card: Scorecard, *, name_target: bool = False) -> Iterator[Block]:
    summary = card.summary
    tones: dict[Exit, Tone] = {Exit.OK: "good", Exit.FAILED: "bad"}
    name = phrases.run_title(card) if name_target else card.suite_id
    yield Heading(f"{name}: {phrases.tally(summary)}", 2, tones.get(card.exit_code, "warn"))
    yield Line(phrases.spending(card), "quiet")
    if summary.pass_at_k:
        k = max(summary.pass_at_k)
        figures = {"one": summary.pass_at_k[1], "any": summary.pass_at_k[k], "all": summary.pass_pow_k[k]}
        sentence = N_("pass@1 {one:.6f} · pass@{k} {any:.6f} (any of {k} passes) · pass^{k} {all:.6f} (all pass)")
        yield Line(_(sentence, k=k, **figures), "quiet")
    if reviews := [trial.review for case in card.cases for trial in case.trials if trial.review]:
        counts = {
            "approved": sum(each.approved is True for each in reviews),
            "unscored": sum(each.score is None for each in reviews),
        }
        yield Line(
            _("Reviews (advisory): {approved} of {total} approved, {unscored} unscored", total=len(reviews), **counts),
            "quiet",
        )
    if summary.errored_trials:
        yield Line(
            _("Trials that measured nothing, and are in no pass rate: {count}", count=summary.errored_trials), "warn"
        )
    if not card.complete:
        yield Line(phrases.incomplete_sentence(card), "warn")


def trial_problems(trial: Trial) -> Iterator[Block]:
    unmet = [result for result in trial.assertions if not result.passed]
    if trial.agent_failure or not unmet:
        yield from briefly_explained(trial.reason)
    for result in unmet:
        failing = result.tests.failing if result.tests and not result.error else []
        yield from briefly_explained(result.reason, failing)


def briefly_explained(text: str, failing: Sequence[FailingTest] = ()) -> Iterator[Block]:
    """Yield a stored reason, with a line for each of the first failing tests, or else both ends of its output."""
    sentence, _break, output = worded(text).partition("\n")
    yield Line(sentence, indent=1)
    lines = output.splitlines()
    if failing:
        lines = [_test_line(test) for test in failing if test.message.strip()][:_BRIEF_TESTS]
    elif len(lines) > 2 * _BRIEF_END_LINES + 1:
        lines = [*lines[:_BRIEF_END_LINES], "…", *lines[-_BRIEF_END_LINES:]]
    if lines:
        yield Code("\n".join(lines))


def _test_line(test: FailingTest) -> str:
    """Shorten a test's message to one line.

    A failure's message starts with its point. What kept a test from running is mostly at the end of a traceback.
    """
    first, *rest = worded(test.message).strip().splitlines()
    if rest and not test.ran:
        return f"{test.name}: {one_line(first, 60)} … {one_line(rest[-1])}"
    return f"{test.name}: {one_line(first)}"


def explained(text: str, indent: int = 1) -> Iterator[Block]:
    """Yield a stored reason, and all the output that follows it."""
    sentence, _break, output = worded(text).partition("\n")
    yield Line(sentence, indent=indent)
    if output:
        yield Code(output, indent=indent)


def case_table(card: Scorecard) -> Table:
    header = ["", _("case"), _("passed"), _("time"), _("steps"), _("tokens"), _("cached"), _("cost"), _("review")]
    rows: list[list[str | Line]] = [
        [phrases.status_cell(case.outcome), case.id, *case_figures(case, scripted=card.setup.scripted)]
        for case in card.cases
    ]
    used = [index for index in range(len(header)) if index < 4 or any(row[index] != "-" for row in rows)]
    return Table([header[i] for i in used], [[row[i] for i in used] for row in rows], tuple(range(2, len(used))))


def case_figures(case: CaseResult, *, scripted: bool = False) -> list[str]:
    """Format a case's passes, time, steps, tokens, cached tokens, cost and review, over all of its trials."""
    usage = total_usage(case.trials)
    steps = sum(trial.metrics.get("dsh.tree.steps", 0) for trial in case.trials)
    reviews = [trial.review for trial in case.trials if trial.review]
    scores = [review.score for review in reviews if review.score is not None]
    judge_usd = sum(trial.judge_cost_usd for trial in case.trials)
    unknown = _("unknown") if any(trial.usage_missing for trial in case.trials) else None
    return [
        f"{case.passes}/{len(case.measured)}" if case.measured else "-",
        phrases.duration(sum(trial.duration_ms for trial in case.trials)) if case.trials else "-",
        f"{steps:.0f}" if steps else "-",
        phrases.tokens(usage.total) if usage else unknown or "-",
        phrases.tokens(usage.cache_read_tokens) if usage else "-",
        unknown or phrases.cost(total_cost(case.trials), scripted=scripted, judge_usd=judge_usd),
        f"{sum(scores) / len(scores):.2f}" if scores else _("unscored") if reviews else "-",
    ]
