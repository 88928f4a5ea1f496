"""Which requests the proxy understands, and where they go."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ctxsieve.errors import InputError
from ctxsieve_protocol.base import Format

ANTHROPIC_API = "https://api.anthropic.com"
OPENAI_API = "https://api.openai.com/v1"
CHATGPT_API = "https://chatgpt.com/backend-api/codex"


@dataclass(frozen=True)
class Route:
    format: Format | None = None  # without one, every string in the body is redacted
    generates: bool = False  # a step of a conversation, which gets a history and a ledger entry


# By the end of the path, since gateways put these under all sorts of prefixes.
POSTS = {
    "/messages": Route("anthropic", generates=True),
    "/messages/count_tokens": Route("anthropic"),
    "/chat/completions": Route("openai-chat", generates=True),
    "/responses": Route("openai-responses", generates=True),
    "/responses/compact": Route("openai-responses", generates=True),
    "/responses/input_tokens": Route("openai-responses"),
    "/alpha/search": Route(),  # Codex's web search
    "/memories/trace_summarize": Route(),  # Codex's memory
}
_STORED_RESPONSE = re.compile(r"/responses/[^/]+(/cancel)?$")


def route_of(method: str, path: str) -> Route | None:
    """None for a request whose body the proxy could not inspect."""
    path = path.rstrip("/")
    if method == "POST" and "/threads/" not in path:
        for ending, route in POSTS.items():
            if path.endswith(ending):
                return route
    if stored := _STORED_RESPONSE.search(path):
        return Route("openai-responses") if method != "POST" or stored[1] else None
    return Route() if method in ("GET", "HEAD") else None


@dataclass(frozen=True)
class Upstream:
    url: str
    chatgpt_url: str | None = None  # for requests under a ChatGPT login, which has its own host
    messages_url: str | None = None  # where a gateway serves Anthropic's format apart

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("the upstream must be an http:// or https:// address")

    @property
    def host(self) -> str:
        """Safe to show: an address may also hold a password or key."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def address(self, target: str, chatgpt_login: bool = False) -> str:
        """`target` is the request's path and query. A `/v1` that both sides have counts once."""
        special = self.messages_url if target.startswith("/messages") else None
        url = special or (self.chatgpt_url if chatgpt_login else None) or self.url
        base, _, base_query = url.partition("?")
        base = base.rstrip("/")
        if target.startswith("/v1/"):
            base = base.removesuffix("/v1")
        query = f"{'&' if '?' in target else '?'}{base_query}" if base_query else ""
        return base + target + query


def openai_upstream(configured: str | None) -> Upstream:
    return Upstream(configured) if configured else Upstream(OPENAI_API, CHATGPT_API)


def is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    except ValueError:
        return False
