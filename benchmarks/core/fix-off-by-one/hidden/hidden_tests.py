import unittest

from stats import mean, moving_average


class MovingAverageTest(unittest.TestCase):
    def test_every_window_is_included(self):
        self.assertEqual(moving_average([3, -6, 9, 0, 12, 6], 3), [2, 1, 7, 6])

    def test_fractions_are_kept(self):
        self.assertEqual(mean([1, 2]), 1.5)
        self.assertEqual(moving_average([1, 2, 5], 2), [1.5, 3.5])

    def test_window_of_one(self):
        self.assertEqual(moving_average([5, 1, 4], 1), [5, 1, 4])

    def test_window_as_long_as_the_values(self):
        self.assertEqual(moving_average([1, 2, 6], 3), [3])

    def test_fewer_values_than_the_window(self):
        self.assertEqual(moving_average([1, 2], 3), [])
        self.assertEqual(moving_average([], 1), [])

    def test_window_below_one_is_still_refused(self):
        self.assertRaises(ValueError, moving_average, [1, 2], 0)
        self.assertRaises(ValueError, moving_average, [1, 2], -1)

    def test_input_is_left_alone(self):
        values = [3, 1, 2]
        moving_average(values, 2)
        self.assertEqual(values, [3, 1, 2])
