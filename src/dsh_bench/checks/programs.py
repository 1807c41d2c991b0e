"""Telling a program that the machine lacks from a script that the agent deleted. Both exit with 127."""

import re
import shutil
from collections.abc import Iterable
from functools import lru_cache

from dsh_bench.files.tree import Tree

_SHELL_WORDS = frozenset(
    """
    . : [ [[ alias break case cd command continue done echo esac eval exit export false fi for getopts hash kill local
    printf pwd read readonly return set shift source test trap true type ulimit umask unalias unset wait }
    """.split()
)
_BEFORE_A_COMMAND = frozenset(["!", "{", "do", "elif", "else", "env", "exec", "if", "then", "until", "while"])
_NOT_FOUND = re.compile(r"[ '‘\"]([\w.+-]+)['’\"]?(?:: (?:command )?not found|: No such file or directory)$", re.M)
_QUOTED = re.compile(
    r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\{[^}]*\}|\$?\(\(.*?\)\)|\[\[ .*? \]\]|=\([^)]*\)""", re.S
)
_WORD = re.compile(r"[<>]+[&|]?|[();|&\n]|[^\s<>();|&]+")
_SCRIPT_BYTES = 262_144


@lru_cache(maxsize=1024)
def programs_in(run: str) -> tuple[str, ...]:
    """The programs that a shell line takes from PATH, as far as its text shows."""
    # What is quoted is no operator and no name. A wrong guess here would turn a sound case into an error.
    bare = _QUOTED.sub(lambda match: "=?" if match[0][0] == "=" else "?", run.replace("\\\n", " "))
    if "PATH=" in run or any(sign in bare for sign in ("<<", "()", "'", '"')):
        return ()
    found, at_start = [], True
    for word in _WORD.findall(bare):
        if (
            at_start and word in (".", "source", "case", "command", "type", "which", "hash", "eval")
        ) or word.startswith("#"):
            break  # What follows may have another PATH, or be conditional, or not be a command.
        if word in "();|&\n":
            at_start = word != ")"
        elif at_start and word not in _BEFORE_A_COMMAND and not re.match(r"\w+=", word):
            at_start = False
            if word not in _SHELL_WORDS and re.fullmatch(r"[A-Za-z_][\w.+-]*", word):
                found.append(word)
    return tuple(found)


@lru_cache(maxsize=1024)
def _is_installed(program: str, path: str) -> bool:
    return shutil.which(program, path=path) is not None


def missing_programs(run: str, path: str) -> list[str]:
    """Known before anything runs. A line with `||` may expect a program to be missing."""
    return [] if "||" in run else [name for name in programs_in(run) if not _is_installed(name, path)]


def program_reported_missing(run: str, stderr: str, path: str, trees: Iterable[Tree | None]) -> str | None:
    """A program that the shell could not find, that the machine lacks, and that the case itself asks for."""
    reported = [name for name in _NOT_FOUND.findall(stderr[-8192:]) if not _is_installed(name, path)]
    if not reported:
        return None
    asked_for = set(programs_in(run))
    for tree in filter(None, trees):
        files = {member.path for member in tree.files}
        for script in files.intersection(word.removeprefix("./") for word in re.findall(r"[\w./+-]+", run)):
            with open(tree.root / script, errors="replace") as file:
                text = file.read(_SCRIPT_BYTES)
            asked_for.update(re.findall(r"\A#!\S*env +([\w.+-]+)", text))
            if script.endswith(".sh") or re.match(r"#!.*sh\b", text):
                asked_for.update(name for line in text.splitlines() for name in programs_in(line))
    return next((name for name in reported if name in asked_for), None)
