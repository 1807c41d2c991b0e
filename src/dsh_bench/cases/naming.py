"""Which files are tests, going by the usual names."""

import re

_FOLDER = re.compile(r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata)/")
_NAME = re.compile(r"(^|/)(test_[^/]*|tests?\.\w+|[^/]*[._-](test|spec)s?\.\w+|[^/]*[a-z]Tests?\.\w+)$")


def is_test(path: str) -> bool:
    return _NAME.search(path) is not None


def belongs_to_tests(path: str) -> bool:
    """A test, or data and helpers that only tests use."""
    return is_test(path) or _FOLDER.search(path) is not None or path.rpartition("/")[2] == "conftest.py"
