from contextlib import aclosing

import aiohttp
import pytest

from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from ctxsieve.service import Service
from tests.proxy.strict import StrictProvider


@pytest.fixture
async def provider():
    """Plays the functions in `.turns`, each from a request to a turn, and then says "Done."."""
    turns = []
    provider = StrictProvider(lambda r: turns.pop(0)(r) if turns else Turn("Done."))
    async with provider.serving() as url:
        provider.url, provider.turns = url, turns
        yield provider


@pytest.fixture
def service(workspace):
    return Service([workspace])


@pytest.fixture
async def address(service, provider):
    async with aclosing(Proxy(open_engine(service.workspace.roots), print)) as proxy:
        yield await proxy.listen(Upstream(provider.url))


@pytest.fixture
async def http(address):
    async with aiohttp.ClientSession(address) as session:
        yield session
