"""The `Case` model, one reader for each format, and finding suites."""
