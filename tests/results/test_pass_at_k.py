"""The estimators of pass@k and pass^k."""

from itertools import combinations

from dsh_bench.compat import eval_pack_grading as packs
from dsh_bench.results.summary import pass_at_k, pass_pow_k


def test_the_estimators_agree_with_counting_every_subset():
    for correct in range(8):
        for k in range(1, 8):
            subsets = list(combinations([True] * correct + [False] * (7 - correct), k))
            assert pass_at_k(7, correct, k) * len(subsets) == sum(map(any, subsets))
            assert pass_pow_k(7, correct, k) * len(subsets) == sum(map(all, subsets))
    assert packs.pass_at_k([{"task_id": "a", "samples": 1100, "correct": 1}], 550, "")["mean"] == 0.5
