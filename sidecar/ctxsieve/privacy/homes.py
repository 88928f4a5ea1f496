"""Where a secret may go back: a file that holds it, a private file, or a command's credential."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

from ctxsieve.actions import Action
from ctxsieve.actions.patches import sections_of
from ctxsieve.privacy import access, refusals
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.shell import Command, Script, programs
from ctxsieve.shell.flow import mentions

_PASS_TEXT_ON = programs.ECHOES | programs.LINE_FILTERS | programs.RESHAPERS | programs.GREPS | {
    "sponge", "printenv", "env", "set",
}  # fmt: skip
_CMDLETS_THAT_WRITE = (
    "set-content",
    "add-content",
    "out-file",
    "new-item",
    "tee-object",
    "sc",
    "ac",
)
_PATCHERS = ("apply_patch", "applypatch", "patch")
_MAKE_NAMES = ("touch", "mkdir", *programs.COPIERS)
_PUBLISHERS = ("git", "gh", "glab", "hub", "hg", "jj", "svn", "tea")
# With these, a publisher logs in or looks something up.
_PRIVATE_VERBS = frozenset(
    "auth clone config credential fetch grep log ls-remote pull remote secret".split()  # noqa: SIM905
)
_MESSAGE = r"body|caption|comment|content|description|message|msg|notes?|subject|summary|text|title"
_MESSAGE_OPTION = re.compile(rf"-a?m|--?(?:\w+-)?(?:{_MESSAGE})", re.I)
_IN_MESSAGE = re.compile(rf"""\b(?:{_MESSAGE})\\?["']?\s*[:=]\s*\\?["']?[^"'&]*$""", re.I)
_NAMED = re.compile(
    r"(?:(?:auth|token|key|secret|pass|pwd|credential|cookie)[\w-]*\\?[\"']?\s*[:=]\s*(?:\w+ )?"
    r"|\b(?:bearer|basic) |(?:password|identified by) ['\"]|(?:^|\s)--?\w[\w-]* ?)\\?[\"']?\S*$",
    re.I,
)
_IN_ADDRESS = re.compile(r"\w+://\S*|\w+@\S*:\S*")
_READS_ENVIRONMENT = re.compile(r"\bENV(?:IRON)?\b|environ\b|getenv|\benv\b", re.I)
_CODE_WRITES = re.compile(
    r"""open\([^\n]*["'][wax]b?\+?["']|write_(?:text|bytes)|(?:write|append)File|File\.(?:write|open)"""
    r"|file_put_contents|\bto_csv\b|inplace"
)
_CODE_OPENS = re.compile(
    r"""(?:open|Path|File(?:Sync)?|File\.write|file_put_contents)\(\s*["']([^"'\n]+)["']"""
)
_RUNS_MORE = re.compile(
    r"\b(?:git|gh|glab)\W{1,4}(?:commit|tag|pr|issue|mr)\b|\s>>?\s*[\w./~-]+\s*$|\| *tee\b"
)


class Homes:
    """For one call. Each check raises Refused."""

    def __init__(self, action: Action, paths: Paths) -> None:
        self._action, self._paths = action, paths
        self._text = cache(paths.disk.text)

    def files(self, spelled: str) -> list[str]:
        patterns = access.located(spelled, self._action, self._paths)
        return [path for it in patterns for path in access.expanded(it, self._paths)]

    def text_of(self, files: Iterable[str]) -> str:
        return "\n".join(self._text(path) for it in files for path in self.files(it))

    def check_files(self, token: str, value: str, files: Iterable[str]) -> None:
        """`files` are as the call spelled them, and each would get the value."""
        spelled = list(files)
        if not spelled:
            raise refusals.unplaced_argument(token)
        for file in spelled:
            found = self.files(file)
            homes = [self._is_home(path, value) for path in found]
            # A glob means each of its files. Otherwise they are guesses at the one that is meant.
            is_home = all(homes) if "*" in file or "?" in file else any(homes)
            if not homes or not is_home or re.match(r"`|\$(?!\{?HOME)", file):
                raise refusals.new_home(token, self._paths.name(found[0]) if found else "that file")

    def check_script(self, token: str, value: str, script: Script) -> None:
        if not script.understood:
            raise refusals.unparsed(token)
        carried: dict[Command, list[str]] = {}  # the texts with the token that a command may print
        exported = is_placed = False
        for command in script.commands:
            exported |= any(token in it for it in command.assignments)
            fed = [
                text
                for it in (*command.fed_by, *command.substituted)
                for text in carried.get(it, ())
            ]
            fed += (it for it in command.documents if token in it)
            spelled = [word for word in command.words if token in word]
            if (exported and _reads_environment(command)) or (
                is_placed and command.foreign and "$" in "".join(command.words)
            ):
                fed.append(token)
            if any(token in it for it in command.outputs):
                raise refusals.published(token)
            if fed or spelled:
                is_placed = True
                if self._passes_on(token, value, command, fed):
                    carried[command] = fed + spelled
        if not (is_placed or exported):
            raise refusals.unplaced_argument(token)

    def _passes_on(self, token: str, value: str, command: Command, fed: list[str]) -> bool:
        """Checks one command that gets the value. Returns whether its output may hold it."""
        if inner := programs.inner_words(command):
            command = replace(command, words=inner)
        program, written = command.program, [*command.outputs, *programs.rewritten_files(command)]
        code = programs.inline_code(command)
        if program in _PATCHERS or (program == "git" and "apply" in command.words[:4]):
            sections = (it for text in (*fed, *command.words) for it in sections_of(text))
            written = [it.path for it in sections if token in it.text] or ["."]
        elif program in _CMDLETS_THAT_WRITE:
            words = [it for it in programs.operands(command) if token not in it]
            written = [it for it in words if re.search(r"[./]\w", it)] or words or ["."]
        elif code and not command.edits_in_place:
            if any(map(_RUNS_MORE.search, code)) or any(_is_message(token, it) for it in code):
                raise refusals.published(token)
            written += (file for it in code if _CODE_WRITES.search(it) for file in _files_in(it))
        elif program not in _PASS_TEXT_ON and not command.edits_in_place:
            if program in _MAKE_NAMES or not _takes_as_credential(token, command, fed):
                raise refusals.published(token)
            return False
        if written := [*written, *programs.output_options(command)]:
            self.check_files(token, value, map(command.located, written))
        return not command.outputs

    def _is_home(self, path: str, value: str) -> bool:
        return self._paths.rule(path) is not None or holds(self._text(path), value)


def holds(text: str, value: str) -> bool:
    """Line ends and indentation do not count, since a tool may have shown them otherwise."""
    return value in text or ("\n" in value and "".join(value.split()) in "".join(text.split()))


def _reads_environment(command: Command) -> bool:
    if command.program in ("printenv", "env", "set", "envsubst"):
        return True
    is_text_tool = command.program in _PASS_TEXT_ON and command.program not in programs.ECHOES
    texts = (
        command.words[1:]
        if is_text_tool or command.edits_in_place
        else programs.inline_code(command)
    )
    return any(
        _READS_ENVIRONMENT.search(it.replace(".env ", ""))
        for it in texts
        if not it.endswith(".env")
    )


def _files_in(code: str) -> list[str]:
    quoted = (it for it in mentions(code) if re.search(rf"""["']{re.escape(it)}["']""", code))
    return _CODE_OPENS.findall(code) or [it for it in quoted if re.search(r"[./]\w", it)] or ["."]


def _takes_as_credential(token: str, command: Command, fed: list[str]) -> bool:
    places = [(before, word) for before, word in pairwise(("", *command.words)) if token in word]
    if command.program in _PUBLISHERS:
        verb = next(iter(programs.operands(command)), "")
        if verb not in _PRIVATE_VERBS and (fed or not all(_logs_in(verb, *it) for it in places)):
            return False
    has_message = fed and any(map(_MESSAGE_OPTION.fullmatch, command.words)) and command.substituted
    if has_message or any(_MESSAGE_OPTION.fullmatch(before) for before, _ in places):
        return False
    texts = [*(word for _, word in places if "$(" not in word or not fed), *fed]
    return all(_is_credential(token, text) for text in texts)


def _logs_in(verb: str, before: str, word: str) -> bool:
    if verb in ("push", "submodule") and _IN_ADDRESS.fullmatch(word):
        return True
    is_header = before in ("-c", "-H", "--header") and re.match(
        r"http\.|credential\.|auth", word, re.I
    )
    return bool(is_header) or any(re.match("--(?:password|token)", it) for it in (before, word))


def _is_credential(token: str, text: str) -> bool:
    """It stands alone, in an address or under a name, and not in a sentence."""
    if _is_message(token, text) or _RUNS_MORE.search(text):
        return False
    for before, after in _around(token, text):
        piece = re.split(r"\s", before)[-1] + re.split(r"\s", after)[0]
        is_alone = not re.search(r"\S\s", before) and not re.search(r"\s\S", after)
        is_entry = re.fullmatch(r"""\s*-?\s*["']?[\w.-]+["']?\s*[:=]\s*["']?""", before)
        if not (is_alone or is_entry or re.search(r"=|://|@", piece) or _NAMED.search(before)):
            return False
    return True


def _is_message(token: str, text: str) -> bool:
    return any(_IN_MESSAGE.search(before) for before, _ in _around(token, text))


def _around(token: str, text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each use of the token, in its line."""
    for before, after in pairwise(text.split(token)):
        yield before.rpartition("\n")[2][-300:], after.partition("\n")[0][:300]
