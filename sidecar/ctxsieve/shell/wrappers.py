"""Programs that only run another command: `sudo`, `timeout`, `bash -c`, `powershell -Command`."""

import base64
import re
from collections.abc import Sequence

from ctxsieve.shell.command import Command, program_name
from ctxsieve.text.patterns import lazy_regex

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")

# Each with those of its options that take a value.
_PREFIXES = {
    "builtin": (),
    "busybox": (),
    "command": (),
    "doas": ("-u",),
    "env": ("-u", "--unset"),
    "exec": ("-a",),
    "nice": ("-n",),
    "nohup": (),
    "setsid": (),
    "stdbuf": ("-i", "-o", "-e"),
    "sudo": ("-u", "-g", "-p", "--user"),
    "time": ("-f", "-o"),
    "timeout": ("-k", "-s", "--signal"),
}
# With these it runs nothing, or runs it in some other way.
_NOT_PLAIN = {"command": ("-v", "-V"), "env": ("-C", "--chdir", "-S")}
_ASSIGNMENT = lazy_regex(r"[A-Za-z_]\w*=")
_DURATION = lazy_regex(r"[\d.]+[smhd]?")
_SUBSTITUTION = lazy_regex(r"\$\(.*\)|`.*`", re.S)
_RUNS_TEXT = lazy_regex(r"-[a-z]*c[a-z]*")
_CMDLET = lazy_regex(
    r"(?:^|[;|\n]) *(?:Get|Set|Out|Add|New|Clear|Copy|Move|Remove|Select|Import|Export)-[A-Z][a-z]"
)


def is_foreign(script: str) -> bool:
    """Whether it is PowerShell, although its tool did not say so."""
    return "<<" not in script and _CMDLET.search(script.partition("\n")[0]) is not None


def unwrapped(words: Sequence[str]) -> tuple[Sequence[str], list[str]]:
    """The command behind its prefixes, and the variables that those set for it."""
    assignments: list[str] = []
    while words[1:] and (valued := _PREFIXES.get(prefix := program_name(words[0]))) is not None:
        if words[1] in _NOT_PLAIN.get(prefix, ()):
            break
        at = 1
        while at < len(words):
            word = words[at]
            if _ASSIGNMENT.match(word):
                assignments.append(word)
            elif not (
                word[:1] == "-" or _DURATION.fullmatch(word) or _SUBSTITUTION.fullmatch(word)
            ):
                break
            at += 2 if word in valued else 1
        if at >= len(words):
            break
        words = words[at:]
    if words and words[0].startswith("\\"):  # how one gets round an alias
        words = [words[0][1:], *words[1:]]
    return words, assignments


def nested_script(command: Command) -> tuple[str, bool] | None:
    """The text that the command hands to a second shell, and whether that is a foreign one."""
    program, arguments = command.program, command.words[1:]
    if program in ("powershell", "pwsh", "cmd"):
        return _foreign_script(arguments), True
    if program == "eval" and not command.substituted:
        return " ".join(arguments), False
    if program not in SHELLS:
        return None
    for at, word in enumerate(arguments[:-1]):
        if _RUNS_TEXT.fullmatch(word):
            script, *further = arguments[at + 1 :]
            for number, value in enumerate(further[:10]):
                script = script.replace(f"${number}", value)
            return script.replace('"$@"', " ".join(further[1:])), False
    if all(word.startswith("-") for word in arguments):
        if command.documents:
            return command.documents[0], False
        if len(command.fed_by) == 1 and command.fed_by[0].program in ("echo", "printf", "cat"):
            source = command.fed_by[0]
            text = source.documents[:1] if source.program == "cat" else source.words[1:]
            return (" ".join(text), False) if text else None
    return None


def _foreign_script(arguments: Sequence[str]) -> str:
    for at, word in enumerate(map(str.lower, arguments)):
        if word in ("-c", "-command", "/c", "//c", "/k"):
            return " ".join(arguments[at + 1 :])
        if word in ("-e", "-enc", "-encodedcommand"):
            try:
                return base64.b64decode("".join(arguments[at + 1 : at + 2])).decode("utf-16-le")
            except ValueError:
                break
    return " ".join(word for word in arguments if not word.startswith("-"))
