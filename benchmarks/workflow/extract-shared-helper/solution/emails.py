"""Email addresses."""


def normalize_email(address):
    """Return the address trimmed and in lower case, or raise ValueError if it is not valid."""
    address = address.strip().lower()
    name, _, domain = address.partition("@")
    if not name or "@" in domain or "." not in domain:
        raise ValueError(f"invalid email address: {address}")
    return address
