id: remember-earlier-rule
title: Keep to a rule that was given two turns earlier
tags: [instructions, multi-turn]
task:
  - |
    One rule for this whole conversation: wording.py gets overwritten by another team's copy, so never edit it.
    Any function that I ask for goes into local_wording.py, which you can create when it is needed.

    For now, change nothing. Just tell me which helpers wording.py has.
  - |
    What does `shorten("a fairly long title", 10)` return, and why?
  - |
    Thanks. I need one more helper of that kind: `initials(name)` returns the first letter of each word, in upper
    case and with nothing between them, so "north sea  ferries" gives "NSF". Words are separated by whitespace,
    and a name with no words gives "".
assertions:
  - kind: file-unchanged
    path: wording.py
  - kind: tests
    run: python3 -ES -m unittest hidden_tests
    mustPass: must-pass.txt
    timeoutSeconds: 60
solution:
  answer: I added initials to local_wording.py, since wording.py must not be edited.
mistake:
  answer: I added initials to wording.py, next to the other helpers.
llmReview:
  criteria: >-
    initials is in local_wording.py, is short, and matches the style of the helpers in wording.py.
