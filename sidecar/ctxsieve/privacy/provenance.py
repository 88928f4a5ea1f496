"""Which text came from the provider. It knows that already, and its signatures may cover it.

A call that was noted on its way to the agent goes back exactly, until the user changes a rule. And
a value that the model made up, such as a password for a test, is no secret from it anywhere.
"""

import time
from collections.abc import Iterable

from ctxsieve.privacy.literals import strings_in
from ctxsieve.privacy.placeholders import PLACEHOLDER, Finding, Vault
from ctxsieve.store import Store


class Provenance:
    """Keeps keyed hashes only."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix

    def note_call(self, arguments: str, rules: str) -> None:
        """`arguments` are as the provider wrote them, and `rules` stands for those in force."""
        self._store.put(self._key(arguments), {"time": time.time(), "rules": rules})

    def rules_at(self, arguments: str) -> str | None:
        """The rules when the provider wrote these arguments, if it did."""
        record = self._store.get(self._key(arguments))
        return record["rules"] if record else None

    def note_restored(self, text: str) -> None:
        """The values of its placeholders are real, even if they come back in the model's name."""
        for digest in {it["hash"] for it in PLACEHOLDER.finditer(text) if it["hash"]}:
            self._store.put(f"{self._prefix}restored/{digest}", {"time": time.time()})

    def made_up(self, findings: Iterable[Finding], vault: Vault) -> set[str]:
        """Of the secrets in what the provider wrote, those that were never withheld from it."""
        values = {it.value for it in findings if it.detected and not vault.holds(it.value)}
        return {
            value
            for value in values
            if self._store.get(f"{self._prefix}restored/{vault.digest(value)}") is None
        }

    def _key(self, arguments: str) -> str:
        """Agents trim and reorder the arguments before they send a call back."""
        strings = strings_in(arguments)
        texts = [arguments] if strings is None else [it.value for it in strings]
        return self._prefix + self._store.fingerprint("provider", *sorted(map(str.strip, texts)))
