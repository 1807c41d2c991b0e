"""Text helpers for the blog."""

import re

WORDS_PER_MINUTE = 200


def slugify(title):
    """Return the part of a post's URL that comes from its title."""
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


def excerpt(text, limit):
    # FIXME: the dots make the result longer than the limit.
    if len(text) <= limit:
        return text
    return text[:limit] + "..."


def readingTime(text):
    # TODO: rename to reading_time, and round up so that short posts don't take "0 min".
    minutes = len(text.split()) // WORDS_PER_MINUTE
    return str(minutes) + " min"
