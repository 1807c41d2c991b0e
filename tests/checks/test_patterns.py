"""Regular expressions in assertions."""

import threading

import pytest
from support import file_check

from dsh_bench.checks.patterns import matches
from dsh_bench.errors import Interrupted


def test_a_slow_pattern_is_cut_short(place, monkeypatch):
    monkeypatch.setattr("dsh_bench.limits.REGEX_SECONDS", 0.5)
    place.case(assertions=[file_check("matches", value="(a|aa)+$")], files={"fixture/out.txt": "a" * 5000 + "b"})
    assert "no match within" in place.trial("true").reason
    stop = threading.Event()
    stop.set()
    with pytest.raises(Interrupted):
        matches("(a|aa)+$", "a" * 5000 + "b", stop)


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("a$", "a\n", False),
        ("^b", "a\nb", False),
        ("(?m)^b$", "a\nb\n", True),
        ("a.b", "a\u2028b", False),
        (r"\d|\w", "٣中", False),
        (r"(?<x>a)\k<x>", "aa", True),
        ("a[^]b", "a\nb", True),
        ("[$.]", "$", True),
    ],
)
def test_patterns_follow_javascript(pattern, text, found):
    assert matches(pattern, text) == found
