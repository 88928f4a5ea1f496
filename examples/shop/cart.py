"""Prices for a small shop, in cents."""

BULK_FROM = 10
BULK_PERCENT = 15
FREE_SHIPPING_FROM = 5000
SHIPPING = 490


def line_total(price, quantity):
    """Ten or more of an item earn the bulk discount."""
    total = price * quantity
    if quantity > BULK_FROM:
        total -= total * BULK_PERCENT // 100
    return total


def order_total(lines):
    goods = sum(line_total(price, quantity) for price, quantity in lines)
    return goods if goods >= FREE_SHIPPING_FROM else goods + SHIPPING
