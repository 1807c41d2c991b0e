"""One class for each kind of assertion, holding its fields and its check."""
