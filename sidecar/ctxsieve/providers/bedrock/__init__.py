"""Claude on Amazon Bedrock: Anthropic's format, with the model in the path and binary streams."""

import base64
from collections.abc import Sequence
from dataclasses import replace

from ctxsieve.errors import InputError
from ctxsieve.providers import anthropic
from ctxsieve.providers.anthropic import billing, clearing, scripted
from ctxsieve.providers.anthropic.stream import MessagesBuffer
from ctxsieve.providers.bedrock import eventstream
from ctxsieve.providers.billing import Charges
from ctxsieve.providers.provider import Endpoint, Packing
from ctxsieve.providers.stream import Read, Restore
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.text import jsontext

# These ARNs do not say which model they stand for. Like any ARN, they hold a slash.
_OPAQUE = "arn:.*:(?:application-inference-profile|provisioned-model)/"
_MODEL = rf"/model/(?P<model>(?:.*anthropic\.|{_OPAQUE})[^/]+)"
_EXCEPTIONS = {403: "AccessDeniedException", 502: "ServiceUnavailableException"}


class ChunkBuffer(MessagesBuffer):
    content_type = eventstream.CONTENT_TYPE
    keep_alive = eventstream.chunk({"type": "ping"})
    frame = staticmethod(eventstream.chunk)

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self.parser = eventstream.Parser()

    def failure(self, error: Json) -> bytes:
        return eventstream.exception("validationException", error)


def _charges(request: Json, reply: Json) -> Charges:
    charges, named = billing.charges(request, reply), reply.get("model")
    if "anthropic." in request["model"] or not isinstance(named, str):
        return charges
    return charges._replace(model=charges.model or named)


def _with_clearing(headers: Headers, body: Json, spared: Sequence[str]) -> tuple[Headers, Json]:
    """Bedrock looks for betas in the body."""
    asked, body = clearing.CLEARING.add([], body, spared)
    betas = [*body.get("anthropic_beta", []), *(value for _, value in asked)]
    return headers, body | {"anthropic_beta": list(dict.fromkeys(betas))} if asked else body


def _without_clearing(body: Json) -> Json:
    body = clearing.CLEARING.remove(body)
    if "context_management" in body:
        return body
    betas = [beta for beta in body.pop("anthropic_beta", []) if beta != clearing.BETA]
    return body | {"anthropic_beta": betas} if betas else body


def _unpack(body: Json) -> Json:
    try:
        request = jsontext.loads(base64.b64decode(body["input"]["invokeModel"]["body"]))
    except (LookupError, TypeError, ValueError):
        request = None
    if not isinstance(request, dict):
        raise InputError("to count tokens, give a JSON object in base64 as input.invokeModel.body")
    return request


def _pack(request: Json) -> Json:
    body = base64.b64encode(jsontext.dump_bytes(request)).decode()
    return {"input": {"invokeModel": {"body": body}}}


PROVIDER = replace(
    anthropic.PROVIDER,
    endpoints=(
        Endpoint(f"{_MODEL}/invoke", generates=True),
        Endpoint(f"{_MODEL}/invoke-with-response-stream", generates=True, streams=True),
        Endpoint(f"{_MODEL}/count-tokens", packing=Packing(_unpack, _pack)),
    ),
    own_paths="/model/",
    clearing=replace(clearing.CLEARING, add=_with_clearing, remove=_without_clearing),
    charges=_charges,
    stream=ChunkBuffer,
    error=lambda status, message: {"message": message},
    error_headers=lambda status: {
        "x-amzn-ErrorType": _EXCEPTIONS.get(status, "ValidationException")
    },
    script=scripted.script_with(eventstream.chunk),
)
