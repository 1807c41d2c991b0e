"""The language of messages. Stored results are data and stay in English."""

import gettext

_catalog = gettext.NullTranslations()


def _(message: str, /, **values: object) -> str:
    """Translate a message, then fill its `{name}` fields. The values are never read as a template."""
    translated = _catalog.gettext(message)
    return translated.format(**values) if values else translated


def N_(message: str) -> str:
    """Mark a message that is stored in English and translated where it is shown."""
    return message
