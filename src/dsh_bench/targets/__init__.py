"""The agent under test: from the name and flags that a user gives, to a snapshot and back to files."""
