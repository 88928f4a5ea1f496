"""What stands around a request on the wire: a model in the path, or a body that wraps it."""

from dataclasses import dataclass

from ctxsieve.privacy.redact import Redactor
from ctxsieve.providers.provider import Route
from ctxsieve.providers.wire import Json

# These say where a request goes and who pays. A `.env` may hold them too, and so make them private.
_ADDRESSING = ("project", "model")


@dataclass(frozen=True)
class Envelope:
    field: str | None = None  # of `outer`, which the request goes in
    outer: Json | None = None
    lends_model: bool = False  # the engine looks for the model in the request

    def around(self, request: Json, redactor: Redactor) -> Json:
        if self.lends_model:
            request = {key: value for key, value in request.items() if key != "model"}
        if self.field is None or self.outer is None:
            return request
        account = {key: self.outer[key] for key in _ADDRESSING if key in self.outer}
        outer: Json = redactor.json(self.outer)[0]
        return outer | account | {self.field: request}


def opened(route: Route, body: Json) -> tuple[Envelope, Json]:
    """The request in the form that the engine takes, and how to put it back."""
    field, outer, model = route.envelope, None, route.model
    if field and isinstance(body.get(field), dict):
        outer = {key: value for key, value in body.items() if key != field}
        body, model = body[field], model or outer.get("model")
    if not model or (outer is not None and "model" in body):
        return Envelope(field, outer), body
    return Envelope(field, outer, lends_model=True), body | {"model": model}
