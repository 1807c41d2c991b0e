"""The trend of the HTML report: a row for each run, with its figures written beside its bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bench.errors import listed
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Line
from dsh_bench.results.history import Outline, PastRun


@dataclass(frozen=True)
class TrendRow:
    run_id: str
    when: str
    role: str
    """Set for the two runs that the page is about."""
    rate: Line
    passed_share: float
    unmeasured_share: float
    """Both are of the trials that were planned, so a run that stopped early cannot fill its bar."""
    cost: str
    cost_share: float
    """Of the dearest run's."""
    notes: list[Line]


def trend_rows(runs: Sequence[PastRun], run_id: str, baseline_id: str | None) -> list[TrendRow]:
    """Newest first."""
    roles = {baseline_id: _("baseline"), run_id: _("this run")}
    dearest = max((_billed_usd(run.outline) for run in runs), default=0)
    several_targets = len({run.outline.setup.target for run in runs}) > 1
    return [_row(run, roles.get(run.outline.run_id, ""), dearest, several_targets) for run in reversed(runs)]


def _row(run: PastRun, role: str, dearest_usd: float, name_target: bool) -> TrendRow:
    card, summary = run.outline, run.outline.summary
    planned = max(summary.total * card.repeat, summary.trials, 1)
    measured_share = (summary.trials - summary.errored_trials) / planned
    notes = [Line(card.setup.target, "quiet")] if name_target else []
    notes.append(Line(phrases.tally(summary), "quiet" if card.complete else "warn"))
    if card.complete and card.repeat > 1:  # Its cost is that of them all.
        notes.append(Line(_("{count} trials of each case", count=card.repeat), "quiet"))
    if run.setup_changes:
        names = [phrases.change_name(field) for field in run.setup_changes]
        notes.append(Line(_("changed: {fields}", fields=listed(names))))
    return TrendRow(
        run_id=card.run_id,
        when=phrases.when(card.started_at),
        role=role,
        rate=Line(phrases.percent(summary.pass_rate)) if card.complete else Line(_("incomplete"), "warn"),
        passed_share=(summary.pass_rate or 0) * measured_share,
        unmeasured_share=1 - measured_share,
        cost=_("unknown") if summary.trials_missing_usage else phrases.run_cost(card),
        cost_share=_billed_usd(card) / dearest_usd if dearest_usd else 0,
        notes=notes,
    )


def _billed_usd(card: Outline) -> float:
    return 0 if card.setup.scripted else card.summary.cost_usd or 0
