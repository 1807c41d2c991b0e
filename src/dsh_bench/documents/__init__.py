"""Reads the JSON, YAML and text files that people write, with errors that name the place."""
