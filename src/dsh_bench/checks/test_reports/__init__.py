"""Reads each test's result, with one module for each test runner."""
