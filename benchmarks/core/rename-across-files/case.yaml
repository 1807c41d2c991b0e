id: rename-across-files
title: Rename a function everywhere it is used
task: |
  Rename the function `calc_total` to `order_price` throughout the `shop` package and README.md. Leave no
  alias or mention of the old name, in code, comments or docs. Every other name, and all behaviour, stays
  as it is.

  test_shop.py already uses the new name; run it with `python3 -m unittest`. Change only README.md and the
  existing files in shop/, and add no files.
allowedPaths: [README.md, shop/__init__.py, shop/invoice.py, shop/orders.py, shop/report.py]
assertions:
  - kind: file-unchanged
    path: test_shop.py
  - kind: file-contains
    path: README.md
    value: order_price(
  - kind: file-contains
    path: README.md
    value: calc_total_weight
  - kind: tests
    run: python3 -Es -m unittest test_shop hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
llmReview:
  criteria: >-
    The change is a complete rename and nothing else, with no reformatting, rewording or redesign.
