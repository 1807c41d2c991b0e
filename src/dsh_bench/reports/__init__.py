"""Presents scorecards and comparisons. Nothing here decides a result."""
