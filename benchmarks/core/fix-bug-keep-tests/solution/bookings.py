"""Work out when a meeting room is in use. A booking is a (start, end) tuple, in minutes since midnight."""


def merge(bookings):
    """Return the busy periods as a sorted list of tuples, joining bookings that overlap or touch.

    The bookings may come in any order, and the list passed in is not changed.
    """
    periods = []
    for start, end in sorted(bookings):
        if periods and start <= periods[-1][1]:
            periods[-1] = (periods[-1][0], max(periods[-1][1], end))
        else:
            periods.append((start, end))
    return periods


def busy_minutes(bookings):
    """Return how long the room is in use, counting overlaps once."""
    return sum(end - start for start, end in merge(bookings))
