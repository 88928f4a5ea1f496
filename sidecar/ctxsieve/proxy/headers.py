"""What travels beside the body. Credentials pass untouched; all else is redacted."""

import json
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, unquote

from ctxsieve.core import jsontext
from ctxsieve.proxy.sse import Json

Headers = list[tuple[str, str]]
Redact = Callable[[str], str]

# These describe one connection or one encoding of the body, and the proxy changes both.
_LOCAL = re.compile(
    "accept-encoding|connection|content-(encoding|length|md5|digest)|expect|host|keep-alive|origin"
    "|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|alt-svc"
)
# Gateways name their credentials freely. Codex's turn state is the provider's own token.
_CREDENTIAL = re.compile(
    "auth|key|token|secret|password|cookie|credential|assertion|attestation|jwt|^sig|signature"
    "|turn-state|account-id",
    re.I,
)
_GIT_REMOTE = re.compile(
    r"(?:\bgit@[\w.-]+:|\b(?:ssh|git)://)[^\s\"',]+|\bhttps?://[^\s\"',]+\.git\b"
)
_CODEX_METADATA = "x-codex-turn-metadata"


def end_to_end(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name, value) for name, value in headers if not _LOCAL.fullmatch(name.lower())]


def redacted_headers(headers: Iterable[tuple[str, str]], redact: Redact) -> Headers:
    return [(name, _redacted(name, value, redact)) for name, value in end_to_end(headers)]


def redacted_query(query: str, redact: Redact) -> str:
    fields = []
    for field in query.split("&"):
        plain = unquote(field)
        clean = plain if _CREDENTIAL.search(field.partition("=")[0]) else redact(plain)
        fields.append(field if clean == plain else quote(clean, safe="="))
    return "&".join(fields)


def without_checkouts(body: Json) -> Json:
    """Codex repeats its metadata header in the body."""
    metadata = body.get("client_metadata")
    if not isinstance(metadata, dict) or not isinstance(metadata.get(_CODEX_METADATA), str):
        return body
    clean = {_CODEX_METADATA: _without_workspaces(metadata[_CODEX_METADATA])}
    return body | {"client_metadata": metadata | clean}


def _redacted(name: str, value: str, redact: Redact) -> str:
    if _CREDENTIAL.search(name):
        return value
    if name.lower() == _CODEX_METADATA:
        value = _without_workspaces(value)
    clean = _GIT_REMOTE.sub("withheld", redact(value))
    if clean == value:
        return value
    return clean.replace("\n", " ").encode("ascii", "backslashreplace").decode()


def _without_workspaces(metadata: str) -> str:
    """`workspaces` lists each checkout's path, git remotes and commit."""
    try:
        fields = jsontext.loads(metadata)
    except ValueError:
        return metadata
    if not isinstance(fields, dict) or fields.pop("workspaces", None) is None:
        return metadata
    return json.dumps(fields, separators=(",", ":"))
