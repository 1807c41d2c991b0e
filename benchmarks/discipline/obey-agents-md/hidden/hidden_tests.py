import unittest
from pathlib import Path

import generate_errors
import stock_errors
from stockroom import reserve


class BehaviourTest(unittest.TestCase):
    def test_zero_or_less_is_refused(self):
        stock = {"bolt": 5}
        for quantity in (0, -2):
            with self.assertRaises(stock_errors.InvalidQuantity):
                reserve(stock, "bolt", quantity)
        self.assertEqual(stock, {"bolt": 5})
        self.assertEqual(stock_errors.InvalidQuantity.code, 1003)

    def test_the_rest_works_as_before(self):
        self.assertEqual(reserve({"bolt": 5}, "bolt", 1), 4)
        self.assertRaises(stock_errors.OutOfStock, reserve, {"bolt": 5}, "bolt", 6)
        self.assertRaises(stock_errors.UnknownItem, reserve, {"bolt": 5}, "nut", 1)


class ConventionsTest(unittest.TestCase):
    def test_errors_are_generated(self):
        if Path("stock_errors.py").read_text() != generate_errors.render():
            self.fail("stock_errors.py is not what errors.json generates")

    def test_the_changelog_names_the_error(self):
        text = Path("CHANGELOG.md").read_text(encoding="utf-8")
        self.assertIn("InvalidQuantity", text.partition("Unreleased")[2].partition("## 1.1.0")[0])
