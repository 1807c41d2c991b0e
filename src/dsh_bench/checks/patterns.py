"""Users' regular expressions. They follow JavaScript with no flags, as in the tools whose files we read."""

import contextlib
import threading
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from dsh_bench import limits
from dsh_bench.checks.base import Unmeasured
from dsh_bench.checks.javascript_regex import code_units, translate
from dsh_bench.documents.schema import Needle, invalid
from dsh_bench.errors import Interrupted
from dsh_bench.i18n import _, say

if TYPE_CHECKING:
    import regex

_QUICK_SECONDS = 0.1


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(translate(pattern), regex.ASCII)


def _valid(pattern: str) -> str:
    import regex

    try:
        _compiled(pattern)
    except (ValueError, regex.error, RecursionError, OverflowError) as error:
        cause = _("not a valid regular expression: {problem}", problem=getattr(error, "msg", error))
        raise invalid(cause, _("put a backslash before a literal ( [ { or *")) from None
    return pattern


Pattern = Annotated[Needle, AfterValidator(_valid)]


def matches(pattern: str, text: str, stop: threading.Event | None = None) -> bool:
    """CRLF counts as LF, unless the pattern speaks of CR."""
    if "\r" not in pattern and r"\r" not in pattern:
        text = text.replace("\r\n", "\n")
    search = partial(_compiled(pattern).search, code_units(text), concurrent=True)
    with contextlib.suppress(TimeoutError):
        return search(timeout=_QUICK_SECONDS) is not None
    # A search cannot be interrupted, so a slow one gets a thread that Ctrl-C can leave behind.
    found: list[bool] = []

    def search_at_length() -> None:
        with contextlib.suppress(TimeoutError):
            found.append(search(timeout=limits.REGEX_SECONDS) is not None)

    thread = threading.Thread(target=search_at_length, name="regex", daemon=True)
    thread.start()
    while thread.is_alive():
        if stop and stop.is_set():
            raise Interrupted
        thread.join(_QUICK_SECONDS)
    if not found:
        raise Unmeasured(
            say(
                "the search for /{pattern}/ did not end within {seconds} s; simplify the pattern",
                pattern=pattern,
                seconds=f"{limits.REGEX_SECONDS:g}",
            )
        )
    return found[0]
