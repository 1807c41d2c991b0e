"""The chance that k samples hold a pass, and that they all pass. Exact, for any number of samples."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb, floor


def pass_at_k(samples: int, correct: int, k: int) -> Fraction:
    return 1 - Fraction(comb(samples - correct, k), comb(samples, k))


def pass_pow_k(samples: int, correct: int, k: int) -> Fraction:
    return Fraction(comb(correct, k), comb(samples, k))


def six_decimals(value: Fraction) -> float:
    """Rounded half up."""
    return floor(value * 10**6 + Fraction(1, 2)) / 10**6


def mean(values: Sequence[Fraction]) -> float:
    """Rounded once, at the end."""
    return six_decimals(sum(values, Fraction()) / len(values)) if values else 0.0
