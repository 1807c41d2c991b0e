"""Builds the report of a comparison."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from dsh_bench.compare.model import CaseChange, Change, Comparison, Difference, Drift, Measure, Opinion, Side, Trait
from dsh_bench.compare.setups import AS_SENT
from dsh_bench.compat.agent_bench import AGENT_BENCH
from dsh_bench.errors import listed
from dsh_bench.i18n import N_, _, worded
from dsh_bench.redaction import clip
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, Table
from dsh_bench.reports.run import briefly_explained
from dsh_bench.results.snapshot import WORKING_FOLDER
from dsh_bench.targets.difference import SetupChange

ORDER: tuple[Change, ...] = (
    "regressed",
    "unclear",
    "errored",
    "fixed",
    "flaky",
    "edited",
    "added",
    "removed",
    "not-run",
    "unchanged",
)
_DIFF_CHARS = 3000
_MOST_CHANGES = 50
_MOST_TESTS = 5
_USELESS_BOUND = 4  # The figure could have risen fivefold.
_FILE_CHANGES = {
    "added": N_("{name} was added"),
    "removed": N_("{name} was removed"),
    "edited": N_("{name} was edited"),
    "run-bit": N_("{name} had its run bit changed"),
    "unlisted": N_("{name} has changed, or an earlier release recorded too little to tell"),
}
_DOUBTS = {
    "broad": N_("a drop across the suite is not ruled out"),
    "baseline-worse": N_("the baseline has got worse too, so the change cannot be judged"),
    "cost": N_("the cost may have risen past its limit"),
    "cost-unknown": N_("there is a limit on the cost, but no cost to compare"),
    "errors": N_("some trials measured nothing"),
    "incomplete": N_("a run is incomplete"),
    "nothing-comparable": N_("no case can be compared"),
    "suite-changed": N_("the suite has changed since the baseline was pinned"),
}
_TRAITS: dict[Trait, str] = {
    "test-fails": N_("failed the test {subject}"),
    "limit": N_("hit a limit ({subject})"),
    "ran-tests": N_("ran the tests"),
    "skill": N_("loaded the skill {subject}"),
    "tool-error": N_("got an error from {subject}"),
    "read": N_("read {subject}"),
    "changed": N_("changed {subject}"),
    "ran": N_("ran {subject}"),
    "tool": N_("called {subject}"),
}
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "tokens": (N_("tokens"), phrases.tokens),
    "cacheHits": (N_("cached"), phrases.tokens),
    "steps": (N_("steps"), lambda steps: f"{round(steps, 1):g}"),
    "durationMs": (N_("time"), phrases.duration),
    "costUsd": (N_("cost"), phrases.dollars),
}


def comparison_report(comparison: Comparison) -> Iterator[Block]:
    yield Heading(_("{suite}: baseline against candidate", suite=comparison.suite_id), 1)
    yield from verdict_blocks(comparison)
    yield Line("")
    yield sides_table(comparison)
    yield from setup_blocks(comparison)
    for change in ORDER[:3]:
        for case in sorted(comparison.having(change), key=lambda case: not case.confirmed):
            yield Heading(f"{change_cell(case).text} {case.id}", 2, change_cell(case).tone)
            yield from case_blocks(case)
    if others := [case for change in ORDER[3:-1] for case in comparison.having(change)]:
        yield Heading(_("Other changes"))
        rows: list[list[str | Line]] = [[change_cell(c), c.id, counts_phrase(c), _(c.detail)] for c in others]
        yield Table(["", _("case"), _("passed"), ""], rows)
    for case in comparison.having("unchanged") + comparison.having("flaky"):
        if case.newly_failing:
            yield Line(f"{case.id}: {newly_failing_phrase(case)}", "quiet", 1)
    yield from drift_blocks(comparison)
    yield from measure_blocks(comparison)
    yield verdict_heading(comparison)  # Again, since a terminal shows the end.


def sides_table(comparison: Comparison) -> Table:
    def row(role: str, side: Side) -> list[str | Line]:
        label = phrases.target_label(side.target, side.scripted, side.stock)
        return [
            role,
            side.run_id,
            label,
            phrases.percent(side.pass_rate),
            Line("" if side.complete else _("incomplete"), "warn"),
        ]

    header = ["", _("run"), _("target"), _("pass rate"), ""]
    return Table(header, [row(_("baseline"), comparison.baseline), row(_("candidate"), comparison.candidate)], (3,))


def setup_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Heading(_("What changed in the setup"))
    if comparison.baseline.target == comparison.candidate.target == AGENT_BENCH:
        yield Line(_("Unknown: dsh-agent-bench recorded no setup."), indent=1)
    elif not comparison.setup_changes:
        yield Line(_("Nothing: the two setups are identical."), indent=1)
    changes = list(distinct_changes(comparison))
    for change in changes[:_MOST_CHANGES]:
        yield Line(setup_phrase(change), indent=1)
        if change.diff:
            yield Code(clip(change.diff, _DIFF_CHARS), "diff")
    if (more := len(changes) - _MOST_CHANGES) > 0:
        yield Line(_("and {count} more, which --json lists", count=more), "quiet", 1)


def distinct_changes(comparison: Comparison) -> Iterator[SetupChange]:
    """Yield the changes in the setup, without the system prompt as sent where that only repeats a file's edit."""
    shown: set[str] = set()
    for change in comparison.setup_changes:
        lines = {line for line in (change.diff or "").splitlines() if not line.startswith("@@")}
        if not (change.field == AS_SENT and lines <= shown):
            yield change
        shown |= lines


def setup_phrase(change: SetupChange) -> str:
    name = phrases.change_name(change.field)
    if change.field == AS_SENT:
        return _("the system prompt, as sent, changed")
    if change.field == "tools":
        parts = [(change.after, N_("added {names}")), (change.before, N_("removed {names}"))]
        return f"{name}: " + "; ".join(_(phrase, names=names) for names, phrase in parts if names)
    if change.field == WORKING_FOLDER:
        return _("the files in the working folder changed")
    if change.change == "set":
        return f"{name}: {change.before or _('none')} → {change.after or _('none')}"
    if change.change == "edited" and change.before != change.after:
        return f"{change.before} → {change.after}"
    if change.change == "edited" and change.diff == "":
        return _("{name} was edited, in what may be a secret", name=name)
    return _(_FILE_CHANGES[change.change], name=name)


def change_cell(case: CaseChange) -> Line:
    """Return the word for a case's change, with a question mark on a flip that is not confirmed."""
    if case.change in ("regressed", "fixed") and not case.confirmed:
        return Line(f"{phrases.word(case.change)}?", "warn" if case.change == "regressed" else "plain")
    return phrases.status_cell(case.change)


def counts_phrase(case: CaseChange) -> str:
    first = f"{case.baseline} → {case.candidate}"
    if not (case.baseline_reruns.measured or case.candidate_reruns.measured):
        return first
    return _(
        "{first}, reruns {before} → {after}", first=first, before=case.baseline_reruns, after=case.candidate_reruns
    )


def case_blocks(case: CaseChange) -> Iterator[Block]:
    """Yield a case's counts, why it is listed, its failed assertion, and what its failing trials do differently."""
    state = ""
    if case.change == "regressed":
        state = _("Confirmed: ") if case.confirmed else _("Not confirmed: ")
    counts = counts_phrase(case) if case.baseline.measured or case.candidate.measured else ""
    yield Line(". ".join(filter(None, [counts, state + _(case.detail)])), "quiet", 1)
    if case.obstacle:
        yield Line(phrases.first_line(case.obstacle), "warn", 1)
    if case.failure:
        yield from briefly_explained(case.failure, case.failing_tests)
    if case.newly_failing:
        yield Line(newly_failing_phrase(case), indent=1)
    untold = [each for each in case.behaviour if each.trait != "test-fails" or each.subject not in case.newly_failing]
    yield from behaviour_blocks(untold)


def behaviour_blocks(differences: Sequence[Difference]) -> Iterator[Block]:
    if differences:
        yield Line(_("What the failing trials do differently:"), indent=1)
    for each in differences:
        subject = worded(each.subject) if each.trait == "limit" else each.subject
        values = each.model_dump(by_alias=False) | {"habit": _(_TRAITS[each.trait], subject=subject)}
        if each.trait in ("test-fails", "limit"):
            yield Line(_("{habit}: {failing} of {of_failing}", **values), indent=2)
        else:
            yield Line(_("{habit}: {passing} of {of_passing}, now {failing} of {of_failing}", **values), indent=2)


def newly_failing_phrase(case: CaseChange) -> str:
    return _("Tests that newly fail: {names}", names=listed(case.newly_failing, _MOST_TESTS))


def drift_blocks(comparison: Comparison) -> Iterator[Block]:
    if comparison.drift or comparison.judge_changed:
        yield Heading(_("Judge drift"))
    if comparison.judge_changed:
        yield Line(_("The judge itself changed, so its opinions are not comparable."), "warn", 1)
    if comparison.drift:
        yield Line(_("The judge's opinion changed while the deterministic assertions did not."), "quiet", 1)
    for drift in comparison.drift:
        yield from one_drift_blocks(drift)


def one_drift_blocks(drift: Drift) -> Iterator[Block]:
    def phrase(opinion: Opinion) -> str:
        score = "" if opinion.score is None else f"{opinion.score:.2f} "
        return f"{score}{_('approved') if opinion.approved else _('rejected')}: {opinion.reason}"

    yield Heading(f"{drift.id} ({drift.kind})", 3)
    yield Line(f"{_('baseline')}: {phrase(drift.before)}", indent=2)
    yield Line(f"{_('candidate')}: {phrase(drift.after)}", indent=2)


def measure_blocks(comparison: Comparison) -> Iterator[Block]:
    rows: list[list[str | Line]] = []
    for measure in comparison.measures:
        name, shown = _MEASURES[measure.name]
        change, interval = _change_cells(measure)
        before, after = shown(measure.before), shown(measure.after)
        if measure.name == "costUsd":
            before = phrases.cost(measure.before, scripted=comparison.baseline.scripted)
            after = phrases.cost(measure.after, scripted=comparison.candidate.scripted)
            if not _cost_counts(comparison):
                change, interval = Line(""), ""
        rows.append([_(name), before, after, change, Line(interval, "quiet")])
    if rows:
        yield Heading(_("Cost of the cases that both pass"))
        yield Table(["", _("baseline"), _("candidate"), _("change"), _("95% interval")], rows, (1, 2, 3))


def _change_cells(measure: Measure) -> tuple[Line, str]:
    """Return the cells for a measure's change and its interval.

    Where the trials say next to nothing they say so, since "no clear change" would reassure falsely.
    """
    if measure.low is None or measure.high is None or (measure.high > _USELESS_BOUND and not measure.moved):
        return Line(f"{measure.change:+z.0%}?", "quiet"), _("too few trials to tell")
    change = Line(f"{measure.change:+z.0%}", "warn") if measure.moved else Line(_("no clear change"), "quiet")
    if measure.low == measure.high:
        return change, ""
    return change, _("{low} to {high}", low=f"{measure.low:+z.0%}", high=f"{measure.high:+z.0%}")


def _cost_counts(comparison: Comparison) -> bool:
    """Tell whether a change in cost is worth showing. What is not billed matters only to a limit on the cost."""
    is_billed = not (comparison.baseline.scripted or comparison.candidate.scripted)
    return is_billed or comparison.max_cost_increase is not None


def verdict_blocks(comparison: Comparison) -> Iterator[Block]:
    yield verdict_heading(comparison)
    yield Line(rate_sentence(comparison))
    yield Line(tally(comparison))
    yield from caveats(comparison)


def verdict_heading(comparison: Comparison) -> Heading:
    return Heading(f"{phrases.word(comparison.verdict)}: {verdict_sentence(comparison)}", 2, TONES[comparison.verdict])


def rate_sentence(comparison: Comparison) -> str:
    if not (change := comparison.pass_rate_change):
        return _("No case was measured on both sides.")
    values = {
        "before": phrases.percent(comparison.baseline.pass_rate),
        "after": phrases.percent(comparison.candidate.pass_rate),
        "count": change.cases,
    }
    values |= {name: f"{getattr(change, name) * 100:+z.0f}" for name in ("estimate", "low", "high")}
    if change.low == change.high:
        return _("Pass rate {before} → {after}: {estimate} points. Shared cases: {count}.", **values)
    return _("Pass rate {before} → {after}: {estimate} points (95%: {low} to {high}). Shared cases: {count}.", **values)


def tally(comparison: Comparison) -> str:
    """Say how many cases have each kind of change."""
    counts = Counter(
        _("suspect") if case.change == "regressed" and not case.confirmed else phrases.word(case.change).lower()
        for case in sorted(comparison.cases, key=lambda case: (ORDER.index(case.change), not case.confirmed))
    )
    return ", ".join(f"{count} {word}" for word, count in counts.items())


def caveats(comparison: Comparison) -> Iterator[Line]:
    """Yield the lines that qualify the verdict."""
    for obstacle in comparison.obstacles:
        yield Line(phrases.first_line(obstacle), "warn")
    if comparison.baseline_unchecked:
        yield Line(_("This is against the baseline's record. It has not been shown to do as well today."), "warn")
    others = [_(_DOUBTS[doubt]) for doubt in comparison.doubts if doubt != "unclear"]
    if comparison.verdict == "regressed" and others:
        yield Line(_("Also: {doubts}.", doubts="; ".join(others)), "warn")
    if comparison.verdict in ("stable", "improved") and comparison.missable_rate is not None:
        sentence = _(
            "With this many trials, a case that still passes could have dropped to a pass rate of {rate} unnoticed. "
            "--repeat finds smaller drops.",
            rate=phrases.percent(comparison.missable_rate),
        )
        yield Line(sentence, "quiet")


def verdict_sentence(comparison: Comparison) -> str:
    """Say what the verdict rests on, and then any real change in cost."""
    moved = {measure.name: measure for measure in comparison.measures if measure.moved}
    if not _cost_counts(comparison):
        moved.pop("costUsd", None)
    if "costUsd" in moved:
        moved.pop("tokens", None)
    moved.pop("cacheHits", None)
    costs = ", ".join(f"{_(_MEASURES[name][0])} {measure.change:+.0%}" for name, measure in moved.items())
    return "; ".join(filter(None, [*_verdict_reasons(comparison), costs]))


def _verdict_reasons(comparison: Comparison) -> Iterator[str]:
    def confirmed(change: Change) -> str:
        return listed([case.id for case in comparison.having(change) if case.confirmed])

    if comparison.verdict == "stable":
        yield _("no regression was found")
    if comparison.verdict == "inconclusive":
        suspects = listed([case.id for case in comparison.having("regressed") + comparison.having("unclear")])
        for doubt in comparison.doubts:
            yield _("{names} may have got worse", names=suspects) if doubt == "unclear" else _(_DOUBTS[doubt])
        return
    if comparison.broad_drop:
        yield _("worse across the suite")
    if names := confirmed("regressed"):
        yield _("worse on {names}", names=names)
    if comparison.too_costly:
        yield _("the cost rose by more than {limit}", limit=f"{(comparison.max_cost_increase or 0) * 100:g}%")
    if comparison.broad_rise:
        yield _("better overall")
    elif names := confirmed("fixed"):
        yield _("better on {names}", names=names)
