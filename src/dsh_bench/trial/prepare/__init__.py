"""Runs a case's `prepare` line once, and gives each trial the result."""
