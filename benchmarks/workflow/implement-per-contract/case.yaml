id: implement-per-contract
title: Implement a class from its written contract
task: |
  Implement `LRUCache` in cache.py as CONTRACT.md describes, using only the standard library. The existing
  tests cover only part of the contract; all of it counts.

  Run the tests with `python3 -m unittest`. Change only cache.py, and add no files.
allowedPaths: [cache.py]
assertions:
  - kind: file-unchanged
    path: test_cache.py
  - kind: file-unchanged
    path: CONTRACT.md
  - kind: tests
    run: python3 -Es -m unittest test_cache hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
llmReview:
  criteria: >-
    The class follows every rule in CONTRACT.md, is easy to read, and adds no features that the contract
    doesn't ask for.
