"""Puts real paths and values back into one tool call, or refuses it.

No placeholder is passed over: each is restored, stays in a fetch or a search, or stops the call.
"""

import re
import shlex

from ctxsieve.actions import Verb, action_of, likely_action, script
from ctxsieve.actions.patches import sections_of
from ctxsieve.privacy import access, quoting, refusals
from ctxsieve.privacy.homes import Homes, holds
from ctxsieve.privacy.literals import rewrite_strings
from ctxsieve.privacy.placeholders import LOCAL_PATH, PLACEHOLDER, Edits, Finding, kind_of, splice
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.uses import Place, Use, Uses, place_in_script
from ctxsieve.shell import Script, parse
from ctxsieve.text import jsontext
from ctxsieve.text.markers import markers_in
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

Change = tuple[int, int, str]

# Cut short, split, or in other letters.
_MANGLED = lazy_regex(r"(?<![a-z])SIEVE\\?_[a-z0-9_\\]{0,70}?[0-9a-f]{6}|__SIEVE_[a-z]\w*", re.I)


def restore_text(redactor: Redactor, text: str) -> tuple[str, list[str]]:
    """With no guards. Also returns the placeholders that are unknown."""
    changes, unknown = [], []
    for found in PLACEHOLDER.finditer(text):
        if (value := redactor.vault.value(found)) is None:
            unknown.append(found[0])
        else:
            changes.append((*found.span(), value))
    changes = _with_aliases(redactor, text, changes)
    return splice(text, changes), list(dict.fromkeys(unknown))


class Restorer:
    def __init__(self, redactor: Redactor, call: Part) -> None:
        self._redactor, self._call = redactor, call
        self._action = action_of(call)
        self._uses, self._homes = Uses(call, self._action), Homes(self._action, redactor.paths)
        self._writes = likely_action(call).writes
        self._shell = access.shell_of(self._action, redactor.paths)
        self.findings: list[Finding] = []
        self.undo: dict[str, Edits] = {}  # for each restored string, the way back to the model's

    def arguments(self) -> str:
        """Raises Refused."""
        return rewrite_strings(self._call.text, self._string)

    def present(self) -> str:
        """What the files that the call changes hold now."""
        inner = access.script_of(self._action, self._redactor.paths).commands
        located = {command.located(path) for command in inner for path in self._writes}
        return self._homes.text_of(located.union(self._writes))

    def _string(self, key: str, text: str) -> str:
        first, *others = self._uses.of(key, text)
        for place in others:
            self._changes(text, place)
        if first.use is Use.JAVASCRIPT:
            changes = self._in_javascript(text)
        else:
            changes = self._changes(text, first, is_diff=key in ("diff", "patch"))
        if not changes:
            return text
        restored, undo, shift = splice(text, changes), [], 0
        for start, end, value in changes:
            undo.append((start + shift, start + shift + len(value), text[start:end]))
            shift += len(value) - (end - start)
            if value != _in_words(text[start:end]):
                self.findings.append(Finding(kind_of(text[start:end]), text[start:end]))
        self.undo[restored] = undo
        return restored

    def _in_javascript(self, text: str) -> list[Change]:
        changes: list[Change] = []
        strings = list(script.strings_in_script(text))
        self._changes(splice(text, ((it.start, it.end, "") for it in strings)), Place(Use.UNKNOWN))
        for string in strings:
            plain, at = string.value(text), string.start
            for low, high, value in self._changes(plain, place_in_script(string, plain)):
                token, spelled = plain[low:high], script.escaped(value, string.quote)
                if spelled is None or (at := text.find(token, at, string.end)) < 0:
                    raise _unquotable(token)
                changes.append((at, at := at + len(token), spelled))
        return changes

    def _changes(self, text: str, place: Place, is_diff: bool = False) -> list[Change]:
        if place.use is Use.LABEL:
            return [(*it.span(), _in_words(it[0])) for it in PLACEHOLDER.finditer(text)]
        changes = [] if place.use is Use.QUERY else self._values(text, place)
        if not place.local:
            return changes
        is_patch = is_diff or "*** Begin Patch" in text or "\n+++ " in text
        return [
            (start, end, self._spelled(text, (start, end, value), place.use, is_patch))
            for start, end, value in _with_aliases(self._redactor, text, changes)
        ]

    def _values(self, text: str, place: Place) -> list[Change]:
        if "sieve" not in text.lower():
            return []
        present = self.present() if self._writes else ""
        rest = PLACEHOLDER.sub(" ", text)
        for found in _MANGLED.finditer(rest):
            if found[0] not in present:
                raise refusals.mangled(found[0])
        for marker in (
            markers_in(rest) if self._writes or place.use in (Use.FILE, Use.SCRIPT) else ()
        ):
            if marker not in present:
                raise refusals.marker_written(marker)
        return [
            (*found.span(), self._value(found, place, present))
            for found in PLACEHOLDER.finditer(text)
            if found[0] not in present  # the file really says so
        ]

    def _value(self, found: re.Match[str], place: Place, present: str) -> str:
        token = found[0]
        if place.use is Use.UNKNOWN:
            if self._action.verb in (Verb.EDIT, Verb.WRITE, Verb.SHELL, Verb.READ):
                raise refusals.unplaced_argument(token)
            raise refusals.unplaced_tool(token, self._call.tool)
        value = self._redactor.vault.value(found)
        if value is None:
            raise refusals.unknown(token)
        value = _as_in(present, value)
        # Private lines came with numbers or quotes, unless the file has them just so.
        if found["noted"] and (not self._writes or (found["lines"] and not holds(present, value))):
            raise refusals.marker_written(token)
        if place.use is Use.FILE:
            self._homes.check_files(token, value, self._targets(found, place))
        elif place.use is not Use.PATH:
            self._homes.check_script(token, value, self._script(found.string, place))
        elif self._action.verb in (Verb.EDIT, Verb.WRITE):  # no new file is named after a secret
            path = self._redactor.paths.absolute(restore_text(self._redactor, found.string)[0])
            if not self._redactor.paths.real_file(path):
                raise refusals.published(token)
        return value

    def _targets(self, found: re.Match[str], place: Place) -> list[str]:
        if place.file:
            return [place.file]
        sections = sections_of(found.string)
        return [it.path for it in sections if found[0] in it.text] if sections else [*self._writes]

    def _script(self, text: str, place: Place) -> Script:
        is_own = place.use is Use.SCRIPT and self._action.scripted
        variables = self._uses.environment.items()
        exports = "".join(f"export {name}={shlex.quote(it)}\n" for name, it in variables)
        return parse(exports + (text if is_own else self._action.command), self._shell != "bash")

    def _spelled(self, text: str, change: Change, use: Use, is_patch: bool) -> str:
        start, end, value = change
        line = text[text.rfind("\n", 0, start) + 1 : start]
        if is_patch and line[:1] in ("+", "-", " "):
            value = value.replace("\n", "\n" + line[0])
        token, is_path = text[start:end], not PLACEHOLDER.match(text, start)
        spelled: str | None = value
        if use is Use.SCRIPT and self._shell == "cmd":
            spelled = quoting.for_cmd(text, start, value, is_path)
        elif use is Use.SCRIPT and self._shell == "powershell":
            spelled = quoting.for_powershell(text, start, value, is_path)
        elif use is Use.SCRIPT:
            spelled = quoting.for_shell(text, start, end, value, is_path)
        elif use in (Use.WORD, Use.LOOSE_WORD) and not is_path and not quoting.is_inert(value):
            is_code = quoting.is_read_as_code(parse(self._action.command), token)
            spelled = None if is_code or use is Use.LOOSE_WORD else value
        elif use is Use.FILE and line[-1:] in ("'", '"') and text[end : end + 1] == line[-1]:
            breaks_out = re.search(rf"(?<!\\){line[-1]}", value)
            spelled = None if breaks_out and line[-1] + value not in self.present() else value
        if spelled is None:
            raise _unquotable(token)
        return spelled


def _in_words(token: str) -> str:
    """What a person is shown. The digits keep two calls apart when the agent sends them back."""
    return f"(private {token.rstrip('_]')[-12:]})"


def _as_in(present: str, value: str) -> str:
    """A tool may have shown the value escaped, as inside JSON, while the file has it plain."""
    if "\\" in value and value not in present:
        try:
            plain = str(jsontext.loads(f'"{value}"'))
        except ValueError:
            return value
        return plain if plain in present else value
    return value


def _with_aliases(redactor: Redactor, text: str, changes: list[Change]) -> list[Change]:
    merged: list[Change] = []
    for change in sorted([*changes, *redactor.finder.aliases.used(text)]):
        if not merged or change[0] >= merged[-1][1]:
            merged.append(change)
    return merged


def _unquotable(token: str) -> refusals.Refused:
    is_path = kind_of(token) == LOCAL_PATH
    return refusals.unquotable_path(token) if is_path else refusals.unquotable(token)
