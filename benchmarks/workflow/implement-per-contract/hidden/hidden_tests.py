import unittest

from cache import LRUCache


class ContractTest(unittest.TestCase):
    def setUp(self):
        self.cache = LRUCache(3)
        for key, value in [("a", 1), ("b", 2), ("c", 3)]:
            self.assertIsNone(self.cache.put(key, value), "put returns None while there is room")

    def test_capacity_below_one_is_refused(self):
        self.assertRaises(ValueError, LRUCache, 0)
        self.assertRaises(ValueError, LRUCache, -1)

    def test_put_returns_the_evicted_entry(self):
        self.assertEqual(self.cache.put("d", 4), ("a", 1))
        self.assertEqual(self.cache.keys(), ["b", "c", "d"])
        self.assertEqual(len(self.cache), 3)

    def test_get_counts_as_use(self):
        self.assertEqual(self.cache.get("a"), 1)
        self.assertEqual(self.cache.put("d", 4), ("b", 2))

    def test_replacing_counts_as_use_and_never_evicts(self):
        self.assertIsNone(self.cache.put("b", 20))
        self.assertEqual(self.cache.keys(), ["a", "c", "b"])
        self.assertEqual(self.cache.get("b"), 20)

    def test_in_does_not_count_as_use(self):
        self.assertIn("a", self.cache)
        self.assertNotIn("z", self.cache)
        self.assertEqual(self.cache.keys(), ["a", "b", "c"])

    def test_a_miss_stores_nothing(self):
        self.assertIsNone(self.cache.get("z"))
        self.assertEqual(self.cache.get("z", default=9), 9)
        self.assertEqual(self.cache.keys(), ["a", "b", "c"])

    def test_empty_values_are_values(self):
        for value in (None, 0, ""):
            self.cache.put("a", value)
            self.cache.get("b")
            self.assertIn("a", self.cache)
            self.assertEqual(self.cache.get("a", "missing"), value)
            self.assertEqual(self.cache.keys(), ["c", "b", "a"])

    def test_keys_is_a_new_list(self):
        self.cache.keys().clear()
        self.assertEqual(self.cache.keys(), ["a", "b", "c"])

    def test_caches_share_nothing(self):
        other = LRUCache(1)
        self.assertEqual(len(other), 0)
        other.put("z", 26)
        self.assertEqual(self.cache.put("d", 4), ("a", 1))
        self.assertEqual(self.cache.keys(), ["b", "c", "d"])
