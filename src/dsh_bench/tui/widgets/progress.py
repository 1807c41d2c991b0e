"""Shows how far a run has come, and what it has spent."""

from collections.abc import Iterator

from rich.text import Text

from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Line
from dsh_bench.results.scorecard import Summary
from dsh_bench.results.store import Run
from dsh_bench.results.summary import summarize
from dsh_bench.runner.events import Notice, TrialRetried
from dsh_bench.runner.progress import Progress
from dsh_bench.tui.text import styled
from dsh_bench.tui.widgets.bars import Banner
from dsh_bench.tui.widgets.table import summary_tone
from dsh_bench.tui.work import Work

_RUNS_SHOWN = 4
_NOTICES_SHOWN = 2


class ProgressPanel(Banner):
    def __init__(self, progress: Progress, work: Work | None) -> None:
        """`work` is None for a stored run."""
        super().__init__()
        self._progress, self._work = progress, work
        self._counted = (-1, -1)
        self._summaries: list[Summary] = []

    def update(self) -> None:
        """Show each run's tally, the bar while the work is active, and then any notices."""
        progress, active = self._progress, self._work is not None and self._work.active
        counted = (progress.done, len(progress.runs))
        if not active:
            self._summaries = [run.card.summary for run in progress.runs]
        elif self._counted != counted:
            self._counted, self._summaries = counted, [summarize(run.card.cases) for run in progress.runs]
        lines = list(self._run_lines(active))
        if active:
            lines.append(self._bar())
            if wait := progress.outage_countdown:
                lines.append(Line(phrases.waiting_phrase(*wait), "warn"))
        self.show([*lines, *self._notices(active)])

    def _run_lines(self, active: bool) -> Iterator[Block | Text]:
        runs = list(zip(self._progress.runs, self._summaries, strict=True))[-_RUNS_SHOWN:]
        for run, summary in runs:
            setup = run.card.setup
            name = styled(
                phrases.target_label(run_name(self._progress, run), setup.scripted, setup.is_stock), bold=True
            )
            yield name + Text("  ") + styled(phrases.tally(summary), "plain" if active else summary_tone(summary))
        if len(runs) == 1:
            yield Line(phrases.setup_line(runs[0][0].card.setup), "quiet")
        loaded = [" · ".join(phrases.loaded_lines(run.card.setup, 5)) for run, _summary in runs]
        if len(set(loaded)) > 1:
            labels = (run_name(self._progress, run) for run, _summary in runs)
            yield from (Line(f"{label}: {own}", "quiet") for label, own in zip(labels, loaded, strict=True) if own)
        elif any(loaded):
            yield Line(loaded[0], "quiet")
        if runs and not active:
            time = phrases.duration(sum(summary.duration_ms for summary in self._summaries))
            yield Line(" · ".join([_("agent time {time}", time=time), *self._spent()]), "quiet")

    def _notices(self, active: bool) -> list[Line]:
        if active:
            return list(dict.fromkeys(map(_notice_line, self._progress.notices)))[-_NOTICES_SHOWN:]
        if not self._progress.runs:
            return [Line(_("The run did not start."), "warn")]
        stopped = next((run.card for run in self._progress.first_runs if not run.card.complete), None)
        return [Line(phrases.incomplete_sentence(stopped), "warn")] if stopped else []

    def _bar(self) -> Text:
        progress = self._progress
        if not progress.runs:
            return styled(_("Starting…"), "quiet")
        if self._work and progress.has_reruns:  # How many reruns it will take is not known.
            return styled(f"▶ {self._work.rerun_sentence} {' · '.join(self._spent())}", "warn")
        planned = max(progress.planned, progress.done + len(progress.live), 1)
        figures = [f"{progress.done}/{planned}"]
        if (left := progress.seconds_left) is not None:
            figures.append(_("about {time} left", time=phrases.duration(round(left) * 1000)))
        width = max(self.app.size.width // 4, 10)
        filled = width * progress.done // planned
        words = " · ".join(figures + self._spent())
        return Text.assemble(("━" * filled, "blue"), ("╌" * (width - filled), "dim"), f" {words}")

    def _spent(self) -> list[str]:
        if any(summary.trials_missing_usage for summary in self._summaries):
            return [phrases.unknown_usage()]
        live = self._progress.live
        tokens = sum(each.usage.total for each in self._summaries if each.usage) + sum(each.tokens for each in live)
        spent = [_("{count} tokens", count=phrases.tokens(tokens))] if tokens else []
        costs = [(run, each.cost_usd) for run, each in zip(self._progress.runs, self._summaries, strict=True)]
        costs += [(each.run, each.cost_usd) for each in live]
        known = [(run.card.setup.scripted, cost) for run, cost in costs if cost is not None]
        if billed := [cost for scripted, cost in known if not scripted]:
            spent.append(phrases.dollars(sum(billed) + self._scripted_judge_usd))
        elif known:
            spent.append(phrases.cost(0, scripted=True, judge_usd=self._scripted_judge_usd))
        return spent

    @property
    def _scripted_judge_usd(self) -> float:
        """The judge's cost in the scripted runs, which are billed for nothing else."""
        cards = [run.card for run in self._progress.runs if run.card.setup.scripted and run.card.setup.judge]
        return sum(trial.judge_cost_usd for card in cards for case in card.cases for trial in case.trials)


def run_name(progress: Progress, run: Run) -> str:
    """Return the words that tell a run from the others."""
    role = progress.of(run).role
    if role == "mix":
        return phrases.mix_label(progress.of(run).mix)
    if role:
        return {"baseline": _("baseline rerun"), "candidate": _("candidate rerun")}[role]
    several_suites = len({each.card.suite_id for each in progress.runs}) > 1
    return f"{run.card.suite_id} {run.card.setup.target}" if several_suites else run.card.setup.target


def _notice_line(event: Notice | TrialRetried) -> Line:
    if isinstance(event, Notice):
        return Line(event.text, "quiet")
    return Line(_("Retrying {case}: {reason}", case=event.case_id, reason=phrases.first_line(event.reason)), "warn")
