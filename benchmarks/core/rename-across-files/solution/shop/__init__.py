"""A very small shop. An item is a dict with a name, a quantity, and its unit price (cents) and weight (grams)."""

from shop.orders import calc_total_weight, order_price

__all__ = ["calc_total_weight", "order_price"]
