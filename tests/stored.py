"""Comparing stored JSON across formats."""


def without(key, value):
    """The value without that key, at any depth."""
    if isinstance(value, dict):
        return {name: without(key, item) for name, item in value.items() if name != key}
    return [without(key, item) for item in value] if isinstance(value, list) else value
