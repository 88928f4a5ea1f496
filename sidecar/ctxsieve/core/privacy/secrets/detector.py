"""Runs the rules: one pass picks those that match at all, then each of them reads alone."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import re2

from ctxsieve.core.errors import ConfigError
from ctxsieve.core.privacy.secrets import tokens
from ctxsieve.core.privacy.secrets.rule import Secret
from ctxsieve.core.privacy.secrets.values import is_blanked, is_wordy, words


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 64 << 20
    options.log_errors = False
    return options


@cache
def _picker() -> Any:
    picker = re2.Set.SearchSet(_options())
    for rule in tokens.RULES:
        picker.Add(rule.pattern)
    picker.Compile()
    return picker


class Detector:
    def __init__(self, extra_rules: Sequence[tuple[str, str]] = ()) -> None:
        for name, pattern in extra_rules:
            try:
                re2.compile(pattern.encode(), _options())
            except re2.error:
                raise ConfigError(f"secret rule {name!r} is not a valid RE2 pattern") from None
        self._extra = extra_rules

    def find(self, text: str) -> list[Secret]:
        data = text.encode("ascii", "replace")
        found: list[Secret] = []
        for index in sorted(_picker().Match(data) or ()):
            rule = tokens.RULES[index]
            found += rule.read(text, re2.finditer(rule.pattern.encode(), data, _options()))
        for name, pattern in self._extra:
            for match in re2.finditer(pattern.encode(), data, _options()):
                found.append(Secret(*match.span(min(match.re.groups, 1)), name))
        kept: list[Secret] = []
        for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
            if secret.end > secret.start >= (kept[-1].end if kept else 0):
                kept.append(secret)
        return kept


def looks_secret(name: str, value: str) -> bool:
    named = not {"password", "secret", "token", "key"}.isdisjoint(words(name)[-1:])
    return named and len(value) >= 8 and not (is_blanked(value) or is_wordy(value))
