"""Serves the stable address: one port for every window, agent and provider."""

import asyncio
import logging
import re
import secrets
from collections.abc import Callable
from pathlib import Path

from aiohttp import web
from yarl import URL

from ctxsieve.agents.registry import AGENTS
from ctxsieve.cover.address import address_file, open_folders, port_of
from ctxsieve.cover.traffic import TrafficLog
from ctxsieve.errors import InputError, SieveError
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.server import Proxy

_PATH = re.compile(
    r"/(?P<token>\w+)/(?P<agent>\w+)/(?P<scheme>https?)/(?P<host>[^/?]+)(?P<rest>.*)"
)
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class StandingProxy:
    """A request that names its project gets its rules, and any other those of all windows."""

    def __init__(self, state: Path, address: str, tell: Callable[[str], None]) -> None:
        self._state, self._address, self._tell = state, address, tell
        self._proxies: dict[tuple[Path, ...], Proxy] = {}
        self._traffic = TrafficLog(state)

    async def serve(self, is_wanted: Callable[[], bool]) -> None:
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            logger=_SILENT,
            max_field_size=2**16,
        )
        runner, port = web.ServerRunner(server, shutdown_timeout=1), port_of(self._address)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
            while is_wanted():
                await asyncio.sleep(0.2)
        except OSError:
            raise InputError(
                f"another program has port {port}. Delete {address_file(self._state)} and run "
                "`ctxsieve protect` again, to move to a free one"
            ) from None
        finally:
            await runner.cleanup()
            for proxy in self._proxies.values():
                await proxy.aclose()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        path = _PATH.fullmatch(request.raw_path)
        token = self._address.rpartition("/")[2]
        if not path or not secrets.compare_digest(path["token"].encode(), token.encode()):
            return _refusal(404, "this is not its address; `ctxsieve address` shows the right one")
        try:
            upstream, proxy = Upstream(f"{path['scheme']}://{path['host']}"), self._proxy()
        except SieveError as error:
            return _refusal(400, f"{error}. Nothing was sent")
        if path["agent"] in AGENTS:
            self._traffic.note_agent(path["agent"])
        return await proxy.handle(
            upstream, request.clone(rel_url=URL(path["rest"] or "/", encoded=True))
        )

    def _proxy(self) -> Proxy:
        roots = tuple(open_folders(self._state)) or (self._state,)
        if roots not in self._proxies:
            self._proxies[roots] = Proxy(open_engine(roots), self._tell)
        return self._proxies[roots]


def _refusal(status: int, message: str) -> web.Response:
    error = {"error": {"type": "invalid_request_error", "message": f"ctxsieve: {message}"}}
    return web.json_response(error, status=status, headers={"x-should-retry": "false"})
