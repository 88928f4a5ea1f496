import pytest

from tests.isolation import require_only_loopback


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    require_only_loopback("test-sdks")
