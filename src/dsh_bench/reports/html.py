"""Renders a run, its comparison and its trend as one HTML file that needs no server and no network."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import jinja2

from dsh_bench.compare.model import Comparison
from dsh_bench.errors import listed
from dsh_bench.i18n import _, language
from dsh_bench.reports import comparison as compared
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Heading, Line, Tone, literal
from dsh_bench.reports.html_cases import CaseRow, Sources, case_rows
from dsh_bench.reports.run import run_totals
from dsh_bench.results.history import PastRun, RunOutline
from dsh_bench.results.scorecard import Scorecard

_FILES = Path(__file__).parent / "page"
_MOST_NAMED = 20


@dataclass(frozen=True)
class _Headline:
    tone: Tone
    parts: list[str]
    """Words and case ids in turn, starting with words."""


@dataclass(frozen=True)
class _TrendRow:
    """One past run in the chart of pass rate and cost."""

    run_id: str
    when: str
    role: str
    """The run's label, if it is one of the two that the page is about."""
    rate: Line
    passed_share: float
    unmeasured_share: float
    """Both shares are of the trials that were planned, so a run that stopped early cannot fill its bar."""
    cost: str
    cost_share: float
    """Its cost as a share of the most expensive run's."""
    notes: list[Line]


def html(sources: Sources, comparison: Comparison | None, trend: Sequence[PastRun], *, transcripts: bool) -> str:
    card = sources.candidate.card
    rows = case_rows(sources, comparison, transcripts=transcripts)
    script = (_FILES / "report.js").read_text(encoding="utf-8")
    page = {
        "language": language(),
        "title": phrases.run_title(card),
        "subtitle": " · ".join([phrases.run_subtitle(card), *phrases.loaded_lines(card.setup)]),
        "rows": rows,
        "statuses": list(dict.fromkeys(status for row in rows for status in row.statuses)),
        "trend": _trend_rows(trend, card.run_id, comparison.baseline.run_id if comparison else None),
        "transcripts": transcripts,
        "labels": _labels(),
        "script": script,
        "script_hash": base64.b64encode(sha256(script.encode()).digest()).decode(),
    }
    template = _environment().get_template("report.html")
    if not comparison:
        return template.render(page, headline=None, named={}, top=list(run_totals(card)), sections=[], totals=[])
    headline = _headline(comparison)
    return template.render(
        page,
        headline=headline,
        named=_unnamed_cases(rows, headline),
        top=list(_verdict_details(comparison, card)),
        sections=[
            *compared.setup_blocks(comparison),
            *compared.drift_blocks(comparison),
            *compared.measure_blocks(comparison),
        ],
        totals=[
            Line(_("This run alone · {totals}", totals=each.text)) if isinstance(each, Heading) else each
            for each in run_totals(card)
        ],
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: literal(value) if type(value) is str else value,
        trim_blocks=True,
    )
    environment.globals.update(
        word=phrases.word,
        kind=lambda block: type(block).__name__,
        fragment=lambda case_id: quote(literal(case_id), safe=""),
        most_named=_MOST_NAMED,
    )
    return environment


def _headline(comparison: Comparison) -> _Headline:
    """Split the verdict's heading into words and case ids, so that the ids can be links.

    It is worded with numbers for ids, so that a case called "on" or "cost" makes no link of that word.
    """
    cases = comparison.cases
    numbered = [case.model_copy(update={"id": f"\0{index}\0"}) for index, case in enumerate(cases)]
    heading = compared.verdict_heading(comparison.model_copy(update={"cases": numbered}))
    parts = re.split(r"\x00(\d+)\x00", heading.text)
    parts[1::2] = [cases[int(index)].id for index in parts[1::2]]
    return _Headline(heading.tone, parts)


def _unnamed_cases(rows: Sequence[CaseRow], headline: _Headline) -> dict[tuple[Line, ...], list[str]]:
    """Group by label the cases that stand in the way of a green verdict and that the headline leaves out."""
    groups: dict[tuple[Line, ...], list[str]] = {}
    for row in rows:
        if row.needs_attention and row.id not in headline.parts[1::2]:
            groups.setdefault(row.label, []).append(row.id)
    return groups


def _verdict_details(comparison: Comparison, card: Scorecard) -> Iterator[Block]:
    yield from (block for block in compared.verdict_blocks(comparison) if not isinstance(block, Heading))
    yield compared.sides_table(comparison)
    if not comparison.pass_rate_change:
        return
    basis = _("These rates cover the shared cases, and pool each side's stored trials and reruns.")
    own = phrases.percent(card.summary.pass_rate)
    if own != phrases.percent(comparison.candidate.pass_rate):
        basis += " " + _("This run's own trials, on every case that it measured, give {rate}.", rate=own)
    yield Line(basis, "quiet")


def _trend_rows(runs: Sequence[PastRun], run_id: str, baseline_id: str | None) -> list[_TrendRow]:
    """Return a row for each run, newest first."""
    roles = {baseline_id: _("baseline"), run_id: _("this run")}
    highest_usd = max((_billed_usd(run.outline) for run in runs), default=0)
    several_targets = len({run.outline.setup.target for run in runs}) > 1
    return [_trend_row(run, roles.get(run.outline.run_id, ""), highest_usd, several_targets) for run in reversed(runs)]


def _trend_row(run: PastRun, role: str, highest_usd: float, name_target: bool) -> _TrendRow:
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
    return _TrendRow(
        run_id=card.run_id,
        when=phrases.when(card.started_at),
        role=role,
        rate=Line(phrases.percent(summary.pass_rate)) if card.complete else Line(_("incomplete"), "warn"),
        passed_share=(summary.pass_rate or 0) * measured_share,
        unmeasured_share=1 - measured_share,
        cost=_("unknown") if summary.trials_missing_usage else phrases.run_cost(card),
        cost_share=_billed_usd(card) / highest_usd if highest_usd else 0,
        notes=notes,
    )


def _billed_usd(card: RunOutline) -> float:
    return 0 if card.setup.scripted else card.summary.cost_usd or 0


def _labels() -> dict[str, str]:
    return {
        "cases": _("Cases"),
        "case": _("case"),
        "passed": _("passed"),
        "time": _("time"),
        "tokens": _("tokens"),
        "cost": _("cost"),
        "run": _("run"),
        "rate": _("pass rate"),
        "filter": _("Filter cases"),
        "all": _("All"),
        "no_match": _("No case matches the filter."),
        "show_all": _("Show all cases"),
        "link": _("Link to this case"),
        "no_transcripts": _("To see what the agent did step by step, write this report with --transcripts."),
        "trend": _("Pass rate and cost over time"),
        "basis": _("Each rate is of that run's own trials, on every case that it measured. Stripes were not measured."),
        "older": _("Older runs"),
    }
