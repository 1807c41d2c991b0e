"""The language of messages. Stored results and JSON are data, and stay in English."""

import gettext
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

LANGUAGES = ("en", "zh")
_ENGLISH = gettext.NullTranslations()
_in_english = ContextVar("in_english", default=False)


class _Chosen:
    language = "en"
    catalog = _ENGLISH
    fixed = False


def _(message: str, /, **values: object) -> str:
    """Translate a message, then fill its `{name}` fields. The values are never read as a template."""
    translated = message if _in_english.get() or not message else _Chosen.catalog.gettext(message)
    return translated.format(**values) if values else translated


def N_(message: str) -> str:
    """Mark a message that is stored in English and translated where it is shown."""
    return message


def language() -> str:
    return _Chosen.language


def locale_language() -> str:
    """From the variables that gettext reads, in its order."""
    name = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if name.lower().startswith("zh") else "en"


def set_language(name: str, *, fixed: bool = False) -> None:
    """A `fixed` choice, such as a flag's, outranks any later one."""
    if _Chosen.fixed and not fixed:
        return
    _Chosen.language, _Chosen.catalog, _Chosen.fixed = name, _ENGLISH, fixed
    if name != "en":
        import polib

        # Compiled as it is loaded, so that no binary file can go stale.
        source = polib.pofile(str(Path(__file__).parent / "locales" / f"{name}.po"))
        _Chosen.catalog = gettext.GNUTranslations(io.BytesIO(source.to_binary()))


@contextmanager
def in_english() -> Iterator[None]:
    """For a message that will be stored."""
    token = _in_english.set(True)
    try:
        yield
    finally:
        _in_english.reset(token)
