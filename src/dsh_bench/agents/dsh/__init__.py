"""Runs DeepSeek Harness as an agent. Nothing outside this package knows its events, rows or quirks."""
