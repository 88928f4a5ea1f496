"""Makes text from a log fit for a report."""

import re
from functools import cache
from typing import Any

from ctxsieve.audit.leaks import HOME_FOLDER
from ctxsieve.privacy.placeholders import LOCAL_PATH, PLACEHOLDER, PRIVATE_FILE, splice
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text.encoding import to_bytes
from ctxsieve_protocol.audit import Location

_LONGEST = 160
_ALIAS = re.compile(r"[/\\]ws-[0-9a-f]{6}\b(?P<inside>[/\\])?|(?P<home>[/\\]home-[0-9a-f]{6}\b)")


class Wording:
    """Redacts once more, with all that every log has taught, and only then shortens."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.name = cache(self._name)

    def __call__(self, text: str) -> str:
        redacted = HOME_FOLDER.sub("~", _ALIAS.sub(_familiar, self._redactor.text(text).text))
        line = " ".join(_plain(redacted).split())
        return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"

    def at(self, location: Location) -> dict[str, Any]:
        return dict(location, session=self.name(location.session), file=self.name(location.file))

    def _name(self, text: str) -> str:
        """A file or session, which the user must be able to find: only secrets are taken out."""
        found = (f for f in self._redactor.find(text) if f.kind not in (LOCAL_PATH, PRIVATE_FILE))
        return _plain(splice(text, ((f.start, f.end, f.placeholder) for f in found)))


def _familiar(alias: re.Match[str]) -> str:
    return "~" if alias["home"] else "" if alias["inside"] else "."


def _plain(text: str) -> str:
    """A placeholder's hash must not show, since the audit's key is no secret."""
    named = PLACEHOLDER.sub(lambda m: f"[{(m['kind'] or PRIVATE_FILE).replace('_', '-')}]", text)
    return to_bytes(named).decode(errors="replace")
