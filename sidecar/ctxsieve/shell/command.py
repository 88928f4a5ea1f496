"""A script, as the simple commands that it runs."""

import posixpath
from dataclasses import dataclass, field

from ctxsieve.text.patterns import lazy_regex

_IN_PLACE = {
    "sed": lazy_regex(r"-[Enrsz]*i|--in-place"),
    "perl": lazy_regex(r"-[0-9alnpw]*i"),
    "yq": lazy_regex(r"-i$|--inplace"),
}
_ABSOLUTE = lazy_regex(r"[/\\~]|[A-Za-z]:[/\\]|\$\{?HOME\b")


@dataclass(frozen=True, slots=True, eq=False)
class Command:
    """Words have lost their quotes, and variables that the script itself sets are filled in."""

    words: tuple[str, ...]
    outputs: tuple[str, ...]  # the files that take its standard output
    piped: bool  # it feeds the next command
    inputs: tuple[str, ...] = ()  # the files behind `<`
    truncated: tuple[str, ...] = ()  # the files that its redirections empty first
    documents: tuple[str, ...] = ()  # the text of its here-documents and here-strings
    assignments: tuple[str, ...] = ()  # each as NAME=value
    folder: str = ""  # where it runs, from where the script started
    captured: bool = False  # it stands in a substitution
    silenced: bool = False  # its standard output is thrown away
    missing: tuple[str, ...] = ()  # it only runs if these files do not exist
    foreign: bool = False  # it is PowerShell or cmd, so all of the above is a guess
    # The commands whose output it gets: on standard input, and in its words.
    fed_by: tuple["Command", ...] = field(default=(), repr=False)
    substituted: tuple["Command", ...] = field(default=(), repr=False)

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def edits_in_place(self) -> bool:
        option = _IN_PLACE.get(self.program)
        return option is not None and any(map(option.match, self.words))

    def located(self, path: str) -> str:
        return joined(self.folder, path)


@dataclass(frozen=True, slots=True)
class Script:
    commands: tuple[Command, ...]  # each after all that feed it
    nested: tuple[str, ...] = ()  # the texts that a second shell reads, as in `bash -c`
    understood: bool = True  # if not, it may do more than its commands say


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def joined(folder: str, path: str) -> str:
    return path if not folder or _ABSOLUTE.match(path) else posixpath.join(folder, path)
