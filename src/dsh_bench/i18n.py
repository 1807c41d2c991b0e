"""Translates messages into the user's language. Stored results and JSON stay in English."""

import gettext
import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, TypeVar, cast

LANGUAGES = ("en", "zh")
FIELD = re.compile(r"\{(\w+)(?::[.\w]+)?\}")
_ENGLISH = gettext.NullTranslations()

AnyText = TypeVar("AnyText", bound=str)


class _Chosen:
    language = "en"
    catalog = _ENGLISH
    fixed = False


class Message(str):
    """Text that keeps its template and arguments, so that it can be worded again in another language."""

    template: str
    args: dict[str, str]

    def __str__(self) -> str:
        """Return the message itself, so that it stays one as an argument of another."""
        return self

    def worded(self) -> str:
        """Return the text in the user's language."""
        return fill(_Chosen.catalog.gettext(self.template), {name: worded(arg) for name, arg in self.args.items()})

    @classmethod
    def plain(cls, text: str) -> Self:
        """Make a message whose only piece is this text. A text that is a message is put into the user's language."""
        message = cls(worded(text))
        message.template, message.args = "{text}", {"text": text}
        return message

    def map_pieces(self, change: Callable[[str], str]) -> Self:
        """Apply `change` to each piece of outside text, and word the message again."""
        args = self._mapped_args(change)
        message = type(self)(fill(_Chosen.catalog.gettext(self.template), args))
        message.template, message.args = self.template, args
        return message

    def rewritten(self, change: Callable[[str], str]) -> Self:
        """Apply `change` to the whole text. No argument keeps what it takes out.

        Where the change spans several pieces, as a secret can, the message becomes plain text.
        """
        text = change(self[:])
        if text == self:
            return self
        by_pieces = self.map_pieces(change)
        return by_pieces if by_pieces == text else self.plain(text)

    def _mapped_args(self, change: Callable[[str], str]) -> dict[str, str]:
        return {
            name: arg.map_pieces(change) if isinstance(arg, Message) else change(arg) for name, arg in self.args.items()
        }


def _(template: str, /, **args: object) -> str:
    """Translate a message, then fill its `{name}` fields. The arguments are never read as a template."""
    translated = _Chosen.catalog.gettext(template) if template else template
    message = Message(translated.format(**args) if args else translated)
    message.template, message.args = template, {name: str(arg) for name, arg in args.items()}
    return message


def worded(text: str) -> str:
    """Return a message or a reason in the user's language, and any other text as it is."""
    return text.worded() if isinstance(text, Message) and text else text


def rewrite(text: AnyText, change: Callable[[str], str]) -> AnyText:
    """Apply `change`, such as a redaction, to any text. A message stays a message."""
    return text.rewritten(change) if isinstance(text, Message) else cast(AnyText, change(text))


def fill(template: str, args: Mapping[str, str]) -> str:
    """Fill a template's fields. It is not `str.format`, since a template can come from a file."""
    return FIELD.sub(lambda field: args.get(field[1], field[0]), template)


def N_(message: str) -> str:
    """Mark a message for translation, and leave it in English until it is passed to `_`."""
    return message


def language() -> str:
    return _Chosen.language


def locale_language() -> str:
    """Return the language named by the variables that gettext reads, in its order."""
    name = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if name.lower().startswith("zh") else "en"


def set_language(name: str, *, fixed: bool = False) -> None:
    """Choose the language. A `fixed` choice, such as a flag's, outranks any later one."""
    if _Chosen.fixed and not fixed:
        return
    _Chosen.language, _Chosen.catalog, _Chosen.fixed = name, _ENGLISH, fixed
    if name != "en":
        import polib  # Slow to load, and English needs no catalogue.

        # Compiled as it is loaded, so that no binary file can go stale.
        source = polib.pofile(str(Path(__file__).parent / "locales" / f"{name}.po"))
        _Chosen.catalog = gettext.GNUTranslations(io.BytesIO(source.to_binary()))
