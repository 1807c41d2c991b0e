"""Builds the report of past runs: a list, and a grid of cases by runs."""

from collections.abc import Iterator

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES, Block, Heading, Line, Table
from dsh_bench.results.history import PastRun

_GRID_RUNS = 20


def history_report(suite_id: str, runs: list[PastRun]) -> Iterator[Block]:
    yield Heading(suite_id)
    header = ["#", _("run"), _("target"), _("passed"), _("time"), _("cost"), ""]
    yield Table(header, [_row(number, run) for number, run in enumerate(runs, 1)], (0, 3, 4, 5))
    yield Line("")
    yield _grid(list(enumerate(runs, 1))[-_GRID_RUNS:])
    legend = [f"{symbol} {phrases.word(outcome).lower()}" for outcome, symbol in phrases.SYMBOLS.items()]
    yield Line("  ".join([*legend, _("* the setup changed")]), "quiet", 1)


def run_notes(run: PastRun) -> str:
    """Say what sets a run apart from a whole run of the same agent as the one before."""
    fields = ", ".join(map(phrases.change_name, run.setup_changes))
    changed = _("* changed: {fields}", fields=fields) if fields else ""
    return "; ".join(filter(None, [phrases.run_state(run.outline), changed]))


def _row(number: int, run: PastRun) -> list[str | Line]:
    card = run.outline
    return [
        str(number),
        card.run_id,
        phrases.target_of(card.setup),
        f"{card.summary.passed}/{card.summary.total}",
        phrases.duration(card.summary.duration_ms),
        phrases.run_cost(card),
        Line(run_notes(run), "warn"),
    ]


def _grid(runs: list[tuple[int, PastRun]]) -> Table:
    columns = [{cell.id: cell.outcome for cell in run.outline.cases} for _number, run in runs]
    cells = {outcome: Line(symbol, TONES[outcome]) for outcome, symbol in phrases.SYMBOLS.items()}
    ids = dict.fromkeys(case_id for column in reversed(columns) for case_id in column)
    header = [_("case"), *(f"*{number}" if run.setup_changes else str(number) for number, run in runs)]
    rows: list[list[str | Line]] = [
        [name, *(cells.get(column.get(name, ""), "") for column in columns)] for name in ids
    ]
    return Table(header, rows, tuple(range(1, len(header))))
