import pytest

from ctxsieve.compaction.failed_tests import failed_tests
from tests.compaction.support import captured


@pytest.mark.parametrize(
    ("runner", "name", "error"),
    [
        ("cargo", "applies_discount", "assertion `left == right` failed"),
        ("dotnet", "Shop.CartTests.Total", "System.FormatException : The input string"),
        ("go", "TestDiscount", "cart_test.go:17: total = 50, want 42"),
        ("go-json", "TestDiscount/half", "cart_test.go:13: total = 50, want 42"),
        ("gradle", "CartTest > discount", "java.lang.AssertionError: expected:<42> but was:<50>"),
        ("jest", "cart › applies the discount", "expect(received).toBe(expected)"),
        ("maven", "total(shop.CartTest)", "java.lang.IllegalStateException: no price"),
        ("phpunit", "CartTest::testDiscount", "Failed asserting that 50 is identical to 42."),
        ("playwright", "cart.spec.js:26:1 › applies the discount", "Error: expect(received)"),
        ("rspec", "Cart with a coupon applies the discount", "expected: 42"),
        ("vitest", "cart > applies the discount", "AssertionError: expected 50 to be 42"),
    ],
)
def test_a_failed_test_is_named_with_its_error(runner, name, error):
    found = failed_tests(captured(f"{runner}-fail"))
    assert found[name].startswith(error) and len(found) <= 2


def test_pytest_s_short_summary_is_enough():
    output = "FAILED tests/test_a.py::TestCart::test_total - KeyError: 'sku'\n1 failed in 0.1s"
    assert failed_tests(output) == {"TestCart.test_total": "KeyError: 'sku'"}
