"""What a fetch may send, and where. These are decisions only: nothing here opens a connection."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import unquote, unquote_plus

from yarl import URL

from ctxsieve.errors import ConfigError, InputError
from ctxsieve.privacy.placeholders import LOCAL_PATH, Finding, has_placeholder

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_LONGEST_URL = 8000
_LOOPBACK = (ip_network("127.0.0.0/8"), ip_network("::1"))
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Python takes these for public, in some versions or in all. The first is Azure's host service.
_NOT_PUBLIC = (ip_network("168.63.129.16"), ip_network("192.0.0.0/24"))
_ENTRY = re.compile(r"(?P<host>\[[0-9a-f:.]+\]|(?:\*\.)?[\w.-]+)(?::(?P<port>\d{1,5}))?")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:/|$))", re.I)


@dataclass(frozen=True, slots=True)
class Allowed:
    """One entry of `fetch.allow`."""

    name: str = ""  # a host, or `*.` and a domain
    networks: Sequence[Network] = ()
    port: int | None = None

    @staticmethod
    def parse(entry: str) -> "Allowed":
        found = _ENTRY.fullmatch(entry := entry.strip().lower())
        host = found["host"].strip("[]") if found else entry
        port = int(found["port"]) if found and found["port"] else None
        if host == "localhost":
            return Allowed(host, _LOOPBACK, port)
        try:
            return Allowed("", [ip_network(host, strict=False)], port)
        except ValueError:
            if not found:
                raise ConfigError(
                    "fetch.allow takes hosts, addresses and networks, such as "
                    '"localhost:3000", "*.corp.example" or "10.0.0.0/8"'
                ) from None
            return Allowed(host.rstrip("."), (), port)

    def names(self, host: str, port: int) -> bool:
        host = host.lower().rstrip(".")
        within = self.name.startswith("*.") and host.endswith(self.name[1:])
        return self.port in (None, port) and (host == self.name or within)

    def holds(self, address: Address, port: int) -> bool:
        return self.port in (None, port) and any(address in each for each in self.networks)


@dataclass(frozen=True, slots=True)
class Reach:
    """The public internet, unless `offline`, and whatever the user allows."""

    allowed: Sequence[Allowed] = ()
    offline: bool = False

    def allows_by_name(self, host: str, port: int) -> bool:
        return any(entry.names(host, port) for entry in self.allowed)

    def refusal(self, host: str, port: int, answers: Iterable[str]) -> str | None:
        """Why a host with these addresses is out of reach. One bad address is enough."""
        for address in map(_unwrapped, answers):
            if _is_public(address):
                if self.offline:
                    return f"{host} is on the internet, and CTXSIEVE_OFFLINE is set"
            elif not self.allows_by_name(host, port) and not any(
                entry.holds(address, port) for entry in self.allowed
            ):
                return (
                    f"{host}:{port} is a local or private address. Only the user can allow it, "
                    "with `fetch.allow` in their own settings"
                )
        return None


def typed_by_user(url: URL) -> Allowed:
    """Whoever types an address means it. A local site may also call its own local servers."""
    host = (url.raw_host or "").lower()
    try:
        address = _unwrapped(host)
    except ValueError:
        return Allowed(host, _LOOPBACK if f".{host}".endswith(".localhost") else ())
    return Allowed(host, _LOOPBACK if address.is_loopback or address.is_unspecified else ())


def _unwrapped(answer: str) -> Address:
    """An IPv6 address that only carries an IPv4 one is judged as that one."""
    address = ip_address(answer.partition("%")[0])
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    listed = any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not address.is_multicast and not listed


def web_url(text: str) -> URL:
    """An error never quotes it, since it may hold a secret."""
    try:
        url = URL(text)
        is_web = url.scheme in ("http", "https") and bool(url.raw_host) and bool(url.port)
    except ValueError:
        is_web = False
    if not is_web or len(text) > _LONGEST_URL:
        raise InputError("only http and https URLs can be fetched, such as https://example.com/")
    return url


def sendable(text: str, find: Callable[[str], Sequence[Finding]]) -> URL:
    """The URL that was asked for, unless it would carry something private to its host."""
    text = text.strip()
    if not _SCHEME.match(text):
        is_local = re.match(r"localhost\b|127\.|\[::1\]", text)
        text = f"{'http' if is_local else 'https'}://{text}"
    url = web_url(text)
    if url.user or url.password:
        raise InputError("the URL holds a login, so it was not fetched")
    for spelling in {text, str(url), unquote(unquote(text)), unquote_plus(text)}:
        if has_placeholder(spelling):
            raise InputError("the URL holds a placeholder for a secret, so it was not fetched")
        if kinds := [found.kind for found in find(spelling) if found.kind != LOCAL_PATH]:
            raise InputError(f"the URL holds something private ({kinds[0]}), so it was not fetched")
    return url
