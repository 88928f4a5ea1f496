"""The values in small private files, which each process holds in memory.

Unlike a fingerprint, a value can be searched for in every spelling, and be restored. An env file is
known by its values alone, since its other lines stand in public files too.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.privacy.index.known import Label, places
from ctxsieve.privacy.index.reading import public_keys
from ctxsieve.privacy.placeholders import PRIVATE_FILE, PRIVATE_VALUE, VARIABLE, Span, splice
from ctxsieve.privacy.rarity import is_rare, is_stock, is_telling
from ctxsieve.privacy.rules.sources import EXAMPLES
from ctxsieve.privacy.secrets import Detector, looks_secret
from ctxsieve.privacy.secrets.values import is_random
from ctxsieve.privacy.variables import definitions
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.files import MOST_TEXT, read_text

_VALUES_PER_FILE = 300
_SETTINGS_FILE = lazy_regex(r"\.(?:json|ya?ml|toml|ini|cfg|conf|properties|tfvars)$|credentials$")
_TOKEN = lazy_regex(r"[\w+/=-]{16,200}")
_CREDENTIAL_NAME = lazy_regex(r"(?i)(?:^|_)(?:pass(?:word|wd)?|pwd?|pin|secret|token|key)$")
_ORDINARY_NAME = lazy_regex(
    r"(?:^|_)(?:APP|APP_NAME|PROJECT_NAME|SERVICE_NAME|MODULE|CLASS|BACKEND|ENGINE|DRIVER|ENV"
    r"|ENVIRONMENT|MODE|LEVEL|FORMAT|LOCALE|LANG|REGION|MODEL|IMAGE|PROFILES?|OPTIONS|OPTS)$"
)
_PLAIN_WORDS = lazy_regex(r"(?:(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,8}+|\d{1,5}+|[-_.:/=,() ]++)[a-z]?)++")
_SIGN = lazy_regex(r"""\\*+["']?[ \t]*+[=:][ \t]*+\\*+["']?""")
_WORD_GOES_ON = lazy_regex(r"\.?\w")
# Where a project repeats its ordinary settings for all to see.
_COMPANIONS = ("*compose*.y*ml", "Dockerfile*", "README*", "Makefile", "Procfile", "package.json")
_COMPANIONS_BELOW = (".github/workflows/*.y*ml", ".gitlab-ci.yml", ".flaskenv", "pyproject.toml")


@dataclass(frozen=True, slots=True)
class FileValues:
    rare: dict[str, Label]  # masked wherever they stand
    definitions: tuple[tuple[str, str], ...] = ()  # an env file's names and values
    weak: tuple[tuple[str, str], ...] = ()  # credentials so common that they need their name


def file_values(name: str, text: str, detector: Detector) -> FileValues:
    text = splice(text, ((start, end, "") for start, end in public_keys(text)))
    values: dict[str, Label] = {}
    for value, label in _values(name, text, detector):
        values.setdefault(value, label)
        if len(values) == _VALUES_PER_FILE:
            break
    return FileValues(values)


def env_values(path: Path, name: str, text: str, detector: Detector) -> FileValues:
    defined = tuple(definitions(text))
    examples = "\n".join(_examples(path))
    public = {path.parent.name, *(value for _, value in definitions(examples))}
    found = dict(_secrets(name, text, detector))
    rare: dict[str, Label] = {}
    plain: list[tuple[str, str]] = []  # nothing says that these are secret
    weak: list[tuple[str, str]] = []
    for variable, value in defined:
        is_secret = looks_secret(variable, value)
        if not value or value in public or (not is_secret and _is_ordinary(variable, value)):
            continue
        if is_rare(value, named=is_secret):
            rare.setdefault(value, (VARIABLE, variable))
            if not is_secret and not any(secret in value for secret in found):
                plain.append((variable, value))
            # A tool may put a number before each line of it.
            lines = value.splitlines() if "\n" in value else ()
            rare |= {line: (VARIABLE, variable) for line in lines if is_rare(line, named=False)}
        elif _CREDENTIAL_NAME.search(variable):
            weak.append((variable, value))
    if plain or weak:
        secrets = (rare.keys() | found.keys()) - {value for _, value in plain}
        shared = _shared(path, [*plain, *weak], secrets)
        rare = {value: label for value, label in rare.items() if value not in shared}
        weak = [(variable, value) for variable, value in weak if value not in shared]
    rare = {value: label for value, label in found.items() if value not in public} | rare
    for comment in re.findall(r"(?m)^[ \t]*+#[ \t#]*+(.{15,2000}+)", text.replace("\r", "\n")):
        if is_telling(comment) and comment not in examples and not _is_setting(comment):
            rare.setdefault(comment.rstrip(), (PRIVATE_FILE, name))
    return FileValues(rare, defined, tuple(weak))


def find_weak(text: str, weak: Iterable[tuple[str, str]]) -> Iterator[Span]:
    """Where a common value stands beside the name that makes it a credential."""
    for name, value in weak:
        for at in places(text, name):
            sign = _SIGN.match(text, at + len(name))
            if sign and text.startswith(value, sign.end()):
                end = sign.end() + len(value)
                if not _WORD_GOES_ON.match(text, end):
                    yield Span(sign.end(), end, VARIABLE, name)


def _values(name: str, text: str, detector: Detector) -> Iterator[tuple[str, Label]]:
    for key, value in definitions(text) if _SETTINGS_FILE.search(name) else ():
        is_secret = looks_secret(key, value)
        # Plain words under a key are as likely a path, type or title.
        if (is_secret or re.search(r"\d|@|://", value)) and is_rare(value, named=is_secret):
            yield value, (PRIVATE_VALUE, name)
    yield from _secrets(name, text, detector)


def _secrets(name: str, text: str, detector: Detector) -> Iterator[tuple[str, Label]]:
    for found in detector.find(text):
        if is_rare(value := text[found.start : found.end], named=True):
            yield value, (found.kind, name)
    for token in _TOKEN.findall(text, 0, 100_000):
        if "=" not in token.rstrip("=") and is_random(token):
            yield token, (PRIVATE_VALUE, name)


def _is_ordinary(variable: str, value: str) -> bool:
    """Whether it names the project's own code or a mode, which errors and public files show."""
    is_plain = _ORDINARY_NAME.search(variable) and _PLAIN_WORDS.fullmatch(value)
    return bool(is_plain and not is_random(value)) or is_stock(value)


def _is_setting(comment: str) -> bool:
    """Whether it is an ordinary setting that was switched off."""
    return any(
        name.isupper() and (is_stock(value) or not is_rare(value, named=False))
        for name, value in definitions(comment)
    )


def _examples(env_file: Path) -> Iterator[str]:
    for word in EXAMPLES:
        for name in sorted({f"{env_file.name}.{word}", f".env.{word}", f"{word}.env"}):
            yield read_text(env_file.with_name(name), MOST_TEXT)


def _shared(env_file: Path, settings: list[tuple[str, str]], secrets: set[str]) -> set[str]:
    """The values that a companion file gives under the same name. A copy does not count."""
    shared: set[str] = set()
    for pattern in (*_COMPANIONS, *_COMPANIONS_BELOW):
        for path in env_file.parent.glob(pattern):
            text = read_text(path, MOST_TEXT)
            if not any(secret in text for secret in secrets):
                shared.update(
                    value
                    for name, value in settings
                    if value in text
                    and re.search(rf"\b{re.escape(name)}\W{{1,8}}{re.escape(value)}(?!\w)", text)
                )
    return shared
