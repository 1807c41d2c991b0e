"""Chooses the judge's model, reaches it, and asks it for opinions."""
