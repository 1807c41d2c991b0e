"""Guards against scorecards from elsewhere. What one would run or reach is used only if this project has the same."""

from collections.abc import Callable, Iterable

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.results.snapshot import PERSONA, WORKING_FOLDER, Snapshot
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project

Consent = Callable[[list[str]], bool]
"""Shown what a scorecard would use that the local settings lack, the user says whether to go on."""

# These only steer the model. Every other part, and any that is added later, needs trust.
_HARMLESS = {PERSONA, "model", "effort", "maxTokens", "script", "dsh", "provider", "profile", "keyless"}
_HARMLESS |= {"contextWindow", "timeoutSeconds", "defaultTimeoutSeconds", WORKING_FOLDER}


def never(_capabilities: list[str]) -> bool:
    """Refuse consent without asking."""
    return False


def is_local(project: Project, run: Run) -> bool:
    """Tell whether a run lies in this project's store and was not imported."""
    return not run.card.imported and run.files == project.store.files(run.card.run_id, run.card.suite_id)


def require_trust(project: Project, run: Run, trusted: Iterable[Snapshot], consent: Consent) -> None:
    """Refuse a foreign run that uses what no trusted snapshot has, unless the user consents.

    All must come from one snapshot, or one target's key could be paired with another's URL.
    """
    wanted = {} if is_local(project, run) else _capabilities(project, run.card.setup.snapshot)
    unknown = list(wanted.values())
    snapshots = iter(trusted)
    while unknown and (snapshot := next(snapshots, None)):
        known = _capabilities(project, snapshot)
        unknown = min(unknown, [shown for power, shown in wanted.items() if power not in known], key=len)
    if unknown and not consent(unknown):
        cause = _("it comes from a file and uses what no local target has: {powers}", powers="; ".join(unknown[:10]))
        raise refuse(run.files.scorecard.name, cause, _("read the file, then allow it with --trust-baseline"))


def _capabilities(project: Project, snapshot: Snapshot) -> dict[object, str]:
    """List what a snapshot could run or reach, each with the words to show for it."""
    powers: dict[object, str] = {(name, path): path for name, path in snapshot.linked}
    powers |= {root: root for root in snapshot.roots if not any(part.name.startswith(root) for part in snapshot.parts)}
    for part in snapshot.parts:
        if part.kind == "setting" and part.path and project.path(part.path).exists():
            powers[part.name, part.path] = f"{part.name} {part.path}"
        if part.name not in _HARMLESS:
            shown = " ".join(part.value) if isinstance(part.value, tuple) else str(part.value or "")
            powers[part.identity, part.value] = f"{part.label} {shown}".strip()
    return powers
