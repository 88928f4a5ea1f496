"""One of these fails on purpose: the demo's agent mends it."""

import pytest
from cart import line_total, order_total


@pytest.mark.parametrize("quantity", range(1, 10))
@pytest.mark.parametrize("price", range(99, 2000, 100))
def test_small_orders_pay_the_list_price(price, quantity):
    assert line_total(price, quantity) == price * quantity


@pytest.mark.parametrize("quantity", range(10, 40))
def test_bulk_orders_get_the_discount(quantity):
    assert line_total(200, quantity) == 170 * quantity


@pytest.mark.parametrize(("goods", "total"), [(4999, 5489), (5000, 5000)])
def test_shipping_is_free_from_fifty(goods, total):
    assert order_total([(goods, 1)]) == total
