"""The exact tests."""

from itertools import combinations

import pytest

from dsh_bench.compare.statistics import drop_p_value, sign_test_p_value


def test_the_exact_tests_agree_with_counting():
    passes = [True] * 6 + [False] * 5
    later = [sum(chosen) for chosen in combinations(passes, 5)]
    for k in range(6):
        assert drop_p_value(6 - k, 6, k, 5) == pytest.approx(sum(count <= k for count in later) / len(later))
    assert sign_test_p_value(8, 2) == pytest.approx(sum(abs(n.bit_count() - 5) >= 3 for n in range(1024)) / 1024)
