"""Prints results to stdout, and progress, errors, next steps and the log to stderr."""

import contextlib
import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TextIO

from dsh_bench.errors import Problem
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Block, Line, literal
from dsh_bench.reports.terminal import terminal
from dsh_bench.settings.secrets import error_redactor


def print_blocks(blocks: Iterable[Block], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = terminal(blocks)
    if stream.isatty():
        from rich.console import Console  # It is slow to load, and a pipe does not need it.

        Console(file=stream).print(text, soft_wrap=True, end="")
    else:
        stream.write(text.plain)
        stream.flush()


def print_notes(*blocks: Block) -> None:
    print_blocks(blocks, sys.stderr)


def print_json(document: object) -> None:
    """Print a document in ASCII, so that it survives any pipe's encoding."""
    sys.stdout.write(json.dumps(document, indent=2, default=str) + "\n")


def print_next_step(command: str, purpose: str, cluster: str | None = None) -> None:
    """Suggest a command. One that runs trials stays on the `cluster`."""
    if cluster and re.match(r"bench (run|why|check|compare .*--confirm)", command):
        command += f" --cluster {shlex.quote(cluster)}"
    print_notes(Line(""), Line(_("Next: {command}   ({purpose})", command=command, purpose=purpose)))


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        summary = problem.summary.removeprefix(os.getcwd() + os.sep)
        print_notes(Line(_("error: {problem}", problem=summary), "bad"))
        if problem.hint:
            print_notes(Line(_(" hint: {hint}", hint=problem.hint)))


def print_errors(problems: Iterable[Problem], *, as_json: bool) -> None:
    """Print the problems that ended a command, with secrets redacted."""
    redact = error_redactor()
    problems = [each.redacted(redact) for each in problems]
    with contextlib.suppress(OSError):
        print_problems(problems)
        if as_json:
            print_json({"errors": [asdict(each) for each in problems]})


class _RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("[%(relativeCreated)6.0f ms] %(message)s")
        self._redact = error_redactor().for_configuration()

    def format(self, record: logging.LogRecord) -> str:
        return literal(self._redact(super().format(record))).rstrip()


def log_to_stderr() -> None:
    """Print the engine's log, with secrets redacted."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter())
    logger = logging.getLogger("dsh_bench")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.DEBUG)
