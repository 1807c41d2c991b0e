"""The weekly payslip."""

from shifts import shift_minutes


def paid_hours(shifts):
    """Return the hours worked in all the shifts."""
    return sum(shift_minutes(shift) % (12 * 60) for shift in shifts) / 60
