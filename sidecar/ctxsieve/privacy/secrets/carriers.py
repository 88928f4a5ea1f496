"""Secrets known by their place in some syntax: URLs, headers, command lines, credential files."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ctxsieve.privacy.secrets.base import BLANK, BREAK, QUOTE, Match, Recognizer, Secret, captured
from ctxsieve.privacy.secrets.literals import read_literal
from ctxsieve.privacy.secrets.values import is_login, is_password, is_random
from ctxsieve.text.patterns import lazy_regex

_USER = r"""[^\s:/"'\\<>]*"""
_PASSWORD = r"""([^\s/"\\<>`]+)"""
_WORD = r"""([^\s"'\\`|]+)"""
_TOKEN = r"([\w+/=.~%-]{15,}[\w+/=-])"
# The arguments before the one we are after, up to the end of the command.
_ARGUMENT = r"""(?:[^\s|;&\\]|\\+[^\sn\\]|'[^'\n\\]*'|\\*"[^"\n\\]*\\*")+"""
_BETWEEN = rf"(?: +| *\\+{BREAK}(?:\s*\d+\t)?{BLANK}*)"
_ARGUMENTS = rf"(?:{_BETWEEN}{_ARGUMENT})*?{_BETWEEN}"
_STRING = rf"""{QUOTE}[^\n"']*{QUOTE}"""
_TAB = r"(?:\t|\\+t)"
_SPACE = r"(?:\s|\\+[nrt]|\d+\t)+"
_LINE = rf"(?:^|{BREAK}|\d[\t:?]|\n\+)"


def _after(
    kind: str, lead: str, accept: Callable[[str], bool] = is_password, cue: str = ""
) -> Recognizer:
    """The secret is the value, quoted or not, that follows `lead`."""

    def read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
        end = 0
        for match in matches:
            if (at := match.span(1)[1]) >= end:
                start, end, _ = read_literal(text, at)
                if accept(text[start:end]):
                    yield Secret(start, end, kind)

    return Recognizer(rf"({lead})[^\s-]", read, cue)


def _option(command: str, option: str) -> Recognizer:
    """A short option that takes a password in these commands, and something else in others."""
    return _after("password", rf"(?:{command}){_ARGUMENTS}{option}", cue=f"(?:{command}) ")


def _login(command: str, option: str, separator: str = ":") -> Recognizer:
    """An option that takes `user:password`, with quotes around either part, both or neither."""

    def read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
        for match in matches:
            login_start, at = match.span(1)
            start, end, quoted = read_literal(text, login_start)
            if quoted and end > at:
                start = at
            else:
                start, end, _ = read_literal(text, at)
            if is_password(text[start:end]):
                yield Secret(start, end, "password")

    user = rf"{QUOTE}?{_USER}?{QUOTE}?"
    pattern = rf"(?:{command}){_ARGUMENTS}(?:{option})({user}{separator})\S"
    return Recognizer(pattern, read, f"(?:{command}) ")


def _is_url_password(value: str) -> bool:
    # In "https://host:8080?to=a@b" and "https://host:8080,a@b" it is a port.
    return is_password(value) and not re.match(r"\d{2,5}[?#,;']", value)


def _is_unusual(value: str) -> bool:
    """For places that prose and code can resemble, a plain word is not enough."""
    return is_password(value) and not re.fullmatch(r"[A-Za-z_.()-]+|[\d:]+", value)


def _is_bundler_password(value: str) -> bool:
    return is_password(value) and not value.startswith("//")  # a mirror's address


_COOKIE = lazy_regex(r""" ?([^\s=;,"'\\]++)=(\\*+"(?=[\w+/=.%|:-]++\\*"))?([^\s;,"'`\\]*+)""")
_SESSION = lazy_regex(r"(?i)sess|sid|auth|token|jwt|login|remember|secret|key")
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


_CONNECTIONS = (
    captured("password", rf"://{_USER}:{_PASSWORD}@[\w\[$%{{<]", _is_url_password),
    captured("password", r"://\w+:([[:alnum:]+]+/[[:alnum:]+/]+=*)@\w", is_random),
    captured("token", r"(?:https?|rediss?|nats)://([\w-]{20,}):?@\w", is_random, r"://[\w-]+:?@"),
    captured("password", rf"\w:{_PASSWORD}@(?:tcp|unix)\(", is_password, r"@(?:tcp|unix)\("),
    captured("password", rf"(?:jdbc:oracle:\w+:|sqlplus (?:-\w )?)\w+/{_PASSWORD}@", is_password),
)

_REQUESTS = (
    captured("signature", rf"[?&;](?:sig|(?i:x-amz-|x-goog-)?[Ss]ignature)={_TOKEN}", is_random),
    captured("signature", rf"SharedAccessSignature sig={_TOKEN}", is_random),
    captured("signature", rf"SignedHeaders=[\w;-]+, ?Signature={_TOKEN}", is_random),
    captured("token", rf"(?:/callback|azurewebsites\.net/[\w/-]+)\?code={_TOKEN}", is_random),
    captured("token", rf"[Bb]earer[ +]{_TOKEN}", is_random),
    captured("basic-auth", r"Basic ([[:alnum:]+/]{8,}=*)", is_login),
    captured("cookie", rf"(?:JSESSIONID|sessionid|connect\.sid)={_TOKEN}", is_random),
    captured("cookie", rf"(?:TRUE|FALSE){_TAB}\d+{_TAB}[\w.-]+{_TAB}{_TOKEN}", is_random),
    Recognizer(
        rf"((?:(?i:cookies?){QUOTE}?\]?(?: ?[:=] ?|, | )\[?| -b ){QUOTE}?)[\w.-]+=[^\s=]",
        _read_cookies,
    ),
)

_COMMANDS = (
    _login(r"curl(?:\.exe)?", r"-[a-zA-Z]*[uU] *|--(?:proxy-)?user(?: +|=)"),
    _login(r"\b(?:https?|xh|ab|hey|siege)", r"-[aA] +|--auth(?: +|=)"),
    _login(r"lftp|smbclient|rpcclient|etcdctl", r"-[uU] *|--user(?: +|=)", separator="[:,%]"),
    _login(r"bundle config", r"[\w-]+\.[\w./:-]+ +"),
    _after("secret", r"--from-literal[= ][\w.-]+=", partial(is_random, shortest=12)),
    captured("token", rf"(?: -u|--user) {QUOTE}?([\w-]{{20,}}):[\s\"'\\]", is_random),
    _option(r"mysql[a-z]*|mariadb(?:-[a-z]+)?|7z[az]|unrar", "-p"),
    _option(r"(?:docker|podman|az|oc|cf|registry|skopeo) login|mongo(?:sh|dump|restore)", "-p "),
    _option(r"redis-cli|valkey-cli", "-a "),
    _option(r"sqlcmd|ipmitool|mosquitto_[ps]ub|zip", "-P "),
    _option(r"(?i:psexec(?:64)?(?:\.exe)?)", "-p "),
    _option(r"schtasks|cmdkey", "(?i:/r?p |/pass:)"),
    _after("password", rf"net use{_ARGUMENTS}/(?i:user):\S+ +", _is_unusual, "net use "),
    _option(r"ldap(?:search|add|modify|delete|whoami)", "-w "),
    _after("password", r"sshpass -p ?|-(?:store|key|srcstore|deststore)pass "),
    _after("password", r"-pass(?:in|out|word)? pass:|ConvertTo-SecureString (?:-\w+ )*"),
    _after("password", r"htpasswd -\w*b\w* \S+ \S+ |rabbitmqctl (?:add_user|change_password) \S+ "),
    _after("token", r"(?:vault login|operator unseal|add-authtoken|wandb login) ", is_random),
    _after("token", r"(?:_authToken|secret_access_key|session_token) +", is_random),
    _after("secret", r"gh secret set \w+ (?:-b|--body) ", _is_unusual),
    captured(
        "password",
        rf"echo (?:-n )?{QUOTE}?(?:\w+:)?{_WORD}{QUOTE}? ?\| ?"
        r"(?:sudo -S|(?:sudo )?chpasswd|(?:docker|podman) login)",
        is_password,
        r"sudo -S|chpasswd|\| ?(?:docker|podman) login",
    ),
)

_DRIVERS = r"mysqli?_p?connect|new (?:mysqli|PDO)|DBI(?:->|\.)connect|Manager\.getConnection"
_STATEMENTS = (
    captured(
        "password",
        r"(?:IDENTIFIED (?:WITH \w+ )?BY|' identified (?:with \w+ )?by"
        r"|(?i:(?:with|encrypted|login|(?:create|alter) (?:user|role) \S+) password))"
        rf" '{_WORD}'",
        is_password,
        "(?: by| BY|password|PASSWORD) '",
    ),
    _after("password", r"IDENTIFIED BY ", _is_unusual),
    captured(
        "password",
        rf"(?:auth ?= ?|BasicAuth|DigestAuth|TokenAuth|\.login|Credentials?(?:\]::new)?)\( ?"
        rf"{QUOTE}[^\s\"']*{QUOTE} ?, ?{QUOTE}{_WORD}{QUOTE} ?\)",
        is_password,
    ),
    # Drivers that take the address, the user and the password, in that order.
    captured(
        "password",
        rf"(?:{_DRIVERS}) ?\( ?(?:(?:{_STRING}|[\w$.]+) ?, ?){{2}}{QUOTE}{_WORD}{QUOTE}",
        is_password,
        _DRIVERS,
    ),
)

_TELLING = "(?i:password|secret|token|api.?key)"
# XML whose attributes were sorted, or written, with the value first.
_VALUE_FIRST = captured(
    "secret",
    rf" value={QUOTE}{_WORD}{QUOTE} (?:key|name)={QUOTE}[\w.:-]*{_TELLING}{QUOTE}",
    lambda value: is_random(value, 8),
    rf"{_TELLING}{QUOTE} ?/?>",
)

_BUNDLER_HOST = r"BUNDLE_[A-Z0-9_]+__[A-Z0-9_]+"

# Bundler (twice), network devices, netrc (twice), pgpass, redis.conf, and shadow or htpasswd
_FILES = (
    captured(
        "password",
        rf"{_BUNDLER_HOST}{QUOTE}? ?[=:] ?{QUOTE}?[\w.%@-]+:{_WORD}",
        _is_bundler_password,
    ),
    _after(
        "token", rf"{_BUNDLER_HOST}{QUOTE}? ?[=:] ?", lambda it: ":" not in it and is_random(it)
    ),
    _after(
        "password", r"(?:enable (?:secret|password)(?: \d)?|snmp-server community) ", _is_unusual
    ),
    _after("password", rf"login{BLANK}+\S+{_SPACE}password{BLANK}+", _is_unusual),
    _after("password", rf"machine \S+{_SPACE}login \S+{_SPACE}password "),
    captured(
        "password",
        rf"{_LINE}(?:[a-z*][\w.*-]*|\d+\.[\d.]+):(?:[56]43\d|\*):[\w*-]+:\w[\w@.-]*:{_WORD}",
        is_password,
        r":(?:[56]43\d|\*):[\w*-]+:",
    ),
    _after("password", r"(?:requirepass|masterauth|rootpw|bindpw) ", _is_unusual),
    captured(
        "password-hash",
        r":(\$(?:[156y]|2[aby]|apr1|argon2id?)\$[\w./$=,+]{20,})",
        lambda value: len(set(value)) > 10,
    ),
)

RECOGNIZERS = (*_CONNECTIONS, *_REQUESTS, *_COMMANDS, *_STATEMENTS, _VALUE_FIRST, *_FILES)
