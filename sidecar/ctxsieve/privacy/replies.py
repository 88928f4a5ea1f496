"""Makes the model's tool calls ready to run, or refuses them."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ctxsieve.actions import action_of
from ctxsieve.privacy import access
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.literals import strings_in
from ctxsieve.privacy.memory import PrivacyMemory
from ctxsieve.privacy.placeholders import LOCAL_PATH, PLACEHOLDER, Finding
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.restore import Refused, Restorer, UnknownPlaceholder
from ctxsieve.privacy.script import unescaped
from ctxsieve.transcript import Part
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.files import MOST_TEXT, read_text, walk
from ctxsieve_protocol import privacy as wire

_RELEARN_SECONDS = 1.0
_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)[^\n]*\n(.*?)\n\s*\1\b", re.S)
_ADDED_FILE = re.compile(r"\*\*\* Add File: .*((?:\n\+.*)+)")


@dataclass(frozen=True, slots=True)
class Restored:
    call: Part
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None  # for the model; the call is then as it came, and must not run


@dataclass
class Replies:
    workspace: Workspace
    guard: Guard
    note_restored: Callable[[str, Sequence[wire.Finding]], None]  # in a session's ledger

    def restore(self, session: str | None, call: Part) -> Restored:
        redactor = self.guard.snapshot([call])
        targets = access.changed(call, action_of(call), redactor.paths)
        present = cache(lambda: "\n".join(map(read_text, targets)))
        attempt = partial(Restorer, redactor, call, present)
        try:
            _protect_private_files(self.guard.memory, redactor, call)
            if access.is_foreign_write(call, action_of(call)):
                _protect_values(redactor, call, present())
            try:
                text = (restorer := attempt()).arguments()
            except UnknownPlaceholder:
                redactor.vault.keep_found(redactor.find(present()))
                self.relearn(redactor)
                text = (restorer := attempt()).arguments()
        except Refused as refusal:
            return Restored(call, refusal=f"ctxsieve did not let this call run. {refusal}")
        for restored, edits in restorer.undo.items():
            self.guard.memory.note_written(restored, edits)
        values = [finding for finding in restorer.findings if finding.kind != LOCAL_PATH]
        if session is not None and values:
            self.note_restored(session, self.guard.findings(values))
        return Restored(call.with_text(text), tuple(restorer.findings))

    def relearn(self, redactor: Redactor) -> None:
        """Values are never stored, so after a restart they are looked for where they came from."""
        for value in redactor.finder.known.values:
            redactor.vault.keep(value)
        deadline = time.monotonic() + _RELEARN_SECONDS
        for root in self.workspace.roots:
            for path in walk(root):
                if time.monotonic() > deadline:
                    return
                redactor.vault.keep_found(redactor.find(read_text(path, MOST_TEXT)))


def _protect_values(redactor: Redactor, call: Part, present: str) -> None:
    """A tool that may be remote gets no value, so it would write the placeholder over it."""
    for found in PLACEHOLDER.finditer(call.text):
        if (value := redactor.vault.value(found)) and value in present:
            raise Refused(
                f"{found[0]} stands for a private value, which is not put back for this tool. "
                "Use the built-in edit tool, or leave that line untouched."
            )


def _protect_private_files(memory: PrivacyMemory, redactor: Redactor, call: Part) -> None:
    paths = redactor.paths
    for path, composed in access.replaced(call, action_of(call), paths):
        rule = paths.rule(path)
        # Other tools' rules often list build output, which programs may well write anew.
        if rule is None or not (rule.content or composed):
            continue
        text = read_text(path)  # none if it is binary or cannot be read
        known = (not text.strip() or memory.is_authored(text)) if text else False
        if paths.real_file(path) and Path(path).stat().st_size and not known:
            raise Refused(
                f"It would replace {paths.name(path)}, a private file whose content you have not "
                "seen. Append to it, write another file, or ask the user to change it."
            )
        literals = strings_in(call.text)
        for string in (
            [it.value for it in literals] if literals else [call.text, unescaped(call.text)]
        ):
            bodies = [body for _, body in _DOCUMENT.findall(string)]
            bodies += (body.replace("\n+", "\n") for body in _ADDED_FILE.findall(string))
            for body in bodies or [string]:
                memory.note_authored(body)
