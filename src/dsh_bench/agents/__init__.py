"""Runs the agents under test, behind one protocol."""
