import shutil

from tests.proxy.test_server import request


async def test_nothing_is_forwarded_while_the_store_fails(http, provider, service):
    locks = service.store.folder / "locks"
    shutil.rmtree(locks)
    locks.touch()
    refused = await http.post("/v1/messages", json=request())
    assert refused.status == 400 and "cannot be used" in await refused.text()
    assert not provider.received
    locks.unlink()
    assert (await http.post("/v1/messages", json=request())).status == 200
