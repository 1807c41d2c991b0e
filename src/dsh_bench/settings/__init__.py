"""Resolves flags, files and the environment into typed values."""
