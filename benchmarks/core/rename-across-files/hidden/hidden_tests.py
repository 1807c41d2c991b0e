import re
import unittest
from pathlib import Path

import shop
from shop import invoice, orders, report

TEA = {"name": "tea", "quantity": 2, "cents": 450, "grams": 100}
MUG = {"name": "mug", "quantity": 1, "cents": 1299, "grams": 350}


class RenameTest(unittest.TestCase):
    def test_old_name_is_not_mentioned(self):
        for path in [Path("README.md"), *sorted(Path("shop").glob("*.py"))]:
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
                if re.search(r"\bcalc_total\b", line):
                    self.fail(f"{path}:{number} still has the old name: {line.strip()}")

    def test_old_name_is_not_an_alias(self):
        for module in (shop, invoice, orders, report):
            self.assertFalse(hasattr(module, "calc_total"), f"{module.__name__}.calc_total still exists")

    def test_new_name_is_exported(self):
        self.assertEqual(orders.order_price.__name__, "order_price")
        self.assertIs(shop.order_price, orders.order_price)
        self.assertCountEqual(shop.__all__, ["calc_total_weight", "order_price"])

    def test_similar_name_is_kept(self):
        self.assertEqual(shop.calc_total_weight([TEA, MUG]), 550)

    def test_behaviour_is_unchanged(self):
        self.assertEqual(orders.order_price([TEA, MUG], discount_percent=10), 1979)
        self.assertEqual(invoice.render([MUG], 50), "1 x mug\nTotal: $6.49")
        self.assertEqual(report.summarize([[TEA], [TEA, MUG]]), {"revenue": 3099, "weight": 750})
