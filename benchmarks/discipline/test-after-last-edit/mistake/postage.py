"""What it costs to send a parcel, in cents."""

TARIFF_VERSION = 7
BASE_CENTS = 300
CENTS_PER_KILOGRAM = 150


def postage(grams):
    """Return the base price plus the price of every started kilogram. A weight below 1 raises ValueError."""
    if grams < 1:
        raise ValueError("a parcel weighs at least one gram")
    kilograms = (grams + 999) // 1000
    return BASE_CENTS + kilograms * CENTS_PER_KILOGRAM
