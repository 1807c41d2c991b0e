"""A regression bench for coding agents on DeepSeek Harness."""

__version__ = "0.1.0"
