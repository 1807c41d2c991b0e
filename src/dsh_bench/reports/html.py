"""One HTML file that needs no server and no network."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import jinja2

from dsh_bench.compare.model import CaseChange, Comparison
from dsh_bench.i18n import _, language
from dsh_bench.reports import comparison as compared
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Code, Heading, Line, literal
from dsh_bench.reports.run import case_figures, run_totals
from dsh_bench.reports.trial import assertion_blocks, log_blocks, metric_table, transcript_blocks
from dsh_bench.results.history import PastRun
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.results.store import Run

_FILES = Path(__file__).parent / "page"
_OUTCOME_ORDER = ["fail", "flaky", "error", "not-run", "pass"]
_CHART_WIDTH, _CHART_HEIGHT = 900, 90


@dataclass(frozen=True)
class _Row:
    id: str
    title: str
    outcome: str | None
    change: str | None
    label: Line
    figures: list[str]
    blocks: list[Block]
    folded: list[tuple[str, list[Block]]]


def html(run: Run, comparison: Comparison | None, trend: Sequence[PastRun], *, transcripts: bool) -> str:
    card = run.card
    changes = {case.id: case for case in comparison.cases} if comparison else {}
    rows = [_row(run, case, changes.pop(case.id, None), transcripts) for case in card.cases]
    rows += [
        _Row(
            case.id,
            case.title,
            None,
            case.change,
            compared.change_cell(case),
            ["-"] * 7,
            list(compared.case_blocks(case)),
            [],
        )
        for case in changes.values()
    ]
    rows.sort(
        key=lambda row: (compared.ORDER.index(row.change or "unchanged"), _OUTCOME_ORDER.index(row.outcome or "pass"))
    )
    top: Iterable[Block] = run_totals(card)
    sections: list[Block] = []
    totals: list[Block] = []
    if comparison:
        top = [*compared.verdict_blocks(comparison), compared.sides_table(comparison)]
        sections = [
            *compared.setup_blocks(comparison),
            *compared.drift_blocks(comparison),
            *compared.measure_blocks(comparison),
        ]
        totals = [Line(each.text) if isinstance(each, Heading) else each for each in run_totals(card)]
    script = (_FILES / "filter.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: literal(value) if type(value) is str else value,
        trim_blocks=True,
    )
    return environment.get_template("report.html").render(
        language=language(),
        title=phrases.run_title(card),
        subtitle=" · ".join([phrases.run_subtitle(card), *phrases.loaded_lines(card.setup)]),
        top=top,
        sections=sections,
        totals=totals,
        rows=rows,
        statuses=list(dict.fromkeys(status for row in rows for status in (row.change, row.outcome) if status)),
        points=_points(trend, card.run_id),
        chart=(_CHART_WIDTH, _CHART_HEIGHT),
        script=script,
        script_hash=base64.b64encode(sha256(script.encode()).digest()).decode(),
        word=phrases.word,
        kind=lambda block: type(block).__name__,
        labels={
            "cases": _("Cases"),
            "trend": _("Pass rate over time"),
            "filter": _("Filter cases"),
            "all": _("All"),
            "changed": _("A hollow point is a run whose setup changed."),
        },
        columns=[_("case"), _("passed"), _("time"), _("tokens"), _("cost")],
    )


def _row(run: Run, case: CaseResult, change: CaseChange | None, transcripts: bool) -> _Row:
    blocks: list[Block] = []
    folded: list[tuple[str, list[Block]]] = []
    if change and change.change != "unchanged":
        blocks += compared.case_blocks(change.model_copy(update={"failure": ""}))
    for trial in case.trials:
        name = _("{case}, trial {number}", case=case.id, number=trial.number)
        blocks += [Heading(f"{phrases.word(trial.outcome)} {name}", 3, TONES[trial.outcome]), *assertion_blocks(trial)]
        number = f" #{trial.number}" if len(case.trials) > 1 else ""
        if artifacts := run.artifacts(case.id, trial.number):
            diff = artifacts.diff()
            blocks.append(Line(_("Changes") if diff else _("The agent changed no file."), "quiet"))
            blocks += [Code(diff, "diff")] if diff else []
        if artifacts and transcripts:
            folded.append((_("Transcript") + number, list(transcript_blocks(artifacts))))
        elif trial.answer.strip():
            folded.append((_("Answer") + number, [Code(trial.answer.rstrip())]))
        if artifacts and artifacts.logs and transcripts:
            folded.append(
                (_("Test log") + number, [each for each in log_blocks(artifacts) if not isinstance(each, Heading)])
            )
        if trial.metrics:
            folded.append((_("Metrics") + number, [metric_table(trial)]))
    label = (
        compared.change_cell(change) if change and change.change != "unchanged" else phrases.status_cell(case.outcome)
    )
    kind = change.change if change else None
    return _Row(case.id, case.title, case.outcome, kind, label, case_figures(case), blocks, folded)


def _points(trend: Sequence[PastRun], run_id: str) -> list[dict[str, object]]:
    measured = [(run, rate) for run in trend if (rate := run.outline.summary.pass_rate) is not None]
    return [
        {
            "x": round(index * _CHART_WIDTH / max(len(measured) - 1, 1), 1),
            "y": round((1 - rate) * _CHART_HEIGHT, 1),
            "current": run.outline.run_id == run_id,
            "changed": bool(run.setup_changes),
            "label": " · ".join([phrases.run_label(run.outline), phrases.percent(rate), *run.setup_changes]),
            "when": phrases.when(run.outline.started_at),
        }
        for index, (run, rate) in enumerate(measured)
    ]
