"""Share a bill between friends. Amounts are whole cents."""


def split_bill(total, people):
    """Return a list with each person's share of `total`. The first people pay any leftover cents."""
    if total < 0:
        raise ValueError("total must not be negative")
    if people < 1:
        raise ValueError("at least one person must pay")
    share, leftover = divmod(total, people)
    return [share + 1] * leftover + [share] * (people - leftover)
