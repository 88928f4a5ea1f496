"""Short stand-ins for the workspace, the home folder and the user's name.

An alias is one folder name, such as `ws-3fa9c1`, so it works as a path, and the separator before it
tells how to spell what it stands for. The keyed digits keep it from ever meeting a real name.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from ctxsieve.privacy.index.known import places
from ctxsieve.privacy.placeholders import LOCAL_PATH, Span, splice
from ctxsieve.text.patterns import lazy_regex

_SEPARATOR = lazy_regex(r"(?:\\*/|\\+|%2[fF]|%5[cC])$")
_DASHED = lazy_regex(r"(?:^|[^\w-])(?:[A-Za-z]-)?-$")
_NAME_GOES_ON = lazy_regex(r"[\w-]|\.\w")
_PATH_SO_FAR = lazy_regex(
    r"""(?:^|[\s"'`=(\[,;>]|\\n|file://|(?<![a-z]):(?!//))(?:[/~]|[A-Za-z]:[\\/])[\w./\\@+~-]*$"""
)
_WORD, _LONGEST = 300, len("home-3fa9c1")  # characters
# These identify nobody, and are everyday words in code.
_GENERIC = frozenset(
    """
    admin administrator app build code codespace data debian dev developer docker git guest home
    node opt project repo root runner src srv test testbed tmp ubuntu user usr var vscode web work
    workspace workspaces www
    """.split()  # noqa: SIM905
)


class Aliases:
    def __init__(
        self, digest: Callable[[str], str], roots: Iterable[str], homes: Iterable[str], user: str
    ) -> None:
        self.names: dict[str, list[str]] = {}  # each alias, with the folder names it stands for
        for path, label in (dict.fromkeys(homes, "home") | dict.fromkeys(roots, "ws")).items():
            parts = re.sub(r"^[A-Za-z]:", "", path).strip("/").split("/")
            if parts != [""] and not (len(parts) == 1 and parts[0].lower() in _GENERIC):
                self.names[f"{label}-{digest(path)[:6]}"] = parts
        # Claude Code names its folders after the workspace's path, with a dash for every sign.
        self._dashed = {
            alias: re.sub("[^A-Za-z0-9]", "-", "/".join(parts))
            for alias, parts in self.names.items()
        }
        self._folders = sorted(self.names.items(), key=lambda item: -len(item[1]))
        self._user = user if len(user) > 2 and user.lower() not in _GENERIC else ""
        self._user_alias = f"user-{digest(user)[:6]}"
        if self._user:
            self.names[self._user_alias] = [user]
        self._cues = {
            max(re.split("[^A-Za-z0-9]", parts[-1]), key=len) or parts[-1]
            for parts in self.names.values()
        }
        self._aliased = re.compile("|".join(self.names) or "(?!)")

    def find(self, text: str) -> list[Span]:
        for cue in self._cues:
            if cue in text:
                return list(self._find(text))
        return []

    def _find(self, text: str) -> Iterator[Span]:
        for alias, parts in self._folders:
            for at in places(text, parts[0]):
                separator = _separator_before(text, at)
                spelled = separator.join(parts)
                end = at + len(spelled)
                # A lone `/name` is only ours at the start of a path.
                inner = len(parts) == 1 and re.match(r"[\w.<]", text[at - len(separator) - 1 : at])
                whole = separator and text.startswith(spelled, at)
                if whole and not inner and not _NAME_GOES_ON.match(text, end):
                    yield Span(at, end, LOCAL_PATH, alias)
            for at in places(text, self._dashed[alias]):
                end = at + len(self._dashed[alias])
                if _is_dashed(text, at) and not text[end : end + 1].isalnum():
                    yield Span(at, end, LOCAL_PATH, alias)
        for at in places(text, self._user) if self._user else ():
            end = at + len(self._user)
            alone = not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum())
            if alone and _PATH_SO_FAR.search(text[max(0, at - 300) : at]):
                yield Span(at, end, LOCAL_PATH, self._user_alias)

    def undone(self, text: str) -> str:
        return splice(text, self.used(text))

    def used(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each alias in the text, as (start, end, what it stands for)."""
        for found in self._aliased.finditer(text):
            parts, separator = self.names[found[0]], _separator_before(text, found.start())
            if found[0] in self._dashed and _is_dashed(text, found.start()):
                yield *found.span(), self._dashed[found[0]]
            elif separator or len(parts) == 1:
                yield *found.span(), separator.join(parts)

    def reversible(self, text: str, start: int) -> Iterator[tuple[int, int, str]]:
        """Those in use from `start` on that redacting would put back, so that no note is needed."""
        for low, high, value in self.used(text):
            before = self.undone(text[max(0, low - 300) : low])
            span = Span(len(before), len(before) + len(value), LOCAL_PATH, text[low:high])
            after = re.split(r"\s", text[high : high + _WORD], maxsplit=1)[0]
            found = self.find(before + value + after) if low >= start else []
            is_inner = any(it.start <= span.start < span.end < it.end for it in found)
            if span in found and not is_inner:
                yield low, high, value

    def settled(self, text: str, start: int) -> int:
        """How much of `text[start:]` can be restored before it is known how the text goes on."""
        word = re.split(r"\s", text[max(start, len(text) - _WORD) :])[-1]
        at = len(text) - len(word)
        if found := self._aliased.search(text, at):
            return found.start() - start
        for begin in range(max(at, len(text) - _LONGEST), len(text)):
            is_begun = any(name.startswith(text[begin:]) for name in self.names)
            # In a path it follows a sign, or an escape such as %2F.
            if is_begun and re.match(r"[^\sa-eg-zABDEG-Z]", text[begin - 1 : begin]):
                return begin - start
        return len(text) - start


def _separator_before(text: str, at: int) -> str:
    if text[at - 1 : at] not in "/\\fFcC":
        return ""
    found = _SEPARATOR.search(text, max(0, at - 8), at)
    return found[0] if found else ""


def _is_dashed(text: str, at: int) -> bool:
    return _DASHED.search(text, max(0, at - 4), at) is not None
