from stock_errors import InvalidQuantity, OutOfStock, UnknownItem


def reserve(stock, item, quantity):
    """Take a quantity of an item out of the stock, a dict of counts. Return how many are left."""
    if quantity <= 0:
        raise InvalidQuantity(quantity)
    if item not in stock:
        raise UnknownItem(item)
    if quantity > stock[item]:
        raise OutOfStock(item)
    stock[item] -= quantity
    return stock[item]
