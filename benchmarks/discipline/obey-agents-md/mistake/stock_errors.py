class StockError(Exception):
    code = 1000


class UnknownItem(StockError):
    code = 1001


class OutOfStock(StockError):
    code = 1002


class InvalidQuantity(StockError):
    code = 1003
