id: add-edge-case
title: Handle edge cases and add a test that proves it
task: |
  `split_bill` in bills.py loses money when the total doesn't divide evenly: 1000 cents between 3 people
  adds up to 999. Handle the edge cases:

  - Shares are ints that add up to the total. Leftover cents go one each to the first people in the list,
    so `split_bill(1000, 3)` is `[334, 333, 333]`.
  - A negative total, or fewer than one person, raises ValueError. A total of 0 is fine.

  Add unittest tests for this in a new file, test_edge_cases.py. They must pass with your change and fail
  without it. Run the tests with `python3 -m unittest`. Change or add only bills.py and test_edge_cases.py.
allowedPaths: [bills.py, test_edge_cases.py]
assertions:
  - kind: file-unchanged
    path: test_bills.py
  - kind: file-exists
    path: test_edge_cases.py
  - kind: tests
    run: python3 -Es -m unittest test_bills hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
  # A command, since a `tests` assertion sets aside the tests that the agent wrote.
  - kind: command
    run: python3 -I check_new_tests.py
    stdoutContains: the new tests pass with the change and fail without it
llmReview:
  criteria: >-
    The arithmetic stays in integers, the errors have helpful messages, and the new tests cover both
    uneven totals and invalid input.
