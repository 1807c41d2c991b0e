"""Validates and runs users' regular expressions.

They follow JavaScript with no flags, as in the tools whose files we read.
"""

import contextlib
import threading
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from dsh_bench import limits
from dsh_bench.checks.base import Unmeasured
from dsh_bench.checks.javascript_regex import code_units, translate
from dsh_bench.documents.schema import NonEmptyText, invalid
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.sandbox.threads import unless_stopped

if TYPE_CHECKING:
    import regex

_QUICK_SECONDS = 0.1


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern, or raise `ValueError` with what is wrong in it."""
    import regex  # It is slow to load, and most suites have no pattern.

    try:
        return regex.compile(translate(pattern), regex.ASCII)
    except regex.error as error:
        raise ValueError(getattr(error, "msg", error)) from None


def _valid(pattern: str) -> str:
    try:
        _compiled(pattern)
    except (ValueError, RecursionError, OverflowError) as error:
        cause = _("not a valid regular expression: {problem}", problem=error)
        raise invalid(cause, _("put a backslash before a literal ( [ { or *")) from None
    return pattern


Pattern = Annotated[NonEmptyText, AfterValidator(_valid)]


def matches(pattern: str, text: str, stop: threading.Event | None = None) -> bool:
    """Tell whether the pattern is found in the text, or raise `Unmeasured` if the search takes too long.

    CRLF counts as LF, unless the pattern has a CR.
    """
    if "\r" not in pattern and r"\r" not in pattern:
        text = text.replace("\r\n", "\n")
    search = partial(_compiled(pattern).search, code_units(text), concurrent=True)
    with contextlib.suppress(TimeoutError):
        return search(timeout=_QUICK_SECONDS) is not None
    try:
        return unless_stopped(partial(search, timeout=limits.REGEX_SECONDS), stop or threading.Event()) is not None
    except TimeoutError:
        raise Unmeasured(Reason("regex-too-slow", pattern=pattern, seconds=f"{limits.REGEX_SECONDS:g}")) from None
