"""The full screens, one in each module."""
