"""A case's `prepare` line: running it once, and giving each trial the result."""
