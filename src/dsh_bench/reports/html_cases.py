"""Builds the cases of the HTML report: each one's row, and the baseline's trial beside the candidate's."""

from dataclasses import dataclass

from dsh_bench.compare.model import CaseChange, Comparison
from dsh_bench.i18n import _, worded
from dsh_bench.reports import comparison as compared
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line
from dsh_bench.reports.run import case_figures
from dsh_bench.reports.trial import assertion_blocks, log_blocks, metric_table, transcript_blocks
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import CaseResult, Trial, TrialOutcome
from dsh_bench.results.store import Run

_OUTCOME_ORDER = ["fail", "flaky", "error", "not-run", "pass"]
_PASS_FIRST: tuple[TrialOutcome, ...] = ("pass", "fail", "error")
_FAIL_FIRST: tuple[TrialOutcome, ...] = ("fail", "error", "pass")


@dataclass(frozen=True)
class Sources:
    """The runs whose trials the page can show."""

    candidate: Run
    baseline: Run | None = None
    baseline_reruns: Run | None = None


@dataclass(frozen=True)
class Fold:
    """A collapsible section of a trial's pane."""

    name: str
    blocks: list[Block]
    is_transcript: bool = False


@dataclass(frozen=True)
class TrialPane:
    title: Line
    checks: list[Block]
    changes: list[Block]
    folds: list[Fold]


@dataclass(frozen=True)
class CaseRow:
    id: str
    title: str
    label: tuple[Line, ...]
    statuses: list[str]
    """The choices of the filter that show it."""
    needs_attention: bool
    """Whether it may be why the verdict is not green."""
    passed: bool
    figures: list[str]
    """Passed, time, tokens and cost."""
    blocks: list[Block]
    shown: list[TrialPane]
    """The most telling trial of each side that has one."""
    others: list[TrialPane]


def case_rows(sources: Sources, comparison: Comparison | None, *, transcripts: bool) -> list[CaseRow]:
    """Return a row for each case, with those that need attention first."""
    changes = {case.id: case for case in comparison.cases} if comparison else {}
    cases = {case.id: case for case in sources.candidate.card.cases}
    for change in changes.values():
        cases.setdefault(change.id, CaseResult(id=change.id, title=change.title))
    rows = {case.id: _row(sources, case, changes.get(case.id), transcripts) for case in cases.values()}

    def place(row: CaseRow) -> tuple[bool, int, int]:
        change = changes[row.id].change if row.id in changes else "unchanged"
        return not row.needs_attention, compared.ORDER.index(change), _OUTCOME_ORDER.index(cases[row.id].outcome)

    return sorted(rows.values(), key=place)


def _row(sources: Sources, case: CaseResult, change: CaseChange | None, transcripts: bool) -> CaseRow:
    run = sources.candidate
    was_fixed = change is not None and change.change == "fixed"
    telling = case.first(*(_PASS_FIRST if was_fixed else _FAIL_FIRST))
    shown, others = [], []
    if before := _baseline_pane(sources, case.id, _FAIL_FIRST if was_fixed else _PASS_FIRST, transcripts):
        shown.append(before)
    for trial in case.trials:
        name = _("trial {number}", number=trial.number)
        if change:
            name = f"{_('candidate')} · {name}"
        pane = _pane(name, trial, run.artifacts(case.id, trial.number), transcripts)
        if trial is telling:
            shown.append(pane)
        else:
            others.append(pane)
    blocks: list[Block] = []
    if change and change.change != "unchanged":
        blocks += compared.case_blocks(change.model_copy(update={"failure": ""}))  # The trial shows the failure.
    passed, time, _steps, tokens, _cached, cost, _review = case_figures(case, scripted=run.card.setup.scripted)
    return CaseRow(
        id=case.id,
        title=case.title,
        label=_label(case, change),
        statuses=_statuses(case, change),
        needs_attention=change is not None and _needs_attention(sources, case, change),
        passed=case.outcome == "pass",
        figures=[passed, time, tokens, cost],
        blocks=blocks,
        shown=shown,
        others=others,
    )


def _label(case: CaseResult, change: CaseChange | None) -> tuple[Line, ...]:
    """Return the words for a case's change, and for its outcome where the change does not imply it."""
    outcome = phrases.status_cell(case.outcome)
    if not change or change.change == "unchanged":
        label = [outcome]
    elif change.change in ("added", "edited", "not-run") and case.trials:
        label = [compared.change_cell(change), outcome]
    else:
        label = [compared.change_cell(change)]
    if case.measured and case.first("error"):
        label.append(phrases.status_cell("error"))
    return tuple(label)


def _statuses(case: CaseResult, change: CaseChange | None) -> list[str]:
    """List the filter's choices that show a case.

    FAIL and ERROR show every case with such a trial, so a regression that sometimes passes is among them.
    """
    statuses: list[str] = [change.change] if change else []
    if not change or change.change != "removed":
        statuses.append(case.outcome)
    if case.first("fail") or (change and change.change == "regressed"):
        statuses.append("fail")
    if case.first("error"):
        statuses.append("error")
    return list(dict.fromkeys(statuses))


def _needs_attention(sources: Sources, case: CaseResult, change: CaseChange) -> bool:
    before = sources.baseline.card.case(case.id) if sources.baseline else None
    if case.first("error") or (change.comparable and before and before.first("error")):
        return True
    if change.change in ("added", "edited"):
        return case.outcome != "pass"
    if change.change == "flaky":
        return change.candidate.rate < change.baseline.rate
    if change.change == "not-run":  # Unless a filter left it out.
        return any(each is not None and not each.trials for each in (before, sources.candidate.card.case(case.id)))
    return change.change in ("regressed", "unclear", "errored", "removed")


def _baseline_pane(
    sources: Sources, case_id: str, order: tuple[TrialOutcome, ...], transcripts: bool
) -> TrialPane | None:
    """Return the pane of the baseline's most telling trial, preferring one whose files are here.

    A pin has no files in a fresh clone, but a confirmation's rerun of it has.
    """
    found: list[tuple[str, Trial, Artifacts | None]] = []
    for run in (sources.baseline, sources.baseline_reruns):
        if run and (case := run.card.case(case_id)) and (trial := case.first(*order)):
            if run is sources.baseline:
                name = _("trial {number}", number=trial.number)
            else:
                name = _("rerun {number}", number=trial.number)
            found.append((f"{_('baseline')} · {name}", trial, run.artifacts(case_id, trial.number)))
    if not found:
        return None

    def rank(each: tuple[str, Trial, Artifacts | None]) -> tuple[bool, bool, int]:
        _name, trial, artifacts = each
        return trial.outcome == "error", artifacts is None, order.index(trial.outcome)

    return _pane(*min(found, key=rank), transcripts)


def _pane(name: str, trial: Trial, artifacts: Artifacts | None, transcripts: bool) -> TrialPane:
    changes: list[Block]
    if not artifacts:
        changes = [Line(_("This trial's files are not here, so it has no diff or transcript to show."), "quiet")]
    elif diff := artifacts.diff(worded):
        changes = [Line(_("Changes"), "quiet"), Code(diff, "diff")]
    else:
        changes = [Line(_("The agent changed no file."), "quiet")]
    folds = []
    if artifacts and transcripts:
        readable, raw = list(transcript_blocks(artifacts)), list(transcript_blocks(artifacts, raw=True))
        folds.append(Fold(_("Transcript"), readable, is_transcript=True))
        if raw != readable:
            folds.append(Fold(_("Raw transcript"), raw))
        if artifacts.logs:
            folds.append(Fold(_("Test log"), [each for each in log_blocks(artifacts) if not isinstance(each, Heading)]))
    elif trial.answer.strip():
        folds.append(Fold(_("Answer"), [Code(trial.answer.rstrip())]))
    if trial.metrics:
        folds.append(Fold(_("Metrics"), [metric_table(trial)]))
    title = Line(f"{phrases.word(trial.outcome)} {name}", TONES[trial.outcome])
    return TrialPane(title, list(assertion_blocks(trial)), changes, folds)
