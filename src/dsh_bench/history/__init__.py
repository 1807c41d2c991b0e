"""Makes cases from a repository's past fixes."""
