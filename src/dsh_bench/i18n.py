"""The language of messages. Stored results and JSON stay in English, and are worded again where they are shown."""

import gettext
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

LANGUAGES = ("en", "zh")
_ENGLISH = gettext.NullTranslations()
_in_english = ContextVar("in_english", default=False)
_FIELD = re.compile(r"\{(\w+)(?::[.\w]+)?\}")


class _Chosen:
    language = "en"
    catalog = _ENGLISH
    fixed = False


class Sentence(str):
    """English text that remembers its cause, which is a message, and the values in that message's fields."""

    cause: str
    values: dict[str, str]

    @staticmethod
    def of(cause: str, values: dict[str, str]) -> "Sentence":
        sentence = Sentence(_filled(cause, values))
        sentence.cause, sentence.values = cause, values
        return sentence

    @staticmethod
    def names_in(cause: str) -> list[str]:
        return _FIELD.findall(cause)

    def __str__(self) -> str:
        """So that it survives being an exception's message, or another sentence's value."""
        return self


def _filled(template: str, values: dict[str, str]) -> str:
    """Not `str.format`, since a cause can come from a file."""
    return _FIELD.sub(lambda field: values.get(field[1], field[0]), template) if values else template


def say(message: str, /, **values: object) -> Sentence:
    """A message that will be stored. Outside text, such as a path or output, must be a value."""
    return Sentence.of(message, {name: str(value) for name, value in values.items()})


def as_sentence(text: str) -> str:
    """A stored text, fit to be a value. One without values was stored without a cause."""
    return text if isinstance(text, Sentence) else Sentence.of(text, {})


def joined(separator: str, parts: Iterable[str]) -> str:
    """Sentences and plain texts as one, without the empty ones."""
    kept = [part for part in parts if part]
    if len(kept) == 1:
        return kept[0]
    if not any(isinstance(part, Sentence) for part in kept):
        return separator.join(kept)
    values = {str(place): part for place, part in enumerate(kept)}
    return Sentence.of(separator.join(f"{{{name}}}" for name in values), values)


def reworded(old: str, text: str) -> str:
    """`text`, which is `old` redacted or cut, with the cause of `old` as far as that still fits.

    Every value is taken from `text`, so none can hold what was removed from it.
    """
    if not isinstance(old, Sentence):
        return text
    if old == text:
        return old
    opening, *pieces = _FIELD.split(old.cause)
    if not (old.values and text.startswith(opening)):
        return text
    fields = list(zip(pieces[::2], pieces[1::2], strict=True))
    rest, values = text[len(opening) :], {}
    for place, (name, following) in enumerate(fields, 1):
        value = old.values.get(name, "")
        if place == len(fields):
            end = len(rest.removesuffix(following))
        else:
            end = len(value) if rest.startswith(value + following) else rest.find(following)
        if end < 0:  # Such as a sentence that has lost its output.
            return reworded(value, text) if place == 1 and not opening else text
        values[name], rest = reworded(value, rest[:end]), rest[end + len(following) :]
    new = Sentence.of(old.cause, values)
    return new if new == text else text


def worded(text: str) -> str:
    """A stored text in the user's language. One with an unknown cause, or none, is shown as it is."""
    if _Chosen.language == "en" or not text:
        return text
    if not isinstance(text, Sentence):
        return _Chosen.catalog.gettext(text)
    values = {name: worded(value) if isinstance(value, Sentence) else value for name, value in text.values.items()}
    return _filled(_Chosen.catalog.gettext(text.cause), values)


def retold(text: str) -> str:
    """A sentence that was made elsewhere, as `_` would give it here."""
    return text if _in_english.get() else worded(text)


def _(message: str, /, **values: object) -> str:
    """Translate a message, then fill its `{name}` fields. The values are never read as a template."""
    if _in_english.get():
        return reworded(say(message, **values), message.format(**values) if values else message)
    translated = _Chosen.catalog.gettext(message) if message else message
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
    """For a message that will be stored: `_` gives a `Sentence`."""
    token = _in_english.set(True)
    try:
        yield
    finally:
        _in_english.reset(token)
