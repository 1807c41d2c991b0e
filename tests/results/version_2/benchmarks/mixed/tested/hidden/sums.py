import unittest


class Sums(unittest.TestCase):
    def test_one(self):
        self.assertEqual(1 + 1, 3)

    @unittest.skip("later")
    def test_two(self):
        pass
