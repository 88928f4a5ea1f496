"""What a file is, by its name and its first lines."""

import re

from ctxsieve.text.patterns import lazy_regex

_PROSE = lazy_regex(r"\.(?:md|mdx|markdown|rst|txt|adoc)$|(?:^|/)readme$", re.I)
_TEST = lazy_regex(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata|fixtures|e2e|benchmarks?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py)$|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+$"
)
LOCKFILE = lazy_regex(
    r"(?:\.lock|\.lockb|\.lockfile|[-.]lock\.(?:json|ya?ml|hcl)"
    r"|/(?:npm-shrinkwrap\.json|go\.sum|Package\.resolved|pylock\.toml))$"
)
GENERATED_FILE = lazy_regex(
    r"(?:\.min\.(?:[cm]?js|css)|\.(?:[cm]?js|css|ts)\.map|\.snap|_pb2(?:_grpc)?\.pyi?|\.tsbuildinfo"
    r"|\.pb\.(?:go|cc|h)|\.(?:g|freezed)\.dart|\.(?:generated|[Dd]esigner)\.\w+)$"
)
_NO_SOURCE = lazy_regex(r"/(?:dist|vendor|__generated__)/|\.egg-info/|\.svg$")
_GENERATED_NOTICE = lazy_regex(
    r"^[^\w\n]{1,12}(?:@generated\b"
    r"|(?:(?:this (?:file|code) (?:is|was|has been)|code|file) )?"
    r"(?:(?:auto(?:matically)?|machine)[- ]?generated\b(?= *(?:by|from|with|file|code|[^\w\s]|$))"
    r"|generated (?:automatically |file\b|code\b|by |with ))"
    r"|(?=.{0,200}generated\b).{0,200}\bdo not (?:edit|modify))",
    re.I | re.M,
)
_NOTICE_LINES = 8
_MINIFIED_LINE = 1000  # characters, on average


def is_prose(name: str) -> bool:
    return _PROSE.search(name) is not None


def is_log(name: str) -> bool:
    return name.lower().endswith((".log", ".out", ".err"))


def is_test(name: str) -> bool:
    return _TEST.search(name) is not None


def has_generated_name(name: str) -> bool:
    """Also what is built, vendored or drawn. The patterns want a slash before each name."""
    path = f"/{name}"
    return bool(LOCKFILE.search(path) or GENERATED_FILE.search(path) or _NO_SOURCE.search(path))


def says_it_is_generated(text: str) -> bool:
    top = "\n".join(text[:2000].splitlines()[:_NOTICE_LINES])
    return _GENERATED_NOTICE.search(top) is not None


def has_generated_text(name: str, text: str) -> bool:
    """It says so in a comment at its top, or it is minified."""
    if says_it_is_generated(text):
        return True
    lines = max(text.count("\n"), text.count("\r")) + 1
    return not is_prose(name) and len(text) > _MINIFIED_LINE * (lines + 1)
