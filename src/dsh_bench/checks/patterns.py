"""Users' regular expressions. They follow JavaScript with no flags, as in the tools whose files we read."""

import contextlib
import re
import threading
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from dsh_bench import limits
from dsh_bench.checks.base import Failed
from dsh_bench.documents.schema import Needle, invalid
from dsh_bench.errors import Interrupted
from dsh_bench.i18n import _

if TYPE_CHECKING:
    import regex

_QUICK_SECONDS = 0.1
_SPACES = r"\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_TOKEN = re.compile(r"\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_DIFFERENT = {"[]": "(?!)", "[^]": r"[\s\S]", r"\s": f"[{_SPACES}]", r"\S": f"[^{_SPACES}]"}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    flags = match[1] if (match := re.match(r"\(\?([ims]+)\)", pattern)) else ""
    different = _DIFFERENT | ({} if "m" in flags else {"$": r"\Z"})
    different |= {} if "s" in flags else {".": r"[^\n\r\u2028\u2029]"}

    def translate(match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith(r"\k<"):
            return f"(?P={token[3:-1]})"
        if token.startswith("[") and token not in different:
            return re.sub(r"\\.", lambda escape: _SPACES if escape[0] == r"\s" else escape[0], token)
        return different.get(token, token)

    return regex.compile(_TOKEN.sub(translate, pattern), regex.ASCII)


def _valid(pattern: str) -> str:
    import regex

    try:
        _compiled(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        cause = _("not a valid regular expression: {problem}", problem=getattr(error, "msg", error))
        raise invalid(cause, _("put a backslash before a literal ( [ { or *")) from None
    return pattern


Pattern = Annotated[Needle, AfterValidator(_valid)]


def matches(pattern: str, text: str, stop: threading.Event | None = None) -> bool:
    """CRLF counts as LF, unless the pattern speaks of CR."""
    if "\r" not in pattern and r"\r" not in pattern:
        text = text.replace("\r\n", "\n")
    search = partial(_compiled(pattern).search, text, concurrent=True)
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
        raise Failed(f"/{pattern}/ found no match within {limits.REGEX_SECONDS:g} s")
    return found[0]
