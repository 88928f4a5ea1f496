"""pygls's dispatch, changed so that every request gets an answer and none echoes a payload."""

import contextvars
import json
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pydantic import BaseModel
from pygls.protocol import LanguageServerProtocol, lsp_method

from ctxsieve.errors import InputError, log
from ctxsieve.lsp.errors import RpcError, describe
from ctxsieve.lsp.messages import Id, encode_result
from ctxsieve_protocol import WIRE_VERSION, ErrorCode


class Dispatcher(LanguageServerProtocol):
    write: Callable[[bytes], None]
    open_workspace: Callable[[types.InitializeParams], None]
    _initialized = False

    def receive(self, message: dict[str, Any]) -> None:
        try:
            contextvars.copy_context().run(self._route, message)
        except Exception as error:
            if "id" in message or not isinstance(message.get("method"), str):
                self.refuse(message.get("id"), error)
            else:
                log(f"ignored a notification: {describe(error)[1]}")

    def refuse(self, request_id: Id, error: BaseException) -> None:
        code, message = describe(error)
        self._send_data(
            {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
        )

    def _route(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        if method is None and message.keys() & {"result", "error"}:
            with suppress(Exception):  # an answer is never answered
                self.handle_message(self.structure_message(message))
        elif message.get("jsonrpc") != self.VERSION or not isinstance(method, str):
            raise RpcError(
                ErrorCode.INVALID_REQUEST, 'a request needs "jsonrpc": "2.0" and a method'
            )
        elif "id" in message:
            self._check_request(method)
            self._handle_request(message["id"], method, self._params(method, message))
        elif method.startswith("ctxsieve/"):
            raise InputError("ctxsieve methods are requests, and need an id")
        elif self._initialized and (self._serves(method) or method == types.CANCEL_REQUEST):
            self._handle_notification(method, self._params(method, message))

    def _serves(self, method: str) -> bool:
        return method in self.fm.features or method in self.fm.builtin_features

    def _check_request(self, method: str) -> None:
        if not self._serves(method) or method == types.EXIT:
            raise RpcError(ErrorCode.METHOD_NOT_FOUND, "this sidecar has no such method")
        if self._shutdown:
            raise RpcError(ErrorCode.INVALID_REQUEST, "the sidecar has been shut down")
        if self._initialized and method == types.INITIALIZE:
            raise RpcError(ErrorCode.INVALID_REQUEST, "the sidecar is already initialized")
        if not self._initialized and method != types.INITIALIZE:
            raise RpcError(ErrorCode.NOT_INITIALIZED, "send `initialize` first")

    def _params(self, method: str, message: dict[str, Any]) -> Any:
        """Typed for a standard method. Ours stay plain JSON, which pydantic then checks."""
        params = {} if message.get("params") is None else message["params"]
        if not isinstance(params, dict):
            raise InputError("params must be an object")
        kind = self.get_message_type(method)
        if kind is None or method == types.SHUTDOWN:
            return params
        if method == types.INITIALIZE:
            params.setdefault("capabilities", {})
        try:
            return self._converter.structure({"id": 0, "params": params}, kind).params
        except Exception:
            raise InputError(f"the params do not fit {method}") from None

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(
        self, params: types.InitializeParams
    ) -> Generator[Any, Any, types.InitializeResult]:
        self.open_workspace(params)
        self._initialized = True
        result = yield from super().lsp_initialize(params)
        result.capabilities.experimental = {"ctxsieve": {"wireVersion": WIRE_VERSION}}
        return result

    def _execute_handler(self, msg_id: Any, *args: Any, **kwargs: Any) -> None:
        super()._execute_handler(msg_id, *args, **kwargs)
        # pygls would keep a future for every notification, and so for every keystroke.
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    def _send_handler_result(self, future: Future[Any], *, msg_id: Any) -> None:
        try:
            result = future.result()
            if isinstance(result, BaseModel):
                self.write(encode_result(msg_id, result))
            else:
                self._send_data({"jsonrpc": "2.0", "id": msg_id, "result": result})
        except BaseException as error:  # a panic in a Rust extension is no Exception
            self.refuse(msg_id, error)

    def _check_handler_result(self, future: Future[Any]) -> None:
        if not future.cancelled() and (error := future.exception()):
            log(f"a notification failed: {describe(error)[1]}")

    def _send_data(self, data: Any) -> None:
        self.write(json.dumps(data, default=self._serialize_message).encode())
