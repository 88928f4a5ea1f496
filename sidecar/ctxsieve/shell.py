"""A forgiving reading of shell text: its simple commands, and the files they show or change."""

import re
from dataclasses import dataclass, replace

_HEREDOC = re.compile(r"<<-?[ \t]*['\"]?(\w+)")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<word>(?:[^\s;|&<>()'"\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++)"""
    r"|(?P<redirect>&?>>?&?|<+-?)|(?P<end>\|\||&&|[;|&()\n])",
    re.S,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([ '"])""", re.S)
_PREFIX = re.compile(r"\w+=.*|sudo|env|time|command|exec|nohup|then|do|else|if|!|\{", re.S)
_IN_PLACE = re.compile(r"-[Enrsz]*i|--in-place")
_SHELLS = {"sh", "bash", "zsh", "dash"}
_VIEWERS = {"cat", "bat", "nl", "head", "tail", "less", "more", "tac", "sed", "get-content"}
_OPTIONS_WITH_VALUE = {"head": ("-n", "-c"), "tail": ("-n", "-c"), "sed": ("-e", "-f")}


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[str, ...]
    outputs: tuple[str, ...]  # where standard output is redirected
    piped: bool  # it feeds the next command

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].lower() if self.words else ""

    @property
    def edits_in_place(self) -> bool:
        return self.program == "sed" and any(map(_IN_PLACE.match, self.words))


def commands(script: str) -> list[Command]:
    found: list[Command] = []
    words: list[str] = []
    outputs: list[str] = []
    redirect = ""
    text = _without_heredocs(script).replace("\\\n", " ") + "\n"
    for token in _TOKEN.finditer(text):
        if token["redirect"]:
            redirect = token["redirect"]
            numbered = words and words[-1].isdigit() and text[token.start() - 1].isdigit()
            if numbered and words.pop() != "1":
                redirect = "&"
        elif token["word"]:
            word = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], token["word"])
            if redirect.endswith(">") and not word.startswith("/dev/"):
                outputs.append(word)
            elif redirect in ("", "<") and (words or not _PREFIX.fullmatch(word)):
                words.append(word)
            redirect = ""
        elif token["end"] and (words or outputs):
            found += _unwrapped(Command(tuple(words), tuple(outputs), token["end"] == "|"))
            words, outputs = [], []
    return found


def _unwrapped(command: Command) -> list[Command]:
    """Looks through `sudo -u app ...`, `timeout 60 ...` and `bash -c '...'`."""
    while command.words[1:] and command.words[0].startswith("-"):  # the options of a prefix
        command = replace(command, words=command.words[2 if command.words[0] == "-u" else 1 :])
    if command.program == "timeout" and command.words[2:] and command.words[1][:1].isdigit():
        command = replace(command, words=command.words[2:])
    option, script = (*command.words[1:3], "", "")[:2]
    if command.program in _SHELLS and option in ("-c", "-lc") and (inner := commands(script)):
        last = inner.pop()
        return [*inner, Command(last.words, last.outputs + command.outputs, command.piped)]
    return [command]


def files_touched(script: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files that `script` prints, and those that it changes."""
    reads: list[str] = []
    writes: list[str] = []
    for command in commands(script):
        writes += command.outputs
        if command.edits_in_place or command.program == "tee":
            writes += _operands(command)
        elif command.program in _VIEWERS and not command.outputs:
            reads += _operands(command)
    return tuple(dict.fromkeys(reads)), tuple(dict.fromkeys(writes))


def _operands(command: Command) -> list[str]:
    valued = _OPTIONS_WITH_VALUE.get(command.program, ())
    pairs = zip(command.words, command.words[1:], strict=False)
    operands = [w for before, w in pairs if w and not w.startswith("-") and before not in valued]
    has_script = command.program == "sed" and not set(valued) & set(command.words)
    return operands[1:] if has_script else operands


def _without_heredocs(script: str) -> str:
    if "<<" not in script:
        return script
    kept: list[str] = []
    closing = None
    for line in script.split("\n"):
        if closing is None:
            kept.append(line)
            closing = opening[1] if (opening := _HEREDOC.search(line)) else None
        elif line.strip() == closing:
            closing = None
    return "\n".join(kept)
