"""Whether a line or a value is rare enough to give away where it came from."""

import re

from ctxsieve.privacy.secrets.values import is_blanked, is_random, words
from ctxsieve.text.patterns import lazy_regex

_COMMON = frozenset(
    """
    about access account add admin after all also and any api app append application are arg args
    argument array assert async attr attribute auth await aws base been before block body bool
    boolean break bucket buffer build but bytes cache call can case cast catch central change char
    check class claude client close code codex com command config connection console const content
    context continue count create current data database date debug def default del delete demo
    description dev development dict dir directory disabled div docker does double each east echo
    elif else email embedding empty enabled encoding end entry enum env environment equal err error
    event example except exception exists exit expect expected export extends false field file
    filename final finally find first flash float for format found from func function gemini get
    global gpt group haiku handle handler has have header headers host href html http https import
    include index info init input instance int integer interface internal into invalid isinstance
    item items iter join json key keys kwargs lambda large last latest len length let level lib line
    lines list load local localhost log logger logging main map match max may message method min
    mini mode model module mongodb msg must mut mysql name names new next nil node none north not
    null number obj object one only open option optional options opus org other out output override
    package param parameter params parse parser pass password path png port post postgres postgresql
    prefix print private pro process prod production project properties property protected pub
    public push python query raise raises range read redis region remove replace repr request
    require required response result results return returns root run script secret see self server
    service session set settings setup should size small sonnet source south split sqlite src
    staging start state static status stderr stdout str string strip struct super switch sys table
    target test testing tests text than that the then this throw time timeout title tmp todo token
    true try tuple type typeof undefined update uri url use used user username using utf val value
    values var version void warning was web west when where which while will with write www yield
    you your
    """.split()  # noqa: SIM905
)
_BOILERPLATE = lazy_regex(
    r"^[^\w\n]*+(?:"
    r"(?:import|package|using|use)(?: static)? [\w.:*]++(?:, [\w.]++| as \w++|\{.*)*+;?\s*$"
    r"|from [\w.]++ import .*|import .* from .*|include [<\"].*"
    r"|(?:usr/)?bin/.*|(?:BEGIN|END) [A-Z ]++-.*|(?:DOCTYPE|xml version|meta \w++=).*"
    r"|.{0,80}?(?:SPDX-License|[Aa]ll [Rr]ights [Rr]eserved|under the .{0,20}[Ll]icense).*)",
    re.M,
)
_WEIGHT = 10  # characters in uncommon words
_CODE = lazy_regex(r"[=(){}<>\[\]_]|:\s*$|\w\.\w\w")
_LOCAL = lazy_regex(r"[\w+]+://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|[a-z-]+)(?::\d+)?(?:/|$)")
_PATH = lazy_regex(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]|\w+:///")
# A time zone or a class, as settings name them.
_STOCK = lazy_regex(
    r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)/[A-Za-z_/]+"
    r"|(?:[a-z_]+\.){2,}(?:[A-Z][a-z]+){2,}"
)
_ADDRESS = lazy_regex(r"(?!127\.|0\.|255\.)\d{1,3}(?:\.\d{1,3}){3}")


def _weight(text: str) -> int:
    uncommon = {w for w in words(text) if len(w) > 2 and w not in _COMMON}
    foreign = 0 if text.isascii() else sum(2 for c in text if c.isalpha() and not c.isascii())
    return sum(map(len, uncommon)) + foreign


def is_telling(text: str) -> bool:
    """Whether these lines identify their file, unlike `import os` or `return self.value`."""
    text = _BOILERPLATE.sub("", text[:2000])
    weight, pieces = _weight(text), text.split()
    # Code repeats itself from file to file far more than sentences do.
    is_sentence = len(pieces) >= 4 and not _CODE.search(text)
    return weight >= (4 if is_sentence else _WEIGHT) or any(map(is_random, pieces))


def is_commonplace(line: str) -> bool:
    """Whether any file might hold this line."""
    line = _BOILERPLATE.sub("", line[:2000])
    return not (_weight(line) or re.search(r"\d{3}", line))


def is_stock(value: str) -> bool:
    return _STOCK.fullmatch(value) is not None


def is_rare(value: str, *, named: bool) -> bool:
    """Whether it can be masked wherever it stands without hitting innocent text.

    `named` is for a value that is known to be sensitive, which lowers the bar.
    """
    if len(value) < (6 if named else 8) or len(set(value)) < 4:
        return False
    if not named and is_blanked(value.replace(".example", "")):
        return False
    if is_random(value, 12) and "://" not in value:
        return True
    is_local = all(map(_LOCAL.match, re.split(r", ?(?=\w+://)", value)))  # as in a list of origins
    if is_local or "${" in value or (_PATH.match(value) and not named):
        return False
    if value.isdigit():
        return len(value) >= (8 if named else 10) and not value.endswith("000")
    if value.isascii() and value.isalpha() and len(words(value)) == 1:
        return named and len(value) >= 9 and value.lower() not in _COMMON
    if _ADDRESS.fullmatch(value):
        return True
    if named:
        return _weight(value) >= 4 or is_random(value, 8)
    return len(value) >= 12 and _weight(value) >= 6
