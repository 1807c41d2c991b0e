"""Defines cases and suites, and finds, reads and selects them."""
