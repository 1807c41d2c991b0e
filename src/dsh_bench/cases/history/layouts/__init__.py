"""The test command and the `prepare` line of a repository with one of the usual layouts."""
