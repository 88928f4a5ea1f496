"""The blocking and the async client. Both may be shared between threads and tasks."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ctxsieve.client import routing, tool
from ctxsieve.client.connection import Connection
from ctxsieve.client.errors import RequestError
from ctxsieve.client.named import Named
from ctxsieve_protocol import context, ledger, privacy, proxy
from ctxsieve_protocol import session as sessions
from ctxsieve_protocol.base import Method, P, R, SessionParams


def _log(alert: context.SessionAlert) -> None:
    logging.getLogger("ctxsieve").warning("ctxsieve: %s", alert.message)


class _Base:
    register = Named(privacy.REGISTER, privacy.RegisterParams)
    redact = Named(privacy.REDACT, privacy.RedactParams)
    restore = Named(privacy.RESTORE, privacy.RestoreParams)
    restore_reply = Named(privacy.RESTORE_REPLY, privacy.ReplyParams)
    bundle = Named(context.BUNDLE, context.BundleParams)
    recall = Named(context.RECALL, context.RecallParams)
    compact = Named(context.COMPACT, context.CompactParams)
    count = Named(context.COUNT, context.CountParams)
    append = Named(sessions.APPEND, sessions.AppendParams)
    search = Named(sessions.SEARCH, sessions.SearchParams)
    status = Named(sessions.STATUS, SessionParams)
    record = Named(ledger.RECORD_USAGE, ledger.UsageParams)
    summary = Named(proxy.PROXY_SUMMARY, proxy.ProxySummaryParams)

    def __init__(
        self,
        workspace: str | PathLike[str] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        on_alert: Callable[[context.SessionAlert], object] | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        """Start a sidecar, by default for the project around the current folder.

        `env` adds to its environment. `on_alert` is called on a thread of its own. `command`
        replaces `ctxsieve serve`, for a program that has no Python of its own to run it with.
        """
        root = None if workspace is None else Path(workspace)
        self._connection = Connection(root, env or {}, on_alert, command)

    def wrap(self, sdk: routing.SDK, *, session: str | None = None) -> routing.SDK:
        """A copy of an `anthropic` or `openai` client, whose requests all go through ctxsieve.

        Without `session`, conversations are told apart by how they begin.
        """
        return routing.wrapped(sdk, self._listen, session)

    def http_client(self, *, session: str | None = None) -> Any:
        """An `httpx2.Client` that does the same, for whatever takes an HTTP client."""
        return routing.http_client(self._listen, session, routing.LIBRARY, blocking=True)

    def async_http_client(self, *, session: str | None = None) -> Any:
        """An `httpx2.AsyncClient` that does the same."""
        return routing.http_client(self._listen, session, routing.LIBRARY, blocking=False)

    @property
    def recall_function(self) -> Callable[..., str]:
        """The recall tool as a plain function, which is how frameworks take their tools."""
        return tool.recall_function(lambda arguments: self._answer_recall(arguments, None))

    def _answer_recall(self, arguments: tool.Arguments, session: str | None) -> str:
        try:
            method, params = tool.request(arguments, session)
            return tool.answer(method.result.model_validate(self._send(method, params).result()))
        except RequestError as error:
            return tool.explain_or_raise(error)

    def _listen(self, upstream: str) -> Future[Any]:
        # The caller sees no report of these requests, so their alerts must not go unheard.
        self._connection.on_alert = self._connection.on_alert or _log
        return self._send(proxy.LISTEN, proxy.ListenParams(upstream=upstream))

    def _send(self, method: Method[P, R], params: P) -> Future[Any]:
        # `exclude_unset` also suits the providers' SDK objects, which may stand in a request.
        options: dict[str, Any] = {"exclude_unset": True, "by_alias": True, "warnings": False}
        try:
            body = params.model_dump_json(**options)
        except ValueError:  # a lone surrogate
            body = json.dumps(params.model_dump(**options))
        return self._connection.request(method.name, body.encode())


class Client(_Base):
    def __enter__(self) -> Self:
        self._connection.ready.result()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def call(self, method: Method[P, R], params: P, timeout: float | None = None) -> R:
        """A `TimeoutError` or an interrupt cancels the request."""
        future = self._send(method, params)
        try:
            return method.result.model_validate(future.result(timeout))
        finally:
            future.cancel()

    def answer_recall(self, arguments: tool.Arguments, *, session: str | None = None) -> str:
        """The result of a call to the recall tool. The model's mistakes are explained in it."""
        return self._answer_recall(arguments, session)


class AsyncClient(_Base):
    async def __aenter__(self) -> Self:
        await asyncio.wrap_future(self._connection.ready)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.close)

    async def call(self, method: Method[P, R], params: P) -> R:
        """Cancelling the task cancels the request."""
        return method.result.model_validate(await asyncio.wrap_future(self._send(method, params)))

    async def answer_recall(self, arguments: tool.Arguments, *, session: str | None = None) -> str:
        """The result of a call to the recall tool. The model's mistakes are explained in it."""
        try:
            return tool.answer(await self.call(*tool.request(arguments, session)))
        except RequestError as error:
            return tool.explain_or_raise(error)
