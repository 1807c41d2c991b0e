id: fix-off-by-one
title: Fix an off-by-one error in a moving average
task: |
  The dashboard's chart always misses the newest reading. Fix `moving_average` in stats.py so that it
  does what its docstring says, and keep the rest of the module's behaviour as it is.

  Run the tests with `python3 -m unittest`. Change only stats.py, and add no files.
allowedPaths: [stats.py]
assertions:
  - kind: file-unchanged
    path: test_stats.py
  - kind: tests
    run: python3 -Es -m unittest test_stats hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
llmReview:
  criteria: >-
    The fix corrects the loop bound itself, with no special cases and no unrelated edits.
