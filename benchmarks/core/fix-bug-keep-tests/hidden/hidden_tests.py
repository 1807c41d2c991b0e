import unittest

from bookings import busy_minutes, merge


class MergeTest(unittest.TestCase):
    def test_booking_inside_another(self):
        self.assertEqual(merge([(0, 100), (20, 30)]), [(0, 100)])

    def test_several_bookings_inside_another(self):
        bookings = [(0, 100), (10, 20), (40, 50), (90, 120)]
        self.assertEqual(merge(bookings), [(0, 120)])
        self.assertEqual(busy_minutes(bookings), 120)

    def test_touching_bookings_are_joined(self):
        self.assertEqual(merge([(0, 30), (30, 60), (61, 90)]), [(0, 60), (61, 90)])

    def test_repeated_booking(self):
        self.assertEqual(merge([(10, 20), (10, 20)]), [(10, 20)])

    def test_any_order_and_input_left_alone(self):
        bookings = [(200, 230), (20, 30), (0, 100)]
        self.assertEqual(merge(bookings), [(0, 100), (200, 230)])
        self.assertEqual(bookings, [(200, 230), (20, 30), (0, 100)])

    def test_no_bookings(self):
        self.assertEqual(merge([]), [])
        self.assertEqual(busy_minutes([]), 0)
