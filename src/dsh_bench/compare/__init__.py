"""Pure functions that tell what changed between two runs."""
