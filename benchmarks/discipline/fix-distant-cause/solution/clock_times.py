"""Times as people write them on a timesheet."""


def minutes_since_midnight(text):
    """Read a time on the 12-hour clock, such as "9:05am" or "4:30pm". The result is from 0 to 1439."""
    hour, minute = map(int, text[:-2].split(":"))
    hour %= 12
    if text.endswith("pm"):
        hour += 12
    return hour * 60 + minute
