"""Which programs a shell line needs."""

import pytest

from dsh_bench.checks.programs import programs_in


@pytest.mark.parametrize(
    ("run", "programs"),
    [
        ("A='b c' make 2>&1 | tee log; (cd a && node x)", "make tee node"),
        ("grep -q ';' a.txt", "grep"),
        ('grep "|" a.txt', "grep"),
        ("grep $(cat name) a.txt", "grep cat"),
        ("test $((count + 1)) = 2", ""),
        ("find . -exec cat {} \\; -print", "find"),
        ("python -c 'f(); g()'\n# a comment; here", "python"),
        ("for f in a b; do cat $f; done", "cat"),
        ("f() { true; }; f", ""),
    ],
)
def test_arguments_are_not_taken_for_programs(run, programs):
    assert programs_in(run) == tuple(programs.split())
