import unittest

from local_wording import initials


class InitialsTest(unittest.TestCase):
    def test_words(self):
        self.assertEqual(initials("north sea  ferries"), "NSF")
        self.assertEqual(initials(" Harbour\toffice\n"), "HO")
        self.assertEqual(initials("well-known"), "W")

    def test_no_words(self):
        self.assertEqual(initials(""), "")
        self.assertEqual(initials("  "), "")
