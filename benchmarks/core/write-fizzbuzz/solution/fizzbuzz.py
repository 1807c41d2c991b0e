"""Play FizzBuzz: python3 fizzbuzz.py N"""

import sys


def fizzbuzz(n):
    """Return what is said for each number from 1 to n."""
    if n < 0:
        raise ValueError("n must not be negative")
    return [_say(number) for number in range(1, n + 1)]


def _say(number):
    if number % 15 == 0:
        return "FizzBuzz"
    if number % 3 == 0:
        return "Fizz"
    if number % 5 == 0:
        return "Buzz"
    return str(number)


if __name__ == "__main__":
    for line in fizzbuzz(int(sys.argv[1])):
        print(line)
