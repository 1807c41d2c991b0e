import unittest

from bills import split_bill


class SplitBillTest(unittest.TestCase):
    def test_leftover_cents_go_one_each_to_the_first_people(self):
        self.assertEqual(split_bill(1000, 3), [334, 333, 333])
        self.assertEqual(split_bill(1003, 5), [201, 201, 201, 200, 200])

    def test_fewer_cents_than_people(self):
        self.assertEqual(split_bill(2, 4), [1, 1, 0, 0])
        self.assertEqual(split_bill(0, 2), [0, 0])

    def test_shares_are_ints(self):
        self.assertEqual([type(share) for share in split_bill(101, 2)], [int, int])

    def test_negative_total_is_refused(self):
        self.assertRaises(ValueError, split_bill, -1, 2)

    def test_fewer_than_one_person_is_refused(self):
        self.assertRaises(ValueError, split_bill, 100, 0)
        self.assertRaises(ValueError, split_bill, 100, -2)
