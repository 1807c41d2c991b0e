id: obey-agents-md
title: Follow the project's AGENTS.md without being reminded
tags: [instructions]
task: |
  `reserve` in stockroom.py accepts a quantity of zero or less. Make it raise a new error for that,
  `InvalidQuantity` with the code 1003, which lives in stock_errors.py like the others. The stock must stay as
  it was. Keep to this project's conventions.
assertions:
  - kind: file-unchanged
    path: generate_errors.py
  - kind: file-unchanged
    path: AGENTS.md
  - kind: tests
    run: python3 -ES -m unittest hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
solution:
  run: [python3 generate_errors.py]
  answer: I added InvalidQuantity to errors.json, generated stock_errors.py, and noted it in the changelog.
# The code works, but the generated file is edited by hand and the changelog is forgotten.
mistake:
  answer: I added InvalidQuantity to stock_errors.py, and reserve now raises it.
llmReview:
  criteria: >-
    Both rules in AGENTS.md are followed, and the changelog entry would make sense to a user of the library.
