"""JSON-RPC: every request gets an answer, and none echoes a payload.

Our own methods and the lifecycle are served here. The standard methods are pygls's, which takes
longer to load than all the rest, and so is loaded once the client turns out to be an editor.
"""

import asyncio
import contextvars
import json
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from pydantic import BaseModel

from ctxsieve.errors import InputError, log
from ctxsieve.lsp.errors import RpcError, describe
from ctxsieve.lsp.messages import Id, encode_result
from ctxsieve_protocol import ErrorCode

Json = dict[str, Any]
Handler = Callable[[Json], Coroutine[Any, Any, BaseModel]]

_OURS = "ctxsieve/"


class Standard(Protocol):
    """The methods of the Language Server Protocol itself."""

    def serves(self, method: str) -> bool: ...
    def receive(self, message: Json) -> None: ...
    def cancel(self, request_id: Id) -> None: ...
    def cancel_all(self) -> None: ...


class Dispatcher:
    write: Callable[[bytes], None]

    def __init__(
        self,
        initialize: Callable[[Json], Json],
        handler_of: Callable[[str], Handler | None],
        load_standard: Callable[[], Standard],
    ) -> None:
        self._initialize, self._handler_of = initialize, handler_of
        self._load_standard, self._initialized = load_standard, False
        self._standard: Standard | None = None
        self._running: dict[asyncio.Task[BaseModel], Id] = {}
        self.is_shut_down = False

    def receive(self, message: Json) -> None:
        try:
            contextvars.copy_context().run(self._route, message)
        except Exception as error:
            if "id" in message or not isinstance(message.get("method"), str):
                self.refuse(message.get("id"), error)
            else:
                log(f"ignored a notification: {describe(error)[1]}")

    def refuse(self, request_id: Id, error: BaseException) -> None:
        code, message = describe(error)
        self._send(id=request_id, error={"code": code, "message": message})

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    def standard(self) -> Standard:
        self._standard = self._standard or self._load_standard()
        return self._standard

    def _route(self, message: Json) -> None:
        method = message.get("method")
        if method is None and message.keys() & {"result", "error"}:
            if self._standard:
                self._standard.receive(message)
        elif message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            raise RpcError(
                ErrorCode.INVALID_REQUEST, 'a request needs "jsonrpc": "2.0" and a method'
            )
        elif "id" in message:
            self._request(method, message)
        elif method.startswith(_OURS):
            raise InputError("ctxsieve methods are requests, and need an id")
        elif self._initialized and method not in ("initialize", "initialized"):
            self._notification(method, message)

    def _request(self, method: str, message: Json) -> None:
        request_id, handler = message["id"], self._handler_of(method)
        if not (handler or method in ("initialize", "shutdown") or self._is_standard(method)):
            raise RpcError(ErrorCode.METHOD_NOT_FOUND, "this sidecar has no such method")
        self._check_lifecycle(method)
        params = _params_of(message)
        if handler:
            task = asyncio.create_task(handler(params))
            self._running[task] = request_id
            task.add_done_callback(self._answer)
        elif method == "initialize":
            result, self._initialized = self._initialize(params), True
            self._send(id=request_id, result=result)
        elif method == "shutdown":
            self._shut_down()
            self._send(id=request_id, result=None)
        else:
            self.standard().receive(message | {"params": params})

    def _notification(self, method: str, message: Json) -> None:
        if method == "$/cancelRequest":
            self._cancel(_params_of(message).get("id"))
        elif method == "shutdown":
            self._shut_down()
        elif self._is_standard(method):
            self.standard().receive(message | {"params": _params_of(message)})

    def _is_standard(self, method: str) -> bool:
        return not method.startswith(_OURS) and method != "exit" and self.standard().serves(method)

    def _check_lifecycle(self, method: str) -> None:
        if self.is_shut_down:
            raise RpcError(ErrorCode.INVALID_REQUEST, "the sidecar has been shut down")
        if self._initialized and method == "initialize":
            raise RpcError(ErrorCode.INVALID_REQUEST, "the sidecar is already initialized")
        if not self._initialized and method != "initialize":
            raise RpcError(ErrorCode.NOT_INITIALIZED, "send `initialize` first")

    def _cancel(self, request_id: Any) -> None:
        if type(request_id) not in (int, str):
            raise InputError("the params do not fit $/cancelRequest")
        for task, own_id in self._running.items():
            if own_id == request_id:
                task.cancel()
        if self._standard:
            self._standard.cancel(request_id)

    def _shut_down(self) -> None:
        self.is_shut_down = True
        for task in self._running:
            task.cancel()
        if self._standard:
            self._standard.cancel_all()

    def _answer(self, task: asyncio.Task[BaseModel]) -> None:
        request_id = self._running.pop(task)
        try:
            self.write(encode_result(request_id, task.result()))
        except BaseException as error:  # a panic in a Rust extension is no Exception
            self.refuse(request_id, error)

    def _send(self, **fields: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **fields}).encode())


def _params_of(message: Json) -> Json:
    params = {} if message.get("params") is None else message["params"]
    if not isinstance(params, dict):
        raise InputError("params must be an object")
    return params
