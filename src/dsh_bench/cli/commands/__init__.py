"""Implements the commands. `cli/app.py` imports one of these modules only when a command in it is run."""
