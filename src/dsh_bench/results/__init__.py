"""Defines what a run records, and stores it."""
