"""Views of scorecards and comparisons. They decide nothing."""
