"""pygls's protocol, changed so that every request gets an answer and none echoes a payload."""

import json
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol

from ctxsieve.errors import InputError, log
from ctxsieve.lsp.dispatch import Dispatcher, Json
from ctxsieve.lsp.errors import describe
from ctxsieve.lsp.messages import Id


class StandardProtocol(LanguageServerProtocol):
    dispatcher: Dispatcher

    def initialize(self, params: Json) -> Json:
        """Returns the server's capabilities."""
        steps = self.lsp_initialize(self._typed(types.INITIALIZE, params))
        next(steps, None)  # it would only yield to a handler of ours, and there is none
        capabilities: Json = self._converter.unstructure(self.server_capabilities)
        return capabilities

    def serves(self, method: str) -> bool:
        return method in self.fm.features or method in self.fm.builtin_features

    def receive(self, message: Json) -> None:
        if (method := message.get("method")) is None:
            with suppress(Exception):  # an answer is never answered
                self.handle_message(self.structure_message(message))
        elif "id" in message:
            self._handle_request(message["id"], method, self._typed(method, message["params"]))
        else:
            self._handle_notification(method, self._typed(method, message["params"]))

    def cancel(self, request_id: Id) -> None:
        if request_id is not None:
            self._handle_cancel_notification(request_id)

    def cancel_all(self) -> None:
        for request_id in list(self._request_futures):
            self.cancel(request_id)

    def _typed(self, method: str, params: Json) -> Any:
        kind: Any = self.get_message_type(method)
        try:
            return self._converter.structure({"id": 0, "params": params}, kind).params
        except Exception:
            raise InputError(f"the params do not fit {method}") from None

    def _execute_handler(self, msg_id: Any, *args: Any, **kwargs: Any) -> None:
        super()._execute_handler(msg_id, *args, **kwargs)
        # pygls would keep a future for every notification, and so for every keystroke.
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    def _send_handler_result(self, future: Future[Any], *, msg_id: Any) -> None:
        try:
            self._send_data({"jsonrpc": "2.0", "id": msg_id, "result": future.result()})
        except JsonRpcInvalidParams:
            self.dispatcher.refuse(msg_id, InputError("unknown command, or wrong arguments for it"))
        except BaseException as error:  # a panic in a Rust extension is no Exception
            self.dispatcher.refuse(msg_id, error)

    def _check_handler_result(self, future: Future[Any]) -> None:
        if not future.cancelled() and (error := future.exception()):
            log(f"a notification failed: {describe(error)[1]}")

    def _send_data(self, data: Any) -> None:
        self.dispatcher.write(json.dumps(data, default=self._serialize_message).encode())
