"""Chooses the command to suggest as the next step, and what it is for."""

import os
from collections.abc import Mapping
from shlex import join, quote
from typing import TYPE_CHECKING

from dsh_bench.errors import Exit
from dsh_bench.i18n import _
from dsh_bench.results.scorecard import RunHead
from dsh_bench.settings.project import Project

if TYPE_CHECKING:  # Commands that only read a run need not load these.
    from dsh_bench.compare.explanation import Explanation
    from dsh_bench.workflows.compare import Compared
    from dsh_bench.workflows.run import RunResult

Hint = tuple[str, str]
"""A command line and its purpose."""

_FLAGS = {"command": "--agent-cmd", "patches": "--patch", "plugins": "--plugin", "systemPrompt": "--system-prompt"}


def run_command(run: RunHead, *more: str) -> str:
    """Return a `bench run` line for the suite and target of a run. Without its flags it would start the live model."""
    return join(["bench", "run", run.suite_id, *target_flags(run.setup.target, run.setup.flags), *more])


def target_flags(target: str | None, flags: Mapping[str, str | list[str] | None]) -> list[str]:
    implied = "command" if "command" in flags else "default"
    words = [] if target in (None, implied) else ["--target", str(target)]
    for key, given in flags.items():
        values = [given] if isinstance(given, str) else given or []
        for value in values:
            words += [_FLAGS.get(key, f"--{key}"), value if key == "command" else _relative_to_cwd(value)]
    return words


def after_comparison(compared: "Compared") -> Hint:
    comparison = compared.comparison
    suite, candidate = comparison.suite_id, compared.name_of(compared.candidate)
    recorded = all(run.card.setup.bench_version for run in (compared.baseline, compared.candidate))
    is_settled = comparison.verdict != "inconclusive" and not comparison.baseline_unchecked
    is_blocked = comparison.verdict == "regressed" and comparison.obstacles
    if recorded and comparison.can_confirm and not (is_settled or is_blocked or "incomplete" in comparison.doubts):
        runs = "" if compared.by_default else f" {quote(compared.name_of(compared.baseline))} {quote(candidate)}"
        return f"bench compare {suite}{runs} --confirm", _("run the few trials that tell a regression from noise")
    if "baseline-worse" in comparison.doubts:
        gate = run_command(compared.candidate.card, "--gate")
        return gate, _("try again once the provider or the machine has recovered")
    if (
        recorded
        and comparison.verdict == "regressed"
        and len(comparison.setup_changes) > 1
        and not comparison.too_costly
    ):
        sides = f" --baseline {quote(compared.name_of(compared.baseline))} --candidate {quote(candidate)}"
        return f"bench why {suite}{'' if compared.by_default else sides}", _("find the change that causes it")
    if worse := comparison.having("regressed", "unclear"):
        return f"bench show {quote(candidate)} {quote(worse[0].id)}", _("see why it failed")
    if {"errors", "incomplete"} & set(comparison.doubts):
        targets = [run.card.setup.target for run in (compared.baseline, compared.candidate) if run.card.can_resume]
        if not targets:
            return run_command(compared.candidate.card), _("run a suite")
        both = "".join(f" --target {quote(name)}" for name in targets) if len(set(targets)) > 1 else ""
        return f"bench run {suite}{both} --resume", _("go on, and retry the errors")
    if comparison.verdict == "improved" or "suite-changed" in comparison.doubts:
        return f"bench baseline {suite} {quote(candidate)}", _("pin this run as the baseline")
    return f"bench history {suite}", _("see the trend")


def after_run(project: Project, result: "RunResult", asked_for: list[str] | None) -> Hint:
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
        return run_command(card), _("run the whole suite")
    if card.setup.target == "scripted" and not card.setup.flags.get("plugins"):
        sloppy = target_flags("scripted-sloppy", card.setup.flags)
        return join(["bench", "run", suite, *sloppy]), _("make a worse run to compare with")
    return f"bench baseline {suite}", _("pin this run as the baseline")


def after_why(compared: "Compared", suite: str, case: str | None, explanation: "Explanation") -> Hint | None:
    if any(finding.result == "undecided" for finding in explanation.findings):
        words = ["bench", "why", suite, *filter(None, [case])]
        if not compared.by_default:
            words += ["--baseline", compared.name_of(compared.baseline)]
            words += ["--candidate", compared.name_of(compared.candidate)]
        return join(words), _("go on from the trials so far")
    if explanation.causes:
        gate = ["--gate"] if compared.baseline.card.is_pin else []
        return run_command(compared.candidate.card, *gate), _("check again once that is fixed")
    return None


def _relative_to_cwd(path: str) -> str:
    """Return a path as a user in the current folder would type it."""
    here = os.getcwd()
    if path == here:
        return "."
    return f"./{path.removeprefix(here + os.sep)}" if path.startswith(here + os.sep) else path
