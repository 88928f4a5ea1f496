"""Secrets known by the name they are given: NAME, then some way of saying "is", then the value."""

import re
import string
from collections.abc import Iterator
from enum import Enum

from ctxsieve.privacy.secrets.base import BLANK, BREAK, QUOTE, Match, Range, Recognizer, Secret
from ctxsieve.privacy.secrets.literals import is_code, read_literal
from ctxsieve.privacy.secrets.names import (
    PASSWORD_NAME,
    TOKEN_NAME,
    Expected,
    classify,
    fits,
    qualifies_key,
)
from ctxsieve.privacy.secrets.values import (
    is_login,
    is_password,
    is_random,
    names_credential,
    unescaped,
    words,
)
from ctxsieve.text.patterns import lazy_regex


class Link(Enum):
    """How firmly the syntax ties the value to the name."""

    ASSIGNS = "an unquoted value may be code"
    STATES = "the value is a literal, quoted or not"
    ENCLOSES = "the value is a literal if a closing tag follows"
    ADJOINS = "the two may be mere neighbours"


_WS = f"{BLANK}*"
_NEXT_LINE = rf"{_WS}{BREAK}(?:{_WS}\d+(?:[\t:?|]|\\+t)|[+-]|[\w./-]+[:-]\d+[:-])?{_WS}"
_GAP = f"(?:{_NEXT_LINE}|{_WS})"
_TYPE = rf"(?::{_WS}&?(?:'static )?(?:Secret|Optional\[|Final\[)?(?i:str|string|bytes|final)\]?\??"
_TYPE += r"(?: \| None)?| string|\[\d*\])"
_TEXT = rf'{QUOTE}[^"\n]{{0,120}}"'
_ATTRIBUTES = rf"(?: [\w:]+={QUOTE}[\w:. -]*{QUOTE})*?"
_VALUE_FIELD = rf"{QUOTE}?(?:Parameter|android:)?(?i:value){QUOTE}?"
_ASSIGN = r"(?:=>|(?::{1,3}|[?+.])?=|:-?|<-)"
_CDATA = r"(?:<!\[CDATA\[)"
_WRAPPER = (
    r"(?:(?:Secret\w*|\[\]byte|String::from|Some|Buffer\.from|String)\(|\w+-SecureString |!!str )"
)

# How a value begins. These only spare the reader the many candidates that are plainly none.
_OPEN = f"[bru@$]?{QUOTE}"
_TOKEN = r"(?:[A-Za-z-]{3,9} )?[^\s(\"',\\]{8}"
_ANY = (rf"(?:{QUOTE}[^\n]{{4}}|\S{{4}})", f"(?:{_OPEN})?{_TOKEN}")
_QUOTED = (rf"{_OPEN}[^\n]{{4}}", _OPEN + _TOKEN)
_ELEMENT = (r"[^\s<>]{4}", r"[\w+/=.-]{8}")
_UNUSUAL = (
    rf"(?:{QUOTE}\S{{4}}|[A-Za-z_.-]{{0,24}}[0-9!@#$%^&*+])",
    rf"{QUOTE}?(?:[\w+/=.~-]{{16}}|Bearer )",
)

# What stands between name and value, and how a password and a token begin there.
# The first row that matches is the one read.
_LINKS = (
    (Link.ASSIGNS, rf"{QUOTE}?\]?\)?{_WS}(?:[=!]==?|\|\|=?|\?\?|or ){_WS}", _QUOTED),
    (Link.ASSIGNS, rf"{QUOTE}?{_TYPE}?{_WS}(?:=|[=:]{_WS}[(\\]){_NEXT_LINE}", _QUOTED),
    (Link.ASSIGNS, rf":{_WS}[|>][+-]?{_NEXT_LINE}", _ANY),  # a YAML block
    (
        Link.ASSIGNS,
        rf"{QUOTE}?\]?{_TYPE}?{_WS}{_ASSIGN}{_WS}{_WRAPPER}?",
        _ANY,
    ),
    # Kubernetes, ECS and XML name-value pairs; Terraform variables; plists; XML elements
    (Link.STATES, rf"{QUOTE}?{_ATTRIBUTES},?{_GAP}{_VALUE_FIELD}{_WS}[:=]{_WS}", _ANY),
    (Link.STATES, rf"{QUOTE} \{{(?:{_GAP}\w+ += (?:\w+|{_TEXT}))*?{_GAP}default += ", _QUOTED),
    (
        Link.STATES,
        rf"</(?i:key|[a-z-]*name)>{_GAP}<(?i:string|[a-z-]*value)>{_GAP}",
        _ELEMENT,
    ),
    (Link.ENCLOSES, rf"{QUOTE}?{_ATTRIBUTES}>{_GAP}(?:<[Vv]alue>{_GAP})?{_CDATA}?", _ELEMENT),
    (Link.ADJOINS, rf"{QUOTE}?{_WS},{_GAP}(?:default=)?", _QUOTED),  # setenv("NAME", "value")
    (Link.ADJOINS, r"\(", _QUOTED),  # setName("value")
    (Link.ADJOINS, rf"{BLANK}+(?:is:? |[|?] +)?|\*\*:? |:\*\* ", _UNUSUAL),  # flags, prose, tables
)

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-."
_SCHEME = lazy_regex(
    r"(?i:bearer|basic|token|bot|api-?key|key|oauth|negotiate|ntlm|ssws|splunk|sso-key)[ +]"
)
_LINE_START = lazy_regex(r"(?:^|\n|\\n|\d[\t:→])[+-]?\Z")
_DECLARES = lazy_regex(r"(?:\b(?:ENV|ARG|set|setx|setenv|SetEnv|set -g?x|define) +)\Z")
_SETS = lazy_regex(
    r"(?i)(?:env|environ\.get|default|define|property|variable|fetch|set|put|setopt)\s*\(\s*(?:\\*.)?\Z"
)
_CLOSING_TAG = lazy_regex(rf"{_GAP}(?:</|\]\]>)")
_WORD_BEFORE = lazy_regex(r"(\w+) \Z")
_MAVEN_GROUP = lazy_regex(r"-?(?:com|org|io|net|dev|de|co|me|androidx|software)(?:\.[a-z\d-]+)+")
_MAVEN_ARTIFACT = lazy_regex(r"[a-z]+\d?[a-z]?(?:[.-][a-z]+\d?[a-z]?)*(?:[:-][\d$].*|:jar.*)?")
_USER_AND_PASSWORD = lazy_regex(r"[A-Za-z][\w.@-]*:(?![/:])(?=.*\d)(?=.*[A-Za-z])(\S{8,})")
_MADE_UP = lazy_regex(r"(?=.*\d|(?:[a-z]+-){3})(?!.*(?i:\bkey))\S{10,64}")
_SENTENCE = lazy_regex(
    r"[A-Za-z][a-z]*[.!?]?|\D*[^\x00-\x7f]\D*|.*[^\x00-\x7f]{2}.*|[A-Za-z]+'[a-z]{1,2}|[a-z]+(?:[_.:/|-][a-z]+|[A-Z][a-z]+)"
)


def _read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    rows = ((_LINKS[match.lastindex - 1][0], match.span(match.lastindex)) for match in matches)
    return _read_values(text, rows)


def _read_options(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    return _read_values(text, ((Link.ADJOINS, match.span(1)) for match in matches))


def _read_values(text: str, rows: Iterator[tuple[Link, Range]]) -> Iterator[Secret]:
    done = 0
    for link, (name_end, at) in rows:
        if name_end < done:
            continue
        window = text[max(0, name_end - 100) : name_end]
        before = window.rstrip(_NAME_CHARACTERS)
        if before.endswith("\\") and window[len(before)] in "nrt":
            before = window[: len(before) + 1]
        name = window[len(before) :]
        name = _qualified(name, before)
        if not (named := classify(name)):
            continue
        expect, kind = named
        operator = text[name_end:at]
        if operator == ":" and before.endswith((":", "//")):  # part of an ARN, or a URL's user
            continue
        start, end, quoted = read_literal(text, at)
        if operator == ":" and _is_maven_coordinate(name, text[start:end]):
            continue
        if link is Link.ADJOINS and operator.lstrip().startswith(",") and not _is_constant(name):
            continue  # neighbours in a list of arguments
        if name == "PASS" and before.endswith("--- "):  # a line of `go test`
            continue
        if not quoted and end - start > 512:  # too slow to read again from each name inside it
            done = end - 128
        if link is Link.ENCLOSES:
            end = start + len(re.sub(r"\]\]>?\Z", "", text[start:end]))
            if not _CLOSING_TAG.match(text, end):
                end = start
        if not quoted and operator.lstrip("\\").startswith('":') and text[start:end].isdigit():
            continue  # a placeholder cannot stand for a JSON number
        if scheme := _SCHEME.match(text, start, start + 12):
            start, end, _ = read_literal(text, scheme.end())
            found = _is_credential(text[start:end])
        else:
            stated = link in (Link.STATES, Link.ENCLOSES) or _is_stated(before, name, operator)
            if expect is Expected.UNLIKELY and before.endswith(("?", "&")):
                expect = Expected.MAYBE
            value = unescaped(text[start:end])
            found = end > start and _accepts(link, expect, name, value, quoted, stated)
        if found:
            yield Secret(start, end, kind)
            done = end


def _qualified(name: str, before: str) -> str:
    """In prose a name may be two words: "API key"."""
    word = _WORD_BEFORE.search(before[-20:]) if name.lower() == "key" else None
    return f"{word[1]}_key" if word and qualifies_key(word[1]) else name


def _is_constant(name: str) -> bool:
    return name.rpartition(".")[2].isupper()


def _is_maven_coordinate(name: str, value: str) -> bool:
    return bool(_MAVEN_GROUP.fullmatch(name) and _MAVEN_ARTIFACT.fullmatch(value))


def _repeats_name(name: str, value: str) -> bool:
    """As a constant does that spells out its own name: `TLS_PSK_AES_128 = "PSK-AES128"`."""
    parts = words(value[:100])
    return len(parts) > 1 and set(parts) <= set(words(name))


def is_secret_value(expect: Expected, name: str, value: str) -> bool:
    """For a name and a value that were parsed already."""
    if scheme := _SCHEME.match(value):
        return _is_credential(value[scheme.end() :])
    return _accepts(Link.ASSIGNS, expect, name, value, quoted=True, stated=name.isupper())


def _is_credential(value: str) -> bool:
    return is_random(value, 8) or is_login(value)


def _is_stated(before: str, name: str, operator: str) -> bool:
    """Whether this is configuration or a command line, where a bare word is no variable."""
    if operator.strip() in ("::=", ":::=", "?="):  # only make has these
        return True
    if operator in ("=", ":-"):
        return (
            name.isupper()
            or name.startswith("-")
            or (before.endswith((";", "?", "&", ":")) and "." not in name)
            or _LINE_START.search(before[-5:]) is not None
        )
    if operator.isspace():
        return name.startswith("--") or (name.isupper() and bool(_DECLARES.search(before[-12:])))
    if "," in operator and name.startswith("CURLOPT_"):
        return operator.lstrip().startswith(",")  # the constant itself, not its name in a list
    if "," in operator:
        return name.startswith("--") or _SETS.search(before[-32:]) is not None
    return operator == "(" and name.rpartition(".")[2].startswith(("set", "with", "Set", "With"))


def _accepts(
    link: Link, expect: Expected, name: str, value: str, quoted: bool, stated: bool
) -> bool:
    if _repeats_name(name, value):
        return False
    if link is Link.ADJOINS:
        if not stated:
            return _is_plainly_secret(expect, name, value)
        if not quoted and (value[0] == "-" or value.isupper() or _SENTENCE.fullmatch(value)):
            return False  # usage text: "--password PASSWORD", "the --password option"
    if name.lower().endswith(("auth", "login", "creds", "credentials")):
        login = _USER_AND_PASSWORD.fullmatch(value)
        if login and (stated or quoted) and fits(Expected.TOKEN, login[1]):
            return True
    if not quoted and is_code(value) and not (stated and _is_word(value)):
        return False
    if name.lower().endswith("mnemonic"):  # a wallet's seed words, but not a menu's shortcut
        return re.fullmatch(r"[a-z]+(?: [a-z]+){11,23}", value) is not None
    if expect is Expected.PASSWORD:
        if " " in value:
            return _is_phrase(name, value, stated)
        if not stated and _SENTENCE.fullmatch(value) and not (value.islower() and value.isalpha()):
            return False  # a label, in whatever language, or the name of something
    if fits(expect, value) or (name.lower().endswith("auth") and is_login(value)):
        return True
    made_up = expect is Expected.TOKEN and stated and name.isupper() and _MADE_UP.fullmatch(value)
    return bool(made_up) and not names_credential(value) and is_password(value)


def _is_word(value: str) -> bool:
    return not re.match(r"[\w.]*[(\[]|[a-z_]+(?:\.\w+)+$", value) or is_random(value, 12)


def _is_phrase(name: str, value: str, stated: bool) -> bool:
    is_likely = stated or name.lower().endswith(("phrase", "psk"))
    app_password = re.fullmatch(r"[a-z]{4}(?: [a-z]{4}){3}", value)
    return bool(is_likely or app_password) and value[-1] not in ":. " and is_password(value)


def _is_plainly_secret(expect: Expected, name: str, value: str) -> bool:
    if is_code(value) or not any(map(str.isdigit, value[:64])):
        return False
    if expect is Expected.PASSWORD:
        return bool(re.fullmatch(r"[\w!@#$%^&*+~-]{8,}", value)) and fits(expect, value)
    is_telling = name.lower().endswith(("secret", "key"))  # "token" also stands before ids
    return expect is Expected.TOKEN and fits(
        Expected.MAYBE if is_telling else Expected.UNLIKELY, value
    )


def _recognizer(name: str, column: int) -> Recognizer:
    rows = "|".join(f"({operator}){begins[column]}" for _, operator, begins in _LINKS)
    return Recognizer(f"{name}(?:{rows})", _read)


RECOGNIZERS = (
    _recognizer(PASSWORD_NAME, 0),
    _recognizer(TOKEN_NAME, 1),
    Recognizer(r"(?i:unseal|recovery) (?i:key)( \d+: +)\S{16}", _read_options),
    Recognizer(r"-(?:pass(?:word|wd|phrase)?|token|secret|key)( +)\S{8}", _read_options),
)
