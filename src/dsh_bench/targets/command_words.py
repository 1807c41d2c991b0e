"""Splits a command target's line into words that work from any folder."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.settings.project import Project, absolute
from dsh_bench.targets.programs import INTERPRETERS, tool_name


def command_words(project: Project, command: str) -> tuple[str, ...]:
    try:
        program, *arguments = [
            word.strip('"') if os.name == "nt" else word for word in shlex.split(command, posix=os.name != "nt")
        ]
    except ValueError:
        raise refuse(command, _("a quote is not closed"), _("correct the command")) from None
    bases = (Path.cwd(), project.root)
    found = find_program(program, bases)
    # In `python agent.py` the script is the program. Later arguments may well name files in the workspace.
    if (script := script_index(Path(found), arguments)) is not None:
        paths = (absolute(arguments[script], base) for base in bases)
        arguments[script] = str(next(filter(os.path.isfile, paths), arguments[script]))
    return (found, *arguments)


def find_program(program: str, bases: Sequence[Path]) -> str:
    """Return a program's absolute path, looking on `PATH` for a bare name, and else under each base."""
    choices = [str(absolute(program, base)) for base in bases] if os.path.dirname(program) else [program]
    if not (found := next(filter(None, map(shutil.which, choices)), None)):
        raise refuse(
            program, _("there is no such program, or it is not executable"), _("check its path and its run bit")
        )
    return os.path.abspath(found)


def script_index(program: Path, arguments: Sequence[str]) -> int | None:
    """Find the argument that an interpreter takes for its script."""
    if tool_name(program) not in INTERPRETERS:
        return None
    return next((index for index, word in enumerate(arguments) if not word.startswith("-")), None)
