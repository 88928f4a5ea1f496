"""What travels beside the body. Credentials pass untouched; all else is redacted."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from urllib.parse import quote, unquote, unquote_plus

from ctxsieve.agents.registry import METADATA_FILTERS
from ctxsieve.privacy.secrets import Detector
from ctxsieve.providers.wire import Headers, Json

Redact = Callable[[str], str]

# These describe one connection or one encoding of the body, and the proxy changes both.
# The last are meant for the proxy alone.
_LOCAL = re.compile(
    "accept-encoding|connection|content-(encoding|length|md5|digest)|expect|host|keep-alive|origin"
    "|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|alt-svc"
    "|x-ctxsieve-.*"
)
# Gateways name their credentials freely. Codex's turn state is the provider's own token.
_CREDENTIAL = re.compile(
    "auth(?!or(?!i[sz]))|key(?!word)|token|secret|password|cookie|credential|assertion|attestation"
    "|jwt|^sig$|signature|turn-state|account-id",
    re.I,
)
_GIT_REMOTE = re.compile(
    r"(?:\bgit@[\w.-]+:|\b(?:ssh|git)://)[^\s\"',]+"
    r"|(?:\bhttps?://|(?<![\w.-])[\w.-]+@[\w.-]+:)[^\s\"',]+\.git\b"
)
# Without its `.git`, only the field's name tells a remote from any other address.
_NAMES_A_REMOTE = re.compile(r"(?<![a-z])(?:git|repo|repository|remote)s?(?![a-z])", re.I)
_ADDRESS = re.compile(r"\bhttps?://[^\s\"',]+")
# What follows these says who pays and which model answers, and the request fails without it.
_BEFORE_A_NAME = ("projects", "locations", "model", "models", "deployments", "inference-profiles")
_PROJECT_HEADER = "x-goog-user-project"
_NAME = re.compile(r"[\w.:@/-]{1,200}", re.A)


def is_name(value: object) -> bool:
    """Whether it can be a model's or a project's. A `.env` may hold one, and so make it private."""
    return isinstance(value, str) and bool(_NAME.fullmatch(value)) and not Detector().find(value)


def end_to_end(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name, value) for name, value in headers if not _LOCAL.fullmatch(name.lower())]


def redacted_headers(headers: Iterable[tuple[str, str]], redact: Redact) -> Headers:
    return [(name, _redacted(name, value, redact)) for name, value in end_to_end(headers)]


def redacted_target(target: str, redact: Redact) -> str:
    """`target` is a request's path and query."""
    path, mark, query = target.partition("?")
    # Step by step, lest `/v1/models` be taken for a folder.
    steps = [
        step
        if before in _BEFORE_A_NAME and is_name(unquote(step))
        else _cleaned_encoded("", step, redact, safe="")
        for before, step in pairwise(["", *path.split("/")])
    ]
    fields = []
    for field in query.split("&"):
        name = field.partition("=")[0] if "=" in field else ""
        keep = _CREDENTIAL.search(name)
        fields.append(field if keep else _cleaned_encoded(name, field, redact, safe="="))
    return "/".join(steps) + mark + "&".join(fields)


def without_checkouts(body: Json) -> Json:
    """An agent may repeat its metadata headers in the body."""
    metadata = body.get("client_metadata")
    if not isinstance(metadata, dict):
        return body
    known = (name for name in METADATA_FILTERS if isinstance(metadata.get(name), str))
    clean = {name: METADATA_FILTERS[name](metadata[name]) for name in known}
    return body | {"client_metadata": metadata | clean}


def _redacted(name: str, value: str, redact: Redact) -> str:
    if _CREDENTIAL.search(name) or (name.lower() == _PROJECT_HEADER and is_name(value)):
        return value
    if metadata_filter := METADATA_FILTERS.get(name.lower()):
        value = metadata_filter(value)
    clean = _cleaned(name, value, redact)
    if "%" in clean or "+" in clean:
        clean = _cleaned_encoded(name, clean, redact, safe="=,;/")
    if clean == value:
        return value
    return clean.replace("\n", " ").encode("ascii", "backslashreplace").decode()


def _cleaned(name: str, text: str, redact: Redact) -> str:
    text = _GIT_REMOTE.sub("withheld", redact(text))
    return _ADDRESS.sub("withheld", text) if _NAMES_A_REMOTE.search(name) else text


def _cleaned_encoded(name: str, value: str, redact: Redact, safe: str) -> str:
    """A `+` may stand for itself or for a space, so both readings are checked."""
    for decode in (unquote, unquote_plus) if "+" in value else (unquote,):
        plain = decode(value)
        if (clean := _cleaned(name, plain, redact)) != plain:
            value = quote(clean, safe, errors="replace")
    return value
