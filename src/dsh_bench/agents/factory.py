"""Makes a target's snapshot, and a staged snapshot's agent. A new kind of agent gets a branch in each."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dsh_bench.agents.base import Agent
from dsh_bench.agents.command import CommandAgent, add_command_parts
from dsh_bench.documents.text import read_text
from dsh_bench.errors import refuse
from dsh_bench.files.contents import Contents
from dsh_bench.files.git import unignored_files
from dsh_bench.files.instructions import INSTRUCTION_FILES, SKILL_FOLDERS, is_instruction
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import WORKSPACE, Snapshot
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.dsh_home import patch_files
from dsh_bench.settings.project import Project
from dsh_bench.targets.parts import Parts
from dsh_bench.targets.programs import add_named_paths
from dsh_bench.targets.routes import Route
from dsh_bench.targets.secrets import target_redactor
from dsh_bench.targets.stage import Stage
from dsh_bench.targets.target import Target
from dsh_bench.targets.variables import expanded, variable_part

# Every other key of a target is a plain setting, so a new one is a part without being listed anywhere.
_TAKEN_APART = set("command dsh home system_prompt patches plugins env instructions readable writable".split())


def take_snapshot(
    project: Project, target: Target, contents: Contents, scratch: Scratch, *, for_history: bool = False
) -> Snapshot:
    """Record every setting and file that makes up the target's agent."""
    spec = target.spec
    env = {name: expanded(project, written) for name, written in spec.env.items()}
    patches = [*map(Path, spec.patches), *patch_files(spec.home, spec.profile)]
    redact = target_redactor(project, spec, env, map(read_text, patches))
    own = map(Path, (*spec.writable, *filter(None, [spec.home])))
    parts = Parts(project, target.name, contents, redact, own)
    for name, value in spec.model_dump(by_alias=True, exclude_defaults=True, exclude=_TAKEN_APART).items():
        parts.add_setting(name, value)
    for name, paths in (("readable", spec.readable), ("writable", spec.writable)):
        if paths:
            parts.add_setting(name, tuple(project.relative(Path(path)) for path in paths))
    for path in spec.readable:
        parts.add_path(Path(path))
    for name, written in spec.env.items():
        parts.add_redacted(variable_part(project, name, written, redact), written)
        add_named_paths(parts, env[name])
    add_instructions(parts, spec.instructions, for_history=for_history)
    if spec.command:
        add_command_parts(parts, spec.command)
        return parts.snapshot()
    from dsh_bench.agents.dsh.parts import add_dsh_parts  # It is slow to load, and a command does not need it.

    if target.script:
        parts.add_setting("script", target.script)
    elif target.route and target.route.source == "target" and not spec.api_key_env:
        parts.add_setting("keyless", True)
    add_dsh_parts(parts, spec, scratch, prefer_own=bool(spec.home or not target.script))
    return parts.snapshot()


def make_agent(
    stage: Stage, route: Route | None, scratch: Scratch, redact: Redactor, notify: Callable[[str], None]
) -> Agent:
    """Make the agent for a staged snapshot, checking it as far as is possible without a model call."""
    if not route:
        return CommandAgent(stage)
    from dsh_bench.agents.dsh.agent import DshAgent  # It loads the SDK, which a command does not need.

    return DshAgent(stage, route, scratch, redact, notify)


def add_instructions(parts: Parts, named: Sequence[str] | None, *, for_history: bool) -> None:
    """Add the named instructions.

    Without any, a suite from history gets those that DSH would read in the project today.
    """
    project = parts.project
    if named is not None:
        _add_named(parts, named)
    elif for_history:
        for path in _default_instructions(project.root):
            if not parts.left_out.is_inside_hidden(path.resolve()):
                parts.add_as(f"{WORKSPACE}/{project.relative(path)}", path)


def _add_named(parts: Parts, named: Sequence[str]) -> None:
    project = parts.project
    parts.add_setting("instructions", tuple(project.relative(Path(path)) for path in named))
    for path in map(Path, named):
        if project.root not in path.parents or parts.left_out.is_inside_hidden(path.resolve()):
            cause = _("instructions must be files of the project that an agent may see")
            raise refuse(path, cause, _("name a file or folder inside the project, such as AGENTS.md"))
        parts.add_as(f"{WORKSPACE}/{project.relative(path)}", path)


def _default_instructions(root: Path) -> list[Path]:
    nested = filter(is_instruction, unignored_files(root, *(f"*/{name}" for name in INSTRUCTION_FILES)))
    return [root / name for name in (*INSTRUCTION_FILES, *SKILL_FOLDERS, *sorted(nested)) if (root / name).exists()]
