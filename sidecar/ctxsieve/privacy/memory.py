"""What privacy keeps in the store: keyed fingerprints and offsets, never any text."""

import secrets
import time
from collections.abc import Iterable, Mapping

from ctxsieve.privacy.index.past_versions import PastVersionHashes
from ctxsieve.privacy.literals import rewrite_strings
from ctxsieve.privacy.placeholders import Edits, splice
from ctxsieve.privacy.provenance import Provenance
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.store import Store
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part

_MARKS_PER_FILE = 20_000
_MARKS_IN_ALL = 200_000
_VANISHED_FILES = 2000


class PrivacyMemory:
    def __init__(self, store: Store, state: str) -> None:
        self._store = store
        self._noted: set[str] = set()  # serves when a damaged store has been replaced
        self._rules, self._files = f"{state}privacy/rules", f"{state}privacy/file/"
        self._purge = f"{state}privacy/purge"
        self._calls = f"{state}privacy/call/"
        self._authored = f"{state}privacy/authored/"
        self.provenance = Provenance(store, f"{self._calls}provider/")  # collected with the calls

    def note_rules(self, rules: Iterable[str], exceptions: Iterable[str]) -> None:
        """A rule that no process has noted yet, or an exception that is gone, asks for a purge."""
        mark = self._store.fingerprint
        now = {mark("rule", rule)[:16] for rule in rules}
        now |= {"!" + mark("rule", rule)[:16] for rule in exceptions}
        stored = self._store.get(self._rules)
        before = set(stored or self._noted or now)  # at first there is nothing to purge
        self._noted = now
        added, removed = now - before, before - now
        if any(it[0] != "!" for it in added) or any(it[0] == "!" for it in removed):
            self.ask_for_purge()
        if stored is None or now != before:
            self._store.put(self._rules, sorted(now))

    def ask_for_purge(self) -> None:
        self._store.put(self._purge, secrets.token_hex(8))

    def purge_asked(self) -> str | None:
        """It stays asked until one has finished, even if a process dies meanwhile."""
        ticket: str | None = self._store.get(self._purge)
        return ticket

    def note_purged(self, ticket: str) -> None:
        with self._store.transaction():
            if self.purge_asked() == ticket:
                self._store.delete(self._purge)

    def note_versions(self, versions: Iterable[tuple[str, str, list[str]]]) -> None:
        """For each env file's name, version and values: what it no longer holds is `earlier`."""
        marks = PastVersionHashes(self._store.key).fingerprints
        for name, version, values in versions:
            key = self._files + self._store.fingerprint("file", name)
            record = self._store.get(key) or {"now": "", "earlier": ""}
            if record.get("version") != version:
                now = marks(values)[:_MARKS_PER_FILE]
                gone = dict.fromkeys(f"{record['now']} {record['earlier']}".split())
                for mark in now:
                    gone.pop(mark, None)
                earlier = " ".join(list(gone)[:_MARKS_PER_FILE])
                record = {"name": name, "version": version, "time": time.time()}
                self._store.put(key, record | {"now": " ".join(now), "earlier": earlier})

    def earlier(
        self, paths: Paths, versions: Mapping[str, str], known: Iterable[str]
    ) -> PastVersionHashes:
        """What edited and deleted files held, for as long as a rule covers their names.

        `versions` are those of the present files, and `known` values need no fingerprint. A store
        from before the index on disk has such records for all private files, not env files alone.
        """
        earlier, room, vanished = PastVersionHashes(self._store.key), _MARKS_IN_ALL, 0
        held = set(earlier.fingerprints(known))
        for key, record in sorted(self._store.items(self._files), key=lambda kv: -kv[1]["time"]):
            name = record["name"]
            rule = paths.listed(paths.absolute(name))
            vanished += name not in versions
            if rule and rule.content and (name in versions or vanished <= _VANISHED_FILES):
                is_current = versions.get(name) == record["version"]
                gone = record["earlier"] if is_current else f"{record['earlier']} {record['now']}"
                marks = [mark for mark in gone.split() if mark not in held][:room]
                earlier.add(name, marks)
                room -= len(marks)
            else:
                self._store.delete(key)
        return earlier

    def note_written(self, restored: str, edits: Edits) -> None:
        key = self._calls + self._store.fingerprint("call", restored.strip())
        shift = len(restored) - len(restored.lstrip())
        edits = [(start - shift, end - shift, token) for start, end, token in edits]
        self._store.put(key, {"time": time.time(), "edits": edits})

    def written(self, restored: str) -> Edits | None:
        """Agents trim arguments before they send them back, so blanks at the ends do not count."""
        record = self._store.get(self._calls + self._store.fingerprint("call", restored.strip()))
        if record is None:
            return None
        shift = len(restored) - len(restored.lstrip())
        return [
            (max(0, start + shift), end + shift, token) for start, end, token in record["edits"]
        ]

    def unrestored(self, restored: str) -> str:
        """An argument as the model wrote it, or each string in one that is JSON."""

        def undone(_: str, text: str) -> str:
            return splice(text, self.written(text) or ())

        whole = undone("", restored)
        return rewrite_strings(whole, undone) if whole == restored and whole[:1] == "{" else whole

    def note_private_read(self, call_id: str, names: list[str]) -> None:
        key = self._calls + self._store.fingerprint("read", call_id)
        self._store.put(key, {"time": time.time(), "files": names})

    def private_read(self, call_id: str) -> Part | None:
        """A call that reads the private files which the one with this id showed."""
        record = self._store.get(self._calls + self._store.fingerprint("read", call_id))
        arguments = record and jsontext.dumps({"paths": record["files"]})
        return Part(Kind.CALL, arguments, call_id, "read") if arguments else None

    def note_authored(self, content: str) -> None:
        self._store.put(self._authored_key(content), {"time": time.time()})

    def is_authored(self, content: str) -> bool:
        """Whether the model itself wrote exactly this."""
        return self._store.get(self._authored_key(content)) is not None

    def collect(self, before: float) -> None:
        """Drops the notes on calls that are older than this time."""
        for prefix in (self._calls, self._authored):
            for key, record in self._store.items(prefix):
                if record["time"] < before:
                    self._store.delete(key)

    def _authored_key(self, content: str) -> str:
        return self._authored + self._store.fingerprint("authored", *content.split())
