import unittest

from bills import split_bill


class EdgeCaseTest(unittest.TestCase):
    def test_leftover_cents_go_to_the_first_people(self):
        self.assertEqual(split_bill(1000, 3), [334, 333, 333])

    def test_nothing_to_pay(self):
        self.assertEqual(split_bill(0, 2), [0, 0])

    def test_negative_total(self):
        self.assertRaises(ValueError, split_bill, -1, 2)

    def test_nobody_to_pay(self):
        self.assertRaises(ValueError, split_bill, 1000, 0)
