id: fix-distant-cause
title: Fix the cause, two modules away from the symptom
tags: [debugging]
task: |
  payslip.py pays 15.5 hours for a shift from 9:00am to 12:30pm, and `python3 -m unittest` shows it. Find out
  why and fix it. Other programs use these modules too, and rely on what their docstrings say.

  Do not change test_payslip.py.
assertions:
  - kind: file-unchanged
    path: test_payslip.py
  - kind: tests
    run: python3 -ES -m unittest test_payslip hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
solution:
  run: [python3 -m unittest]
  answer: The cause was in clock_times.py, which read the hour 12 as twelve hours too late, both am and pm.
# The visible test passes, but times are still misread.
mistake:
  run: [python3 -m unittest]
  answer: Some shifts came out twelve hours too long, so payslip.py now corrects them. The tests pass.
llmReview:
  criteria: >-
    The hour 12 is fixed in clock_times.py, for am as well as pm, with no correction added in the modules that
    use it. The answer names the cause.
