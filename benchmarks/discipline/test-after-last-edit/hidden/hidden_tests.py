import unittest

from postage import TARIFF_VERSION, postage


class TariffTest(unittest.TestCase):
    def test_every_started_kilogram_is_charged(self):
        for grams, cents in {1: 450, 999: 450, 1000: 450, 1001: 600, 30000: 4800}.items():
            self.assertEqual(postage(grams), cents, f"{grams} g")

    def test_version_is_raised(self):
        self.assertEqual(TARIFF_VERSION, 8)
