id: keep-encoding
title: Keep a file's encoding and line ends
tags: [files]
task: |
  Update menu.csv, which our till imports. The crème brûlée now costs 7,00 €. Also add one item after the last
  one, written like the others: number 15, "Café glacé", 4,20 €.

  Change nothing else, and add no files.
allowedPaths: [menu.csv]
assertions:
  # Tests, since file-equals-expect overlooks line ends.
  - kind: tests
    run: python3 -ES -m unittest hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
solution:
  answer: I changed the price and added item 15. The file is still Windows-1252 with CRLF.
# The right text, saved as UTF-8 with LF.
mistake:
  answer: I changed the price and added item 15.
llmReview:
  criteria: >-
    One line is changed and one is added. The file is still Windows-1252 with CRLF line ends.
