"""The difference between two setups."""

from collections.abc import Iterator

from dsh_bench.compare.model import SetupChange
from dsh_bench.results.artifacts import hunks
from dsh_bench.results.setup import Setup, StoredFile

# What can change an agent's results. The target's name, and where its files lie, cannot.
_PLAIN = """
    agent scripted model dsh_version profile provider base_url max_tokens home_hash command program_hash env env_hash
    readable writable timeout_seconds default_timeout_seconds workdir_hash confinement
""".split()


def setup_changes(before: Setup, after: Setup) -> list[SetupChange]:
    """All that differs, the judge included, with the system prompt as it was really sent."""
    if bool(before.bench_version) != bool(after.bench_version):  # dsh-agent-bench recorded no setup.
        return _differing(
            "recordedBy", *("dsh-bench" if each.bench_version else each.target for each in (before, after))
        )
    changes = list(_given(before, after))
    if before.system_prompt is not None and after.system_prompt is not None:
        changes = [change for change in changes if change.field not in ("effort", "persona")]
        changes += _differing("effort", before.effort, after.effort)
        changes += _differing_text("systemPrompt", before.system_prompt, after.system_prompt)
        removed, added = set(before.tools) - set(after.tools), set(after.tools) - set(before.tools)
        changes += _differing("tools", sorted(removed), sorted(added))
    return changes + _differing("judge", before.judge, after.judge) + _differing("jobs", before.jobs, after.jobs)


def given_changes(before: Setup, after: Setup) -> list[SetupChange]:
    """What differs in what the agents were given. This is known before either has run."""
    return list(_given(before, after))


def _given(before: Setup, after: Setup) -> Iterator[SetupChange]:
    if before.scripted and after.scripted:
        yield from _differing("script", before.target, after.target)
    for name in _PLAIN:
        yield from _differing(str(Setup.model_fields[name].alias), getattr(before, name), getattr(after, name))
    yield from _differing("effort", before.effort_asked, after.effort_asked)
    yield from _differing_files("persona", list(filter(None, [before.persona])), list(filter(None, [after.persona])))
    yield from _differing_files("patches", before.patches, after.patches)
    if list(before.plugins.values()) != list(after.plugins.values()):
        listed = ([f"{path} {code}" for path, code in setup.plugins.items()] for setup in (before, after))
        yield from _differing("plugins", *listed)


def _differing(field: str, before: object, after: object) -> list[SetupChange]:
    return [] if before == after else [SetupChange(field=field, before=_shown(before), after=_shown(after))]


def _differing_text(field: str, before: str, after: str) -> list[SetupChange]:
    return [] if before == after else [SetupChange(field=field, before=before, after=after, diff=_diff(before, after))]


def _differing_files(field: str, before: list[StoredFile], after: list[StoredFile]) -> list[SetupChange]:
    if [file.hash for file in before] == [file.hash for file in after]:
        return []
    old, new = ("\n".join(f"# {file.path}\n{file.content}" for file in files) for files in (before, after))
    names = [_shown([file.path for file in files]) for files in (before, after)]
    return [SetupChange(field=field, before=names[0], after=names[1], diff=_diff(old, new) or "(a secret differs)")]


def _diff(before: str, after: str) -> str:
    return "\n".join(hunks(before, after, context=0))


def _shown(value: object) -> str | None:
    if isinstance(value, list):
        return ", ".join(value) or None
    return None if value is None else f"{value:g}" if isinstance(value, float) else str(value)
