"""One side's trials of a case as a row of marks."""

from collections.abc import Sequence

from rich.text import Text

from dsh_bench.compare.model import Counts
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import TONES
from dsh_bench.reports.terminal import STYLES
from dsh_bench.results.scorecard import CaseResult
from dsh_bench.tui.text import joined

WIDTH = 19
BEFORE_RERUNS = "│"


def marks(own: CaseResult | None, stored: Counts, reruns: Counts, running: int = 0) -> Text:
    """Such as `✓✗ +7/8 │ ✓✓▶`: the run's own trials, the other stored ones, and the reruns.

    Where that is wider than `WIDTH`, counts stand in for the longer row of marks, and then for both.
    """
    outcomes = [trial.outcome for trial in own.trials] if own else []
    first = _row(outcomes)
    if own and (others := stored.measured - len(own.measured)) > 0:
        first.append(f" +{stored.passed - own.passes}/{others}", "dim")
    again = _row(["pass"] * reruns.passed + ["fail"] * (reruns.measured - reruns.passed))

    def line() -> Text:
        if not (again or running):
            return first or Text.assemble(("-", "dim"))
        return Text.assemble(first, (f" {BEFORE_RERUNS} ", "dim"), again, ("▶" * min(running, 2), "yellow"))

    if line().cell_len > WIDTH and len(again) >= len(first):
        again = Text(str(reruns))
    if line().cell_len > WIDTH:
        first = Text(str(stored))
    if line().cell_len > WIDTH:
        again = Text(str(reruns))
    return line()


def _row(outcomes: Sequence[str]) -> Text:
    return joined((phrases.SYMBOLS[outcome], STYLES[TONES[outcome]]) for outcome in outcomes)
