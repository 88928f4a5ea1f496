"""Keeps a redactor in step with the workspace's rules, files and variables."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.core.errors import SieveError
from ctxsieve.core.privacy.aliases import Aliases
from ctxsieve.core.privacy.finder import Finder
from ctxsieve.core.privacy.holdings import Holdings
from ctxsieve.core.privacy.known import Known, Label, spellings
from ctxsieve.core.privacy.placeholders import VARIABLE, Finding, Vault
from ctxsieve.core.privacy.rarity import is_rare
from ctxsieve.core.privacy.redactor import Redactor
from ctxsieve.core.privacy.secrets import Detector, looks_secret
from ctxsieve.core.privacy.variables import Assignments, definitions, is_env_file, name_regex
from ctxsieve.service.privacy_memory import PrivacyMemory
from ctxsieve.workspace.rulebook import Rulebook
from ctxsieve.workspace.settings import Privacy, privacy_settings
from ctxsieve.workspace.survey import Survey
from ctxsieve_protocol import privacy as wire

if TYPE_CHECKING:
    from ctxsieve.service import Service

_STALE_TEXT = 4_000_000  # characters of earlier versions that stay in memory
_MOST_VALUES = 3000
_MOST_LEARNT = 10_000
_GAPS_NAMED = 5

Sections = list[tuple[Path, Privacy]]


class Guard:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._lock = threading.RLock()
        self._vault, self._holdings = Vault(service.store.key), Holdings()
        self._learnt = Known({}, self._holdings.seeded, _MOST_LEARNT)
        self._given: dict[str, str] = {}
        self._setup: tuple[tuple[Path, ...], Sections] | None = None
        self._redactor: Redactor | None = None
        self._purge_due = False
        self.memory = PrivacyMemory(service.store, service.keys.state)
        self.variables: list[wire.VariableRule] = []

    def redactor(self) -> Redactor:
        """Under the rules and files as they are at this moment."""
        redactor = self._current()
        if self._take_purge():
            # The caller may hold a session's lock. Until this is done, reading redacts again.
            threading.Thread(target=self._purge_quietly, name="purge").start()
        return redactor

    def settle(self) -> Redactor:
        """After a rule was added: returns once the store holds nothing that the rule covers."""
        redactor = self._current()
        if self._take_purge():
            self._purge()
        return redactor

    @property
    def complete(self) -> bool:
        """Whether the search for private files has been through the whole workspace."""
        return self._survey.complete

    def give(self, values: Mapping[str, str]) -> None:
        """Variables that only the harness knows."""
        with self._lock:
            if values.items() - self._given.items():
                self._given |= values
                self._redactor, self._purge_due = None, True

    def take_back(self, name: str) -> bool:
        """Whether the harness had given this variable."""
        with self._lock:
            self._redactor = None
            return self._given.pop(name, None) is not None

    @staticmethod
    def findings(findings: Iterable[Finding]) -> list[wire.Finding]:
        counts = Counter((f.kind, f.placeholder, f.source) for f in findings)
        return [
            wire.Finding(kind=kind, placeholder=placeholder, source=source, count=count)
            for (kind, placeholder, source), count in counts.items()
        ]

    def _current(self) -> Redactor:
        service = self._service
        with self._lock:
            setup = service.roots, privacy_settings(service.roots, service.environ)
            if setup != self._setup:
                rules = [rule for _, section in setup[1] for rule in section.rules.items()]
                self._detector = Detector(rules)
                self._survey = Survey(Rulebook(setup[0], self._home(), service.home, setup[1]))
                self._setup, self._redactor = setup, None
            if self._survey.refresh():
                self._redactor = None
            if self._redactor is None:
                self._redactor = self._build(setup[1])
            return self._redactor

    def _home(self) -> Path:
        environ = self._service.environ
        named = environ.get("USERPROFILE") or environ.get("HOME")
        return Path(named) if named else Path.home()

    def _build(self, sections: Sections) -> Redactor:
        own, paths, survey = sections[0][1], self._survey.rulebook.paths, self._survey
        holdings = self._hold()
        patterns = [pattern for _, section in sections for pattern in section.env]
        named = self._variables(sections)
        values: dict[str, Label] = {
            value: (VARIABLE, name)
            for name, known in named.items()
            for value in known
            if is_rare(value, named=True)
        }
        gaps = survey.gaps()
        if len(holdings.values) > _MOST_VALUES:
            gaps.append("the private files hold too many values to know them all out of context")
        by_urgency = sorted(holdings.values.items(), key=lambda item: item[1][0] != VARIABLE)
        values = dict(by_urgency[:_MOST_VALUES]) | values
        known = Known(
            {s: label for v, label in values.items() for s in spellings(v)}, holdings.seeded
        )
        for value in [*known.values, *(value for known in named.values() for value in known)]:
            self._vault.keep(value)
        registered = [*patterns, *self._given]
        finder = Finder(
            self._vault,
            paths,
            self._detector,
            frozenset(own.allow),
            holdings,
            self.memory.earlier(paths, {file.name for file in survey.files}, survey.complete),
            known,
            self._learnt,
            Assignments(registered, named) if registered else None,
            self._aliases(own.aliases),
        )
        rules = [f"{it.base} {rule.pattern}" for it in paths.sets for rule in it.rules]
        rules += [f"env {pattern}" for pattern in patterns]
        rules += [f"secret {rule}" for _, section in sections for rule in section.rules.items()]
        self._purge_due |= self.memory.has_new_rule(rules, survey.complete)
        version = self._service.store.fingerprint(
            *sorted(rules),
            *sorted(own.allow),
            *(f"{file.name} {file.digest or file.text}" for file in survey.files),
            *sorted(f"{name}={value}" for name, known in named.items() for value in known),
            *finder.aliases.names,
        )
        return Redactor(finder, version, self._alerts(gaps), self.memory.written)

    def _hold(self) -> Holdings:
        """Adds what has changed. Starts anew when a file is public again, or much has piled up."""
        files, paths, holdings = self._survey.files, self._survey.rulebook.paths, self._holdings
        rules = (paths.listed(paths.absolute(name)) for name in holdings.files)
        piled_up = holdings.content.size - sum(len(file.text) for file in files) > _STALE_TEXT
        if piled_up or not all(rule and rule.content for rule in rules):
            holdings = self._holdings = Holdings()
            self._learnt = Known(dict(self._learnt.values), holdings.seeded, _MOST_LEARNT)
        self.memory.note_versions(
            (file.name, file.digest or file.text, holdings.add(file, self._detector))
            for file in files
            if holdings.files.get(file.name) != file
        )
        return holdings

    def _variables(self, sections: Sections) -> dict[str, list[str]]:
        """The private variables with their values. Also sets `variables`, which says why."""
        environ, allowed = self._service.environ, sections[0][1].allow
        defined = [*environ.items(), *self._given.items()]
        for file in self._survey.files:
            defined += definitions(file.text) if is_env_file(file.name) else ()
        rules = [
            wire.VariableRule(
                pattern=pattern,
                file=str(file),
                names=sorted(
                    {n for n, v in defined if v and re.fullmatch(name_regex([pattern]), n)}
                ),
            )
            for file, section in sections
            for pattern in section.env
        ]
        by_default = [
            name
            for name, value in environ.items()
            if looks_secret(name, value) and self._vault.digest(value) not in allowed
        ]
        private = {name for rule in rules for name in rule.names}
        for name in sorted({*by_default, *self._given} - private):
            rules.append(wire.VariableRule(pattern=name, file=None, names=[name]))
        self.variables = rules
        named: dict[str, list[str]] = {name: [] for rule in rules for name in rule.names}
        for name, value in defined:
            if name in named and value:
                named[name].append(value)
        return named

    def _aliases(self, wanted: bool) -> Aliases:
        if not wanted:
            return Aliases(self._vault.digest, (), (), "")
        rulebook, environ, home = self._survey.rulebook, self._service.environ, self._home()
        user = environ.get("USER") or environ.get("USERNAME") or environ.get("LOGNAME")
        if not user and home.parent.name in ("home", "Users"):
            user = home.name
        homes = (home.as_posix(), rulebook.home)
        roots = [*rulebook.roots, *rulebook.roots.values()]
        return Aliases(self._vault.digest, roots, homes, user or "")

    def _alerts(self, gaps: list[str]) -> tuple[tuple[str, str], ...]:
        alerts = []
        if gaps:
            more = f"; and {len(gaps) - _GAPS_NAMED} more" * (len(gaps) > _GAPS_NAMED)
            said = "; ".join(gaps[:_GAPS_NAMED]) + more
            alerts.append(("not-indexed", f"Some private files are withheld by path only: {said}."))
        if unknown := ", ".join(rule.pattern for rule in self.variables if not rule.names):
            said = f"No value is known for {unknown}, so only the form NAME=value is masked."
            alerts.append(("variable-unknown", said))
        return tuple(alerts)

    def _take_purge(self) -> bool:
        with self._lock:
            due, self._purge_due = self._purge_due, False
        return due

    def _purge(self) -> None:
        from ctxsieve.service.purge import purge

        purge(self._service)

    def _purge_quietly(self) -> None:
        try:
            self._purge()
        except SieveError as error:
            logging.getLogger(__name__).warning("the store could not be purged: %s", error)
            self._purge_due = True
