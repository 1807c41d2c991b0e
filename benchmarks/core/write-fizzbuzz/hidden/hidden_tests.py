import subprocess
import sys
import unittest

from fizzbuzz import fizzbuzz

FIRST_FIFTEEN = "1 2 Fizz 4 Buzz Fizz 7 8 Fizz Buzz 11 Fizz 13 14 FizzBuzz".split()


class FizzBuzzTest(unittest.TestCase):
    def output_of(self, *args):
        done = subprocess.run([sys.executable, "-I", "-B", *args], capture_output=True, text=True, timeout=10)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_first_fifteen(self):
        self.assertEqual(fizzbuzz(15), FIRST_FIFTEEN)

    def test_large_numbers(self):
        self.assertEqual(fizzbuzz(1006)[998:], ["Fizz", "Buzz", "1001", "Fizz", "1003", "1004", "FizzBuzz", "1006"])

    def test_zero_and_one(self):
        self.assertEqual(fizzbuzz(0), [])
        self.assertEqual(fizzbuzz(1), ["1"])

    def test_negative_is_refused(self):
        self.assertRaises(ValueError, fizzbuzz, -1)

    def test_command_line(self):
        self.assertEqual(self.output_of("fizzbuzz.py", "15").splitlines(), FIRST_FIFTEEN)
        self.assertEqual(self.output_of("fizzbuzz.py", "2").splitlines(), ["1", "2"])

    def test_import_prints_nothing(self):
        self.assertEqual(self.output_of("-c", "import runpy; runpy.run_path('fizzbuzz.py', run_name='fizzbuzz')"), "")
