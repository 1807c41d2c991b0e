"""When to try a failed request again."""

LONGEST_DELAY = 60


def delay(attempt):
    """Return the seconds to wait after an attempt. The first attempt is number 0."""
    return min(2**attempt, LONGEST_DELAY)


def should_retry(status):
    # TODO: honour Retry-After
    return status in (408, 429, 502, 503)
