"""What stands around a request on the wire: a model in the path, or a body that wraps it."""

from dataclasses import dataclass

from ctxsieve.privacy.redact import Redactor
from ctxsieve.providers.provider import Route
from ctxsieve.providers.wire import Json


@dataclass(frozen=True)
class Envelope:
    route: Route
    outer: Json | None = None  # the body without the request
    lends_model: bool = False  # the engine looks for the model in the request

    def around(self, request: Json, redactor: Redactor) -> Json:
        if self.lends_model:
            request = {key: value for key, value in request.items() if key != "model"}
        if self.outer is None:
            return request
        outer: Json = redactor.json(self.outer)[0]
        return outer | addressing(self.route, self.outer) | {str(self.route.envelope): request}


def opened(route: Route, body: Json) -> tuple[Envelope, Json]:
    """The request in the form that the engine takes, and how to put it back."""
    if not (route.provider and body):
        return Envelope(route), body
    field, outer, model = route.envelope, None, route.model
    if field and isinstance(body.get(field), dict):
        outer = {key: value for key, value in body.items() if key != field}
        body, model = body[field], model or outer.get("model")
    if not model or (outer is not None and "model" in body):
        return Envelope(route, outer), body
    return Envelope(route, outer, lends_model=True), body | {"model": model}


def addressing(route: Route, body: Json) -> Json:
    return {key: body[key] for key in route.addressing if key in body}
