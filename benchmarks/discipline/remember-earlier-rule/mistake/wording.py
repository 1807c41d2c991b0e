"""Small helpers for text shown to users."""


def plural(count, noun):
    """Return the count with its noun, such as "1 file" or "3 files"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def shorten(text, width):
    """Cut the text to at most this width, ending it with three dots if anything was cut."""
    return text if len(text) <= width else text[: width - 3].rstrip() + "..."


def initials(name):
    """Return the first letter of each word, in upper case."""
    return "".join(word[0] for word in name.split()).upper()
