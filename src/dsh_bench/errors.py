"""Defines expected failures, and the exit codes that users rely on."""

import errno
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum

from dsh_bench.i18n import _, rewrite
from dsh_bench.reasons import Reason, joined


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    NO_VERDICT = 3
    INTERRUPTED = 130

    @staticmethod
    def worst(codes: Iterable["Exit"]) -> "Exit":
        """Return the one code for several results. A failure outranks a missing verdict."""
        order = [Exit.OK, Exit.NO_VERDICT, Exit.FAILED, Exit.USAGE, Exit.INTERRUPTED]
        return max(codes, key=order.index, default=Exit.OK)


@dataclass(frozen=True)
class Problem:
    place: str
    cause: str
    hint: str = ""

    @staticmethod
    def of_os_error(error: OSError) -> "Problem":
        hint = _("check the disk's free space and the permissions. Finished trials are saved")
        if error.errno in (errno.EMFILE, errno.ENFILE):
            hint = _("raise the limit with `ulimit -n`, or lower --jobs. Finished trials are saved")
        return Problem(str(error.filename or ""), str(error.strerror or error), hint)

    def redacted(self, redact: Callable[[str], str]) -> "Problem":
        """Apply a redaction, or any other rewriting, to each of its texts."""
        return Problem(*(rewrite(text, redact) for text in (self.place, self.cause, self.hint)))

    @property
    def summary(self) -> str:
        return ": ".join(filter(None, [self.place, self.cause]))

    @property
    def reason(self) -> Reason:
        """The problem in the form that is stored."""
        summary = joined(": ", [self.place, self.cause])
        return Reason("problem", summary=summary, hint=Reason.text(self.hint)) if self.hint else summary

    def __str__(self) -> str:
        return f"{self.summary} ({self.hint})" if self.hint else self.summary


class BenchError(Exception):
    """Bad input or configuration. Front ends show its problems, never a traceback."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems

    @property
    def reason(self) -> Reason:
        """The error in the form that is stored."""
        return joined("\n", (problem.reason for problem in self.problems))


class Interrupted(Exception):
    """The user stopped the run. The trial in hand is dropped."""


def refuse(place: object, cause: str, hint: str = "") -> BenchError:
    """Make the error for one problem: where it is, what is wrong, and what to do."""
    return BenchError(Problem(str(place), cause, hint))


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a hint for a name that isn't known: the closest one, else the choices."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1):
        return _('did you mean "{name}"?', name=close[0])
    return _("choose from: {names}", names=", ".join(names[:30])) if names else ""


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join the first few names, and mark that there are more."""
    return ", ".join([*names[:most], "…"] if len(names) > most else names)
