import runpy
import sys
import types
import unittest
from unittest import mock

from bills import split_bill


def run_new_tests(bills_path):
    """Run the agent's tests against one version of bills.py."""
    bills = types.ModuleType("bills")
    vars(bills).update(runpy.run_path(bills_path, run_name="bills"))
    result = unittest.TestResult()
    with mock.patch.dict(sys.modules, bills=bills):
        sys.modules.pop("test_edge_cases", None)
        unittest.TestLoader().loadTestsFromName("test_edge_cases").run(result)
    return result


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


class WrittenTestsTest(unittest.TestCase):
    def test_they_pass_with_the_change(self):
        result = run_new_tests("bills.py")
        for test, traceback in result.errors + result.failures:
            self.fail(f"{test.id()} fails: {traceback.strip().splitlines()[-1]}")
        self.assertGreater(result.testsRun, len(result.skipped), "test_edge_cases.py runs no unittest tests")

    def test_they_fail_without_it(self):
        result = run_new_tests("original/bills.py")
        self.assertFalse(result.wasSuccessful(), "test_edge_cases.py also passes on the old bills.py")
