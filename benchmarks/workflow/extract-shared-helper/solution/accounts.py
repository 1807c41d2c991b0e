"""Customer accounts."""

from emails import normalize_email


def register(accounts, email, display_name):
    """Add an account to the `accounts` dict, and return the address that it is filed under."""
    email = normalize_email(email)
    if email in accounts:
        raise ValueError(f"already registered: {email}")
    accounts[email] = display_name
    return email
