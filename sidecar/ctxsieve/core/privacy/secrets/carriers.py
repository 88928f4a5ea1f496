"""Secrets known by their place in some syntax: URLs, headers, command lines, credential files."""

import re
from collections.abc import Callable, Iterator

from ctxsieve.core.privacy.secrets.literals import read_literal
from ctxsieve.core.privacy.secrets.rule import BLANK, BREAK, QUOTE, Match, Rule, Secret, captured
from ctxsieve.core.privacy.secrets.values import is_login, is_password, is_random

_ARGUMENTS = r"(?: +[^\s|;&]+| +\\+\s+){0,12}? +"  # the rest of one command, so far
_USER = r"""[^\s:/"'\\<>]"""
_PASSWORD = r"""[^\s/"\\<>`]"""
_TOKEN = r"[\w+/=.~%-]"
_TAB = r"(?:\t|\\+t)"
_LINE = rf"(?:^|{BREAK}|\d[\t:?]|\n\+)"


def _then_literal(kind: str, lead: str, accept: Callable[[str], bool] = is_password) -> Rule:
    """The secret is the value, quoted or not, that follows `lead`."""

    def read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
        end = 0
        for match in matches:
            if (at := match.span(1)[1]) >= end:
                start, end, _ = read_literal(text, at)
                if accept(text[start:end]):
                    yield Secret(start, end, kind)

    return Rule(rf"({lead})[^\s-]", read)


def _is_url_password(value: str) -> bool:
    # In "https://host:8080?to=a@b" and "https://host:8080,a@b" it is a port.
    return is_password(value) and not re.match(r"\d{2,5}[?#,;']", value)


def _is_unusual(value: str) -> bool:
    """For places that prose and code can resemble, a plain word is not enough."""
    return is_password(value) and not re.fullmatch(r"[A-Za-z_.()-]+|[\d:]+", value)


_COOKIE = re.compile(
    r"""[ ]?([^\s=;,"'\\]{1,80}+)=(\\*+"(?=[\w+/=.%|:-]++\\*"))?([^\s;,"'`\\]*+)"""
)
_SESSION = re.compile(r"(?i)sess|sid|auth|token|jwt|login|remember|secret|key")
_ATTRIBUTES = frozenset(("expires", "max-age", "domain", "path", "samesite", "priority"))


def _read_cookies(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    at = 0
    for match in matches:
        if match.span(1)[1] < at:
            continue
        at = match.span(1)[1]
        while cookie := _COOKIE.match(text, at):
            name, quote, value = cookie.groups("")
            shortest = 8 if _SESSION.search(name) else 16
            if name.lower() not in _ATTRIBUTES and is_random(value, shortest):
                yield Secret(*cookie.span(3), "cookie")
            at = cookie.end() + len(quote)
            if not text.startswith(";", at):
                break
            at += 1


RULES = (
    # Connection strings
    captured("password", rf"://{_USER}{{0,64}}:({_PASSWORD}+)@[\w\[$%{{<]", _is_url_password),
    captured("password", r"://\w+:([[:alnum:]+]+/[[:alnum:]+/]+=*)@\w", is_random),
    captured("token", r"(?:https?|redis|rediss|nats)://([\w-]{20,}):?@\w", is_random),
    captured("password", rf"\w:({_PASSWORD}+)@(?:tcp|unix)\(", is_password),
    captured(
        "password", rf"(?:jdbc:oracle:\w+:|sqlplus (?:-\w )?)\w+/({_PASSWORD}+)@", is_password
    ),
    # Signed URLs and headers
    captured(
        "signature", rf"[?&;](?i:sig|(?:x-amz-|x-goog-)?signature)=({_TOKEN}{{20,}})", is_random
    ),
    captured("signature", r"SharedAccessSignature sig=([\w%+/=]{20,})", is_random),
    captured("signature", r"SignedHeaders=[\w;-]+, ?Signature=([0-9a-f]{64})", is_random),
    captured(
        "token", r"(?:/callback|/cb|azurewebsites\.net/[\w/-]+)\?code=([\w%=.-]{16,})", is_random
    ),
    captured("token", rf"\b[Bb]earer[ +]({_TOKEN}{{15,}}[\w=/+-])", is_random),
    captured("basic-auth", r"Basic ([[:alnum:]+/]{8,}=*)", is_login),
    captured(
        "cookie", r"(?:JSESSIONID|jsessionid|connect\.sid|\bsessionid)=([\w%.-]{16,})", is_random
    ),
    captured("cookie", rf"(?:TRUE|FALSE){_TAB}\d+{_TAB}[\w.-]+{_TAB}([^\s\\\"]+)", is_random),
    Rule(
        rf"((?:(?i:cookies?){QUOTE}?\]?(?: ?[:=] ?|, | )\[?| -b ){QUOTE}?)[\w.-]+=[^\s=]",
        _read_cookies,
    ),
    # Command lines
    captured(
        "password",
        rf"""(?:curl|https?|xh){_ARGUMENTS}(?:-[a-zA-Z]*[uUa] ?|--(?:proxy-)?user[ =]|--auth )"""
        rf"""{QUOTE}?{_USER}*:([^\s"'\\`]+)""",
        is_password,
    ),
    captured("token", rf"(?: -u|--user) {QUOTE}?([\w-]{{20,}}):[\s\"'\\]", is_random),
    _then_literal("password", rf"\b(?:mysql\w*|mariadb[\w-]*|7z[az]?|unrar){_ARGUMENTS}-p"),
    _then_literal(
        "password",
        r"(?:(?:docker|podman|az|oc|cf|registry|skopeo) login|mongo(?:sh|dump|restore)?"
        rf"|mosquitto_\w+){_ARGUMENTS}-[pP] ",
        lambda value: not value.isdigit() and is_password(value),
    ),
    _then_literal("password", r"sshpass -p ?|-(?:store|key|srcstore|deststore)pass "),
    _then_literal("password", rf"(?:redis|valkey)-cli{_ARGUMENTS}-a "),
    _then_literal("password", rf"\b(?:sqlcmd|bcp|zip|unzip|ipmitool){_ARGUMENTS}-P "),
    _then_literal("password", rf"\bldap[a-z]+{_ARGUMENTS}-w "),
    _then_literal("password", r"-pass(?:in|out|word)? pass:"),
    _then_literal(
        "password", r"htpasswd -\w*b\w* \S+ \S+ |rabbitmqctl (?:add_user|change_password) \S+ "
    ),
    _then_literal("password", r"ConvertTo-SecureString (?:-String )?"),
    _then_literal("token", r"(?:vault login|add-authtoken|wandb login) ", is_random),
    _then_literal("token", r"(?:_authToken|secret_access_key|session_token) +", is_random),
    _then_literal("secret", r"gh secret set \w+ (?:-b|--body) ", _is_unusual),
    captured(
        "password",
        rf"""echo (?:-n )?{QUOTE}?(?:\w+:)?([^\s"'\\|]+){QUOTE}? ?\| ?"""
        r"(?:sudo -S|(?:sudo )?chpasswd|(?:docker|podman) login)",
        is_password,
    ),
    # Statements and calls
    _then_literal("password", r"(?i:identified (?:with \w+ )?by) ", _is_unusual),
    captured(
        "password",
        r"(?i:(?:identified (?:with \w+ )?by|(?:with|encrypted|login|user \w+|role \w+) password)"
        r" \\*')([^\s'\\]+)\\*'",
        is_password,
    ),
    captured(
        "password",
        rf"(?:auth ?= ?|BasicAuth|DigestAuth|\.login|Credentials?)\({QUOTE}[^\s\"']*{QUOTE}, ?"
        rf"""{QUOTE}([^\s"'\\]+){QUOTE}\)""",
        is_password,
    ),
    # Files: netrc, pgpass, redis.conf, htpasswd and shadow, JSON web keys, one-time passwords
    _then_literal(
        "password", rf"\blogin{BLANK}+\S+(?:\s|\\+[nrt]|\d+\t)+password{BLANK}+", _is_unusual
    ),
    _then_literal("password", r"\bmachine \S+(?:\s|\\+[nrt])+login \S+(?:\s|\\+[nrt])+password "),
    captured(
        "password",
        rf"""{_LINE}(?:[a-z*][\w.*-]*|\d+\.[\d.]+):(?:[56]43\d|\*):[\w*-]+:\w[\w@.-]*:([^\s"\\]+)""",
        is_password,
    ),
    _then_literal("password", r"\b(?:requirepass|masterauth) ", _is_unusual),
    captured(
        "password-hash",
        r"\w:(\$(?:[156y]|2[aby]|apr1|argon2id?)\$[\w./$=,+]{20,})",
        lambda value: len(set(value)) > 10,
    ),
)
