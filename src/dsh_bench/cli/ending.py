"""How a command that made runs ends: its results, where they are, and the next step."""

from pathlib import Path
from shlex import join, quote

from dsh_bench.cli import output
from dsh_bench.cli.ci import publish
from dsh_bench.cli.compare import after_comparison
from dsh_bench.cli.run_line import run_line, target_words
from dsh_bench.errors import Exit
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.reports.run import run_recap, run_totals
from dsh_bench.settings.project import Project
from dsh_bench.workflows.run import RunResult


def present(
    project: Project, result: RunResult, as_json: bool, junit: Path | None = None, asked_for: list[str] | None = None
) -> None:
    publish(result.deciding, junit)
    if as_json:
        output.show_json(result.document())
    for run in result.runs:
        if not as_json:
            output.show(
                [Line(""), *(run_totals(run.card, name_target=True) if result.comparisons else run_recap(run.card))]
            )
        output.tell(Line(_("Saved {path} and .md", path=project.relative(run.files.scorecard)), "quiet"))
        for kept in {
            Path(trial.sandbox_dir).parent for case in run.card.cases for trial in case.trials if trial.sandbox_dir
        }:
            output.tell(Line(_("Workspace kept in {path}", path=kept), "quiet"))
    if not as_json:
        for compared in result.comparisons:
            output.show([Line(""), *comparison_report(compared.comparison)])
    output.tell_problems(result.problems)
    if result.runs:
        output.next_step(*_next_step(project, result, asked_for), project.cluster)


def _next_step(project: Project, result: RunResult, asked_for: list[str] | None) -> tuple[str, str]:
    cards = [run.card for run in result.runs]
    if unfinished := [card.suite_id for card in cards if card.can_resume]:
        targets = dict.fromkeys(card.setup.target for card in cards)
        words = [
            *dict.fromkeys(asked_for or unfinished),
            *(f"--target {quote(name)}" for name in targets if len(targets) > 1),
        ]
        return f"bench run {' '.join(words)} --resume", _("go on, and retry the errors")
    if result.comparisons:
        worst = Exit.worst(each.comparison.exit_code for each in result.comparisons)
        return after_comparison(next(each for each in result.comparisons if each.comparison.exit_code == worst))
    card = next((card for card in cards if card.exit_code), cards[-1])
    suite = card.suite_id
    if card.shard:
        return "bench merge FILE...", _("join the scorecards of all parts")
    if len(project.store.paths(suite)) > 1 and not card.filtered:
        return f"bench compare {suite}", _("see what changed against the baseline")
    if failed := next((case for case in card.cases if case.outcome != "pass"), None):
        return f"bench show {card.run_id} {quote(failed.id)}", _("see why it failed")
    if card.filtered:
        return run_line(card), _("run the whole suite")
    if card.setup.target == "scripted" and not card.setup.flags.get("plugins"):
        sloppy = target_words("scripted-sloppy", card.setup.flags)
        return join(["bench", "run", suite, *sloppy]), _("make a worse run to compare with")
    return f"bench baseline {suite}", _("pin this run as the baseline")
