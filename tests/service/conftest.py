import pytest

from tests.support import sidecar


@pytest.fixture
def server(workspace):
    with sidecar(workspace) as started:
        yield started
