"""Figures for the daily report."""

from shop import orders

COLUMNS = {"revenue": "order_price", "weight": "calc_total_weight"}


def summarize(all_orders):
    return {column: sum(getattr(orders, name)(items) for items in all_orders) for column, name in COLUMNS.items()}
