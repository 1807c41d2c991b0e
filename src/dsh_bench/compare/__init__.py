"""Tells what changed between two runs, with pure functions."""
