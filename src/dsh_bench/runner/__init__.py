"""Schedules trials, and saves their results."""
