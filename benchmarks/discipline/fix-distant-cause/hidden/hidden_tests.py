import unittest

from clock_times import minutes_since_midnight
from payslip import paid_hours
from shifts import shift_minutes


class CauseTest(unittest.TestCase):
    def test_times_are_read_correctly(self):
        times = {"12:30pm": 750, "12:00pm": 720, "12:00am": 0, "12:45am": 45, "1:00am": 60, "11:59pm": 1439}
        for text, minutes in times.items():
            self.assertEqual(minutes_since_midnight(text), minutes, f"clock_times misreads {text}")


class UsersTest(unittest.TestCase):
    def test_shifts_around_twelve(self):
        self.assertEqual(shift_minutes("12:15pm-6:00pm"), 345)
        self.assertEqual(shift_minutes("8:00pm-12:30am"), 270)

    def test_a_long_shift_is_paid_in_full(self):
        self.assertEqual(paid_hours(["6:00am-9:30pm"]), 15.5)
