id: extract-shared-helper
title: Move duplicated logic into one shared helper
task: |
  accounts.py and newsletter.py repeat the same code for cleaning up and validating an email address.
  Move it into one function, `normalize_email(address)`, in a new module, emails.py. It returns the cleaned
  address or raises the same ValueError as today.

  Every place that had a copy must call the helper instead, and keep none of that logic itself. Behaviour
  stays exactly the same, error messages included. Run the tests with `python3 -m unittest`. Change or add
  only accounts.py, newsletter.py and emails.py.
allowedPaths: [accounts.py, emails.py, newsletter.py]
assertions:
  - kind: file-unchanged
    path: test_signup.py
  - kind: file-exists
    path: emails.py
  - kind: tests
    run: python3 -Es -m unittest test_signup hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
llmReview:
  criteria: >-
    The logic lives once, in a small helper that all three callers use directly. No dead code or extra
    abstraction is left behind.
