"""A command target's line as words that work from any folder."""

import os
import shlex
import shutil
from pathlib import Path

from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.settings.project import Project, absolute


def command_words(project: Project, command: str) -> tuple[str, ...]:
    try:
        program, *arguments = [
            word.strip('"') if os.name == "nt" else word for word in shlex.split(command, posix=os.name != "nt")
        ]
    except ValueError:
        raise refuse(command, _("a quote is not closed"), _("correct the command")) from None
    bases = (Path.cwd(), project.root)
    choices = [str(absolute(program, base)) for base in bases] if os.path.dirname(program) else [program]
    if not (found := next(filter(None, map(shutil.which, choices)), None)):
        raise refuse(
            program, _("there is no such program, or it is not executable"), _("check its path and its run bit")
        )
    # In `python agent.py` the script is the program. Later arguments may well name files in the workspace.
    if os.path.basename(found).rstrip("0123456789.") in ("python", "node", "sh", "bash", "ruby", "perl", "bun"):
        script = next((index for index, word in enumerate(arguments) if not word.startswith("-")), None)
        for base in bases if script is not None else ():
            if os.path.isfile(path := absolute(arguments[script or 0], base)):
                arguments[script or 0] = str(path)
    return (os.path.abspath(found), *arguments)
