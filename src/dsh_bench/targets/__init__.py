"""Resolves the agent under test from a name and flags, takes its snapshot, and writes that back out as files."""
