"""Our own additions to wording.py."""


def initials(name):
    """Return the first letter of each word, in upper case."""
    return "".join(word[0] for word in name.split()).upper()
