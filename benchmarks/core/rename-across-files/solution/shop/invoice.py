"""The text that customers receive."""

from shop.orders import order_price


def render(items, discount_percent=0):
    lines = [f"{item['quantity']} x {item['name']}" for item in items]
    lines.append(f"Total: ${order_price(items, discount_percent) / 100:.2f}")
    return "\n".join(lines)
