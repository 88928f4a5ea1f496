"""The steps before redacting: a snapshot of the rules and files, and learning new secrets."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import SieveError
from ctxsieve.privacy import access, listings
from ctxsieve.privacy.environment import VariableRule, aliases_for, home_folder, private_variables
from ctxsieve.privacy.finder import Finder
from ctxsieve.privacy.followed import FollowedProjects
from ctxsieve.privacy.index.coverage import gap_alerts
from ctxsieve.privacy.index.known import Known, Label, spellings
from ctxsieve.privacy.index.prefilter import NgramPrefilter
from ctxsieve.privacy.index.private_files import PrivateFiles
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.privacy.index.survey import Survey
from ctxsieve.privacy.memory import PrivacyMemory
from ctxsieve.privacy.placeholders import Finding, Vault
from ctxsieve.privacy.redact import Redacted, Redactor, answered, may_stand_bare
from ctxsieve.privacy.rules.rulebook import Rulebook
from ctxsieve.privacy.secrets import Detector
from ctxsieve.privacy.variables import Assignments
from ctxsieve.store import Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.privacy_settings import DefaultPrivacy, Sections, privacy_settings

if TYPE_CHECKING:
    from ctxsieve_protocol import privacy as wire

_MOST_LEARNT = 4000


class Guard:
    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        keys: WorkspaceKeys,
        purge: Callable[[], None],
        progress: IndexProgress,
    ) -> None:
        """`purge` redacts all that the workspace has stored again."""
        self._workspace, self._store, self._purge_store = workspace, store, purge
        self._lock, self._purging = threading.Lock(), threading.Lock()
        self._vault, self._seeded = Vault(store.key), NgramPrefilter(listings.CUE)
        self._learnt = self._known = Known({}, self._seeded)
        self._values: dict[str, Label] = {}  # that `_known` finds in all their spellings
        self._made_up: frozenset[str] = frozenset()
        self._given: dict[str, str] = {}
        self._followed = FollowedProjects(store, keys.state)
        self._setup: tuple[tuple[Path, ...], tuple[Path, ...], Sections] | None = None
        self._redactor: Redactor | None = None
        self._purge_due = False
        self.memory = PrivacyMemory(store, keys.state)
        self._progress = progress
        self._files = PrivateFiles(store, store.fingerprint(keys.state), self.memory, progress)
        self.variables: list[VariableRule] = []

    def snapshot(self, calls: Iterable[Part] = ()) -> Redactor:
        """Under the rules and files as they are now, above all where these new calls have been."""
        with self._indexing():
            redactor = self._current(calls)
            due, self._purge_due = self._purge_due, False
        if due:
            # The caller may hold a session's lock. Until this is done, reading redacts again.
            threading.Thread(target=self._purge_quietly, name="purge").start()
        return redactor

    def learn(
        self, redactor: Redactor, messages: Sequence[Message], calls: Mapping[str, Part] = {}
    ) -> Redactor:
        """A redactor that masks the messages' secrets wherever they stand, in whichever order.

        Their placeholders become restorable. `calls` are those made before the messages.
        """
        ready: dict[tuple[Part, Part | None], Redacted] = {}
        made: dict[str, Part] = {}
        new: dict[str, Label] = {}
        strict = replace(redactor, rules_at=lambda _: None)  # spares nothing for its author's sake
        for message, part in ((it, part) for it in messages for part in it.parts):
            checkpoint()
            call = answered(part, made) or answered(part, calls)
            redacted = strict.part(part, call)
            if redacted.findings and message.role is Role.ASSISTANT:
                if own := self._made_up_in(message, redacted, redactor):
                    made_up = self._note_made_up(own)
                    redactor, strict = redactor.sparing(made_up), strict.sparing(made_up)
                redacted = redactor.part(part, call)
            ready[part, call] = redacted
            self._vault.keep_found(redacted.findings)
            new |= redactor.new_secrets(redacted.findings)
            if part.kind is Kind.CALL:
                made[part.call_id] = part.with_text(redacted.text)
        if new:
            redactor = redactor.knowing(self._note_secrets(new))
            for (part, call), redacted in ready.items():
                if may_stand_bare(new, part, redacted):
                    redacted = ready[part, call] = redactor.part(part, call)
                    self._vault.keep_found(redacted.findings)
        return replace(redactor, ready=ready)

    def redact(self, text: str) -> Redacted:
        """All three steps, for a text that arrives by itself."""
        message = Message(Role.USER, (Part(Kind.TEXT, text),))
        return self.learn(self.snapshot(), [message]).text(text)

    def settle(self, edited: Iterable[str] = ()) -> Redactor:
        """After a rule was added: returns once the store holds nothing that the rule covers.

        `edited` names files of rules that may lie deep in the workspace, and are read at once.
        """
        with self._indexing():
            redactor, self._purge_due = self._current(named=edited), False
        self._purge()
        return redactor

    def give(self, values: Mapping[str, str]) -> None:
        """Variables that only the harness knows."""
        with self._lock:
            if values.items() - self._given.items():
                self._given |= values
                self._redactor = None
                self.memory.ask_for_purge()

    def take_back(self, name: str) -> bool:
        """Whether the harness had given this variable."""
        with self._lock:
            self._redactor = None
            return self._given.pop(name, None) is not None

    @staticmethod
    def findings(findings: Iterable[Finding]) -> list["wire.Finding"]:
        from ctxsieve_protocol import privacy as wire

        counts = Counter((f.kind, f.placeholder, f.source) for f in findings)
        return [
            wire.Finding(kind=kind, placeholder=placeholder, source=source, count=count)
            for (kind, placeholder, source), count in counts.items()
        ]

    def _made_up_in(self, message: Message, redacted: Redacted, redactor: Redactor) -> set[str]:
        """A signature, or our note of one of its calls, says that the provider wrote it."""
        calls = (redactor.unrestored(call.text).text for call in message.of(Kind.CALL))
        if any(part.signed for part in message.parts) or any(map(redactor.rules_at, calls)):
            return self.memory.provenance.made_up(redacted.findings, self._vault)
        return set()

    def _note_made_up(self, values: set[str]) -> frozenset[str]:
        """Returns them all."""
        with self._lock:
            if len(self._made_up) < _MOST_LEARNT:
                self._made_up |= values
            self._redactor = self._redactor and self._redactor.sparing(self._made_up)
            return self._made_up

    def _note_secrets(self, new: Mapping[str, Label]) -> Known:
        """Returns all that is learnt."""
        with self._lock:
            learnt = self._learnt = self._learnt.extended(new, _MOST_LEARNT)
            self._redactor = self._redactor and self._redactor.knowing(learnt)
            return learnt

    @contextmanager
    def _indexing(self) -> Iterator[None]:
        """Holds the lock. A request that waits behind a long indexing can still be cancelled."""
        while not self._lock.acquire(timeout=0.2):
            checkpoint()
        try:
            with self._progress.running():
                yield
        finally:
            self._lock.release()

    def _current(self, calls: Iterable[Part] = (), named: Iterable[str] = ()) -> Redactor:
        roots, environ = self._workspace.roots, self._workspace.environ
        others = self._followed.of(roots, home_folder(environ))
        sections = privacy_settings((*roots, *others), environ)
        if (roots, others, sections) != self._setup:
            detector = Detector([rule for _, it in sections for rule in it.rules.items()])
            aliases = aliases_for(roots, environ, self._vault.digest, sections[0][1].aliases)
            rulebook = Rulebook(
                roots, home_folder(environ), self._workspace.home, sections, aliases, others
            )
            self._detector, self._survey = detector, Survey(rulebook, self._progress)
            self._setup, self._redactor = (roots, others, sections), None
        paths = self._survey.rulebook.paths
        touched = [path for call in calls for path in access.touched(call, paths)]
        if self._followed.follow(touched, paths):
            return self._current()
        if self._survey.refresh([*touched, *named]):
            self._redactor = None
        if self._redactor is None:
            self._redactor = self._build(sections)
        return self._redactor

    def _build(self, sections: Sections) -> Redactor:
        survey, allowed = self._survey, frozenset(sections[0][1].allow)
        index = self._files.index(survey, self._detector)
        variables = private_variables(
            sections,
            self._workspace.environ,
            self._given,
            index.definitions,
            lambda value: self._vault.digest(value) in allowed,
        )
        self.variables = variables.rules
        if (values := {**index.values, **variables.rare}) != self._values:
            spelled = {spelling: it for v, it in values.items() for spelling in spellings(v)}
            self._values, self._known = values, Known(spelled, self._seeded)
        known = self._known
        for value in [*known.values, *(v for named in variables.values.values() for v in named)]:
            self._vault.keep(value)
        registered = [*(name for _, section in sections for name in section.env), *self._given]
        policy = dict(sections).get(policy_file(), DefaultPrivacy())
        finder = Finder(
            self._vault,
            survey.rulebook.paths,
            self._detector,
            allowed,
            index,
            self._seeded,
            known,
            (self._learnt,),
            Assignments(registered, variables.values) if registered else None,
            survey.rulebook.aliases,
            Detector(list(policy.rules.items()), builtin=False),
            self._made_up,
            {name for _, section in sections for name in section.rules},
        )
        rules = self._note_rules(sections)
        version = self._store.fingerprint(
            *rules,
            index.version,
            *sorted(f"{name}={named}" for name, named in variables.values.items()),
            *finder.aliases.names,
        )
        return Redactor(
            finder,
            version,
            (*gap_alerts(index.gaps), *survey.rulebook.alerts, *variables.alerts),
            self.memory.written,
            self.memory.private_read,
            self._store.fingerprint(*rules, *sorted(self._given)),
            self.memory.provenance.rules_at,
        )

    def _note_rules(self, sections: Sections) -> list[str]:
        """Returns all that is stated, in an order that no two processes differ on."""
        stated = [(it.base, rule) for it in self._survey.rulebook.paths.sets for rule in it.rules]
        rules = [f"{base} {rule.pattern}" for base, rule in stated if not rule.negated]
        rules += (f"env {name}" for _, section in sections for name in section.env)
        rules += (f"secret {rule}" for _, section in sections for rule in section.rules.items())
        exceptions = [f"{base} {rule.pattern}" for base, rule in stated if rule.negated]
        exceptions += sections[0][1].allow
        self.memory.note_rules(rules, exceptions)
        self._purge_due = not self._purging.locked() and bool(self.memory.purge_asked())
        return sorted(rules + exceptions)

    def _purge(self) -> None:
        with self._purging:
            while ticket := self.memory.purge_asked():
                self._purge_store()
                self.memory.note_purged(ticket)

    def _purge_quietly(self) -> None:
        try:
            self._purge()
        except SieveError as error:
            logging.getLogger(__name__).warning("the store could not be purged: %s", error)
