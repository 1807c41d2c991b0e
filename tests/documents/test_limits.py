"""A document past a limit is refused."""

import pytest
from support import Refused

from dsh_bench import limits
from dsh_bench.documents.reading import read_document
from dsh_bench.errors import BenchError

MB = limits.MB


def aliases(width, depth):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(depth))


DOCUMENTS = {
    "alias bomb.yaml": (lambda: aliases(9, 30), "with aliases expanded"),
    "long aliases.yaml": (lambda: f"a: &a {'x' * MB}\nb: [{'*a,' * 1000}]", "with aliases expanded"),
    "alias chain.yaml": (lambda: aliases(1, 100), "levels deep"),
    "alias loop.yaml": (lambda: "&a [*a]", "not defined"),
    "deep.yaml": (lambda: "[" * 100_000, "levels deep|nesting depth"),
    "deep.json": (lambda: "[" * 100_000, "levels deep"),
    "nested.json": (lambda: "[" * 100 + "]" * 100, "levels deep"),
    "wide.json": (lambda: f"[{'0,' * limits.DOCUMENT_VALUES}0]", "values"),
    "digits.json": (lambda: "9" * 100_000, "too many digits"),
    "large.json": (lambda: " " * (limits.DOCUMENT_BYTES + 1), "larger than 16 MB"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_past_a_limit_is_refused(place, name):
    make, words = DOCUMENTS[name]
    with pytest.raises(BenchError, match=words):
        read_document(place.write(name, make()))


def test_countless_problems_are_not_all_reported(place):
    place.case(**{f"key{number}": 1 for number in range(50_000)})
    with pytest.raises(Refused) as caught:
        place.run("true")
    assert len(caught.value.problems) == limits.DOCUMENT_PROBLEMS
