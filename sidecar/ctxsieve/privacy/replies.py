"""Makes the model's tool calls ready to run, or refuses them."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ctxsieve.actions import arguments_of, likely_action, strings_of
from ctxsieve.actions.patches import sections_of
from ctxsieve.actions.refused import OPENING
from ctxsieve.actions.roles import with_role
from ctxsieve.actions.script import strings_in_script
from ctxsieve.privacy import access, refusals
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.memory import PrivacyMemory
from ctxsieve.privacy.placeholders import LOCAL_PATH, Finding
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.refusals import Refused, UnknownPlaceholder
from ctxsieve.privacy.restore import Restorer
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.tools import ToolRoles
from ctxsieve.shell import programs
from ctxsieve.transcript import Part
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.files import MOST_TEXT, read_text, walk
from ctxsieve_protocol import privacy as wire

_RELEARN_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Restored:
    call: Part
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None  # for the model; the call is then as it came, and must not run


@dataclass
class Replies:
    workspace: Workspace
    guard: Guard
    tools: ToolRoles
    note_restored: Callable[[str, Sequence[wire.Finding]], None]  # in a session's ledger
    note_call: Callable[[str, Part], None]

    def restore(
        self, session: str | None, call: Part, roles: Mapping[str, str] | None = None
    ) -> Restored:
        """By default, the tools have the `roles` that they had in the session's last request."""
        if session is not None:
            self.note_call(session, call)
        if not call.role:
            call = with_role(call, self.tools.of(session) if roles is None else roles)
        redactor, memory = self.guard.snapshot([call]), self.guard.memory
        memory.provenance.note_call(call.text, redactor.rules)
        memory.provenance.note_restored(call.text)
        try:
            writes_private = _protect_private_files(memory, redactor.paths, call)
            try:
                text = (restorer := Restorer(redactor, call)).arguments()
            except UnknownPlaceholder:
                redactor.vault.keep_found(redactor.find(restorer.present()))
                self.relearn(redactor)
                text = (restorer := Restorer(redactor, call)).arguments()
        except Refused as refusal:
            return Restored(call, refusal=f"{OPENING} {refusal}")
        for restored, edits in restorer.undo.items():
            memory.note_written(restored, edits)
        for content in _contents(call.with_text(text), redactor.paths) if writes_private else ():
            memory.note_authored(content)
        if not call.is_implied and (shown := access.private_shown(call, redactor.paths)):
            memory.note_private_read(call.call_id, shown[:20])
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


def _protect_private_files(memory: PrivacyMemory, paths: Paths, call: Part) -> bool:
    """Raises Refused, or returns whether the call writes a private file where nothing is lost."""
    writes_private = False
    for path, composed, certain in access.replaced(call, paths):
        rule = paths.rule(path)
        # Other tools' rules often list build output, which programs may well write anew.
        if rule is None or not (rule.content or composed):
            continue
        text = paths.disk.text(path)  # none if it is binary or cannot be read
        is_known = text and (not text.strip() or memory.is_authored(text))
        if paths.disk.size(path) and not is_known:
            name = paths.name(path)
            raise refusals.replaces_private(name) if certain else refusals.may_replace_private(name)
        writes_private = True
    return writes_private


def _contents(call: Part, paths: Paths) -> Iterator[str]:
    """Each text that the call may make a whole file of."""
    action, arguments = likely_action(call), arguments_of(call.text)
    texts = [text for _, text, _ in strings_of(arguments)]
    if action.scripted:
        texts = [it.value(arguments["input"]) for it in strings_in_script(arguments["input"])]
    for command in access.script_of(action, paths).commands:
        texts += command.documents
        if command.program in programs.ECHOES:
            texts.append(" ".join(programs.operands(command)).replace("\\n", "\n"))
    for text in texts:
        yield text
        for section in sections_of(text):
            yield "\n".join(line[1:] for line in section.text.split("\n") if line.startswith("+"))
