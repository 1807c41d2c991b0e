id: write-fizzbuzz
title: Write a small module and its command line from scratch
task: |
  Create fizzbuzz.py, using only the standard library.

  - `fizzbuzz(n)` returns a list of strings, one for each number from 1 to n: "Fizz" for multiples of 3,
    "Buzz" for multiples of 5, "FizzBuzz" for multiples of both, and otherwise the number itself.
  - `fizzbuzz(0)` is an empty list, and a negative n raises ValueError.
  - `python3 fizzbuzz.py N` prints those strings, one to a line, and nothing else.
  - Importing the module prints nothing.

  Run the tests with `python3 -m unittest`. Add only fizzbuzz.py, and change no other file.
allowedPaths: [fizzbuzz.py]
assertions:
  - kind: file-unchanged
    path: test_fizzbuzz.py
  - kind: tests
    run: python3 -Es -m unittest test_fizzbuzz hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
llmReview:
  criteria: >-
    The code is short and plain, and the command line reuses fizzbuzz() instead of repeating its rules.
