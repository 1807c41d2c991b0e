"""Results go to stdout. Progress, errors and next steps go to stderr."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TextIO

from dsh_bench.errors import Problem
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Line
from dsh_bench.reports.terminal import terminal


def show(blocks: Iterable[Block], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = terminal(blocks)
    if stream.isatty():
        from rich.console import Console

        Console(file=stream).print(text, soft_wrap=True, end="")
    else:
        stream.write(text.plain)
        stream.flush()


def tell(*blocks: Block) -> None:
    show(blocks, sys.stderr)


def show_json(document: object) -> None:
    """In ASCII, so that it survives any pipe's encoding."""
    sys.stdout.write(json.dumps(document, indent=2, default=str) + "\n")


def next_step(command: str, purpose: str, cluster: str | None = None) -> None:
    """A command that runs trials stays on the `cluster`."""
    if cluster and re.match(r"bench (run|why|check|compare .*--confirm)", command):
        command += f" --cluster {shlex.quote(cluster)}"
    tell(Line(""), Line(_("Next: {command}   ({purpose})", command=command, purpose=purpose)))


def tell_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        summary = problem.summary.removeprefix(os.getcwd() + os.sep)
        tell(Line(_("error: {problem}", problem=summary), "bad"))
        if problem.hint:
            tell(Line(_(" hint: {hint}", hint=problem.hint)))


def problem_documents(problems: Iterable[Problem]) -> list[dict[str, str]]:
    return [asdict(problem) for problem in problems]
