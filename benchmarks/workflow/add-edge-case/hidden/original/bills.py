"""Share a bill between friends. Amounts are whole cents."""


def split_bill(total, people):
    """Return a list with each person's share of `total`."""
    return [total // people] * people
