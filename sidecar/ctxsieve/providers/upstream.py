"""Where requests go."""

import secrets
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ctxsieve.errors import InputError
from ctxsieve.providers.clouds import regional

ANTHROPIC_API = "https://api.anthropic.com"
OPENAI_API = "https://api.openai.com/v1"
GEMINI_API = "https://generativelanguage.googleapis.com"
GOOGLE_LOGIN_API = "https://cloudcode-pa.googleapis.com"
CHATGPT_API = "https://chatgpt.com/backend-api/codex"


@dataclass(frozen=True, eq=False, repr=False)
class Invitation:
    """Whoever has `token` in its address may have requests signed, with AWS credentials."""

    environ: Mapping[str, str]  # says where those are
    token: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass(frozen=True)
class Upstream:
    url: str
    chatgpt_url: str | None = None  # for requests under a ChatGPT login, which has its own host
    messages_url: str | None = None  # where a gateway serves Anthropic's format apart
    region: str | None = None  # for a request that names none
    invitation: Invitation | None = None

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

    def address(self, target: str, headers: Container[str] = (), region: str | None = None) -> str:
        """`target` is the request's path and query. A `/v1` that both sides have counts once."""
        url = regional(self.url, target, region or self.region)
        if self.messages_url and target.startswith("/messages"):
            url = self.messages_url
        elif self.chatgpt_url and "chatgpt-account-id" in headers:
            url = self.chatgpt_url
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
