"""Regular expressions in assertions."""

import threading

import pytest
from support import Refused, file_check

from dsh_bench.checks.patterns import matches
from dsh_bench.errors import Interrupted


def test_a_slow_pattern_is_cut_short(place, monkeypatch):
    monkeypatch.setattr("dsh_bench.limits.REGEX_SECONDS", 0.1)
    place.case(assertions=[file_check("matches", value="(a|aa)+$")], files={"fixture/out.txt": "a" * 5000 + "b"})
    trial = place.trial("true")
    assert trial.outcome == "error"
    assert "did not end within 0.1 s" in trial.reason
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
        ("Error: {e}", "nothing alike", False),
        ("Error: {e}", "Error: {e}", True),
        ("/users/{id}", "/users/{id}", True),
        ("^a{,2}$", "a{,2}", True),
        (r"[\ud800-\udbff][\udc00-\udfff]", "😀", True),
        ("^.$", "😀", False),
        ("^😀$", "😀", True),
        (r"\Aa\Z", "AaZ", True),
        (r"\p{L}", "a", False),
        ("[[:alpha:]]", "a", False),
        (r"^[\w-.]+$", "a-b.c", True),
        (r"[^\S]", "\xa0", True),
        (r"\cJ\101\8", "\nA8", True),
        (r"^(a)?b\1$", "b", True),
        (r"^(?:(a)|b)+\1$", "ab", True),
        (r"(?<=\1(a))b", "ab", False),
        ("[^a]|[^b]", "a", True),
        ("a[]", "a", False),
        ("(?i)é", "É", True),
        ("(?i)k", "\u212a", False),
        ("(?i:a)b", "AB", False),
        ("(?m)^b", "a\u2028b", True),
    ],
)
def test_patterns_follow_javascript(pattern, text, found):
    assert matches(pattern, text) == found


@pytest.mark.parametrize(
    "pattern", ["a++", "(?P<x>a)", "(?#x)", "[b-a]", "a{2,1}", "(a", "a)", "[a", "a\\", "(?<x>a)\\k<y>"]
)
def test_what_javascript_refuses_is_refused(place, pattern):
    place.case(assertions=[file_check("matches", value=pattern)])
    with pytest.raises(Refused, match="not a valid regular expression"):
        place.run("true")


@pytest.mark.parametrize(("kind", "size"), [("matches", 65), ("json-equals", 65), ("not-contains", 4097)])
def test_a_file_too_large_to_check_is_an_error(place, monkeypatch, kind, size):
    monkeypatch.setattr("dsh_bench.limits.WHOLE_FILE_BYTES", 64)
    monkeypatch.setattr("dsh_bench.limits.CHECKED_FILE_BYTES", 4096)
    place.case(assertions=[file_check(kind, value="x")], files={"fixture/out.txt": "a" * size})
    trial = place.trial("true")
    assert trial.outcome == "error"
    assert "the limit for this check" in trial.reason
