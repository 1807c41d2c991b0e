"""Flags, files and the environment, resolved into typed values."""
