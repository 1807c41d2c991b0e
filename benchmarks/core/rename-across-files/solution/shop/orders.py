"""Sums over the items of an order."""


def order_price(items, discount_percent=0):
    """Return the price in cents, rounded down after the discount."""
    cents = sum(item["cents"] * item["quantity"] for item in items)
    return cents * (100 - discount_percent) // 100


def calc_total_weight(items):
    """Return the weight in grams. Unlike order_price, it takes no discount."""
    return sum(item["grams"] * item["quantity"] for item in items)
