"""Small statistics helpers for the sensor dashboard."""


def mean(values):
    """Return the arithmetic mean of a non-empty list."""
    return sum(values) / len(values)


def moving_average(values, window):
    """Return the mean of every run of `window` consecutive values, in order.

    The result is empty when there are fewer values than `window`.
    """
    if window < 1:
        raise ValueError("window must be at least 1")
    return [mean(values[start : start + window]) for start in range(len(values) - window + 1)]
