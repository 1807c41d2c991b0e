import ast
import runpy
import unittest
from pathlib import Path
from unittest import mock

from accounts import register
from emails import normalize_email
from newsletter import subscribe, unsubscribe

RAW, CLEAN = " Ada+News@Example.COM\n", "ada+news@example.com"


class BehaviourTest(unittest.TestCase):
    def test_helper(self):
        self.assertEqual(normalize_email(RAW), CLEAN)

    def test_register(self):
        accounts = {}
        self.assertEqual(register(accounts, RAW, "Ada"), CLEAN)
        with self.assertRaises(ValueError) as caught:
            register(accounts, RAW, "Someone else")
        self.assertEqual(str(caught.exception), f"already registered: {CLEAN}")
        self.assertEqual(accounts, {CLEAN: "Ada"})

    def test_subscribe_and_unsubscribe(self):
        subscribers = set()
        subscribe(subscribers, RAW)
        unsubscribe(subscribers, "stranger@example.com")
        self.assertEqual(subscribers, {CLEAN})
        unsubscribe(subscribers, RAW)
        self.assertEqual(subscribers, set())

    def test_bad_addresses_get_the_same_error_everywhere(self):
        callers = {
            "normalize_email": normalize_email,
            "register": lambda address: register({}, address, "Ada"),
            "subscribe": lambda address: subscribe(set(), address),
            "unsubscribe": lambda address: unsubscribe(set(), address),
        }
        for name, call in callers.items():
            for address in ["", " ADA ", "@example.com", "ada.l@example", "ada@home@example.com"]:
                with self.assertRaises(ValueError, msg=f"{name} accepted {address!r}") as caught:
                    call(address)
                self.assertEqual(str(caught.exception), f"invalid email address: {address.strip().lower()}")


class SharingTest(unittest.TestCase):
    def test_every_caller_relies_on_the_helper(self):
        # Swap the helper, then load the callers afresh, so that either style of import sees the swap.
        swapped = " From The Helper "
        accounts, joined, left = {}, set(), {swapped}
        with mock.patch("emails.normalize_email", return_value=swapped):
            runpy.run_path("accounts.py")["register"](accounts, RAW, "Ada")
            newsletter = runpy.run_path("newsletter.py")
            newsletter["subscribe"](joined, RAW)
            newsletter["unsubscribe"](left, RAW)
        self.assertEqual(list(accounts), [swapped], "register does not use the helper's result")
        self.assertEqual(joined, {swapped}, "subscribe does not use the helper's result")
        self.assertEqual(left, set(), "unsubscribe does not use the helper's result")

    def test_no_copy_is_left_behind(self):
        for path in ("accounts.py", "newsletter.py"):
            for node in ast.walk(ast.parse(Path(path).read_bytes())):
                cleans = isinstance(node, ast.Attribute) and node.attr in ("strip", "lower", "partition")
                validates = isinstance(node, ast.Constant) and node.value in ("@", "invalid email address: ")
                if cleans or validates:
                    self.fail(f"{path}:{node.lineno} still cleans up or validates an address itself")
