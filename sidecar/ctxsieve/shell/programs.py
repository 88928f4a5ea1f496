"""What is known about single programs. One that is not listed here may do anything with a file."""

import re
from itertools import pairwise

from ctxsieve.shell.command import Command, joined, program_name
from ctxsieve.text.patterns import lazy_regex


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


VIEWERS = _names("cat bat nl head tail less more tac sed get-content")
GREPS = _names("ack ag egrep fgrep grep rg")
VARIABLE_READERS = _names("read mapfile readarray")
# They print whole lines of their input, perhaps in another order.
LINE_FILTERS = VIEWERS | VARIABLE_READERS | _names("sort uniq shuf tee")
# They print pieces of their input's lines.
CUTTERS = _names(
    """
    awk column comm csvcut csvformat csvgrep csvjson csvlook cut diff envsubst expand fmt fold gawk
    join jq mawk pandoc paste pr sdiff strings yq
    """
)
# They print their input in a shape that no search would find.
RESHAPERS = CUTTERS | _names(
    """
    base32 base64 basenc bzcat cmp dd findstr gc gunzip gzip hexdump iconv od pdftotext rev
    select-string sqlite3 tr type uuencode xxd xzcat zcat
    """
)
# They print their own arguments, or the names of files.
ECHOES = _names("echo printf print write-output write-host")
LISTERS = _names("basename dirname dir fd find gci get-childitem ls readlink realpath tree")
# They print nothing of a file's text.
SILENT = _names(
    """
    : [ add-content b2sum cd chgrp chmod chown cksum cp declare du exit export false file
    get-item install ln local md5sum mkdir mv popd pushd readonly rm rmdir set-location sha1sum
    sha256sum sha512sum shasum sleep stat test test-path touch true truncate typeset unset wc which
    """
)
# Of those that PowerShell and cmd have too, the ones that replace no file.
READ_ONLY = (
    _names("add-content cat findstr gc get-content git more rg select-string sls type") | ECHOES
)
# Everyday programs that take their arguments under PowerShell and cmd as they do under bash.
ALIKE_EVERYWHERE = ECHOES | _names(
    """
    black cargo cmake docker dotnet eslint git go gradle make mvn mypy node npm npx pip pnpm py
    pytest python ruff tsc uv yarn
    """
)
COPIERS = _names("cp install ln mv rsync")
INTERPRETER = lazy_regex(
    r"(?:ba|da|z|k|fi)?sh|python[\d.]*|py|node|deno|bun|tsx|ruby|perl|php|java"
)

_SCRIPT_FIRST = _names("sed perl awk gawk mawk jq yq") | GREPS
_SCRIPT_OPTIONS = _names("-e -f --regexp --expression --file")
_VALUED = {
    **dict.fromkeys(("head", "tail"), lazy_regex("-[nc]")),
    **dict.fromkeys(("awk", "gawk", "mawk"), lazy_regex("-[Ffv]")),
    **dict.fromkeys(("cp", "install", "mv"), lazy_regex("-[gmot]")),
    **dict.fromkeys(
        GREPS, lazy_regex(r"-[ABCTefgmt]|--(?:(?:ex|in)clude(?:-dir)?|i?glob|regexp|type)")
    ),
    "cut": lazy_regex("-[bcdf]"),
    "git": lazy_regex("-[Cc]"),
    "perl": lazy_regex(r"-\w*e"),
    "sed": lazy_regex("-[ef]"),
    "truncate": lazy_regex("-s"),
    "xargs": lazy_regex("-[EILPadns]"),
}
_OUTPUT_OPTIONS = {
    "curl": lazy_regex(r"-[a-zA-Z]*o|--output"),
    "wget": lazy_regex(r"-[a-z]*O|--output-document"),
    "openssl": lazy_regex("-out|-keyout"),
    **dict.fromkeys(("sort", "iconv", "pandoc", "shuf"), lazy_regex("-o|--output")),
}
_KEEPS_TARGET = lazy_regex(r"-[a-zA-Z]*n[a-zA-Z]*|--no-clobber|--update=none|--ignore-existing")


def folder_of(command: Command) -> str:
    """Where it works, which for `git -C` is not where it was started."""
    folder = command.folder
    for before, word in pairwise(command.words[:5]) if command.program == "git" else ():
        folder = joined(folder, word) if before == "-C" else folder
    return folder


def operands(command: Command) -> list[str]:
    valued = _VALUED.get(command.program)
    return [
        word
        for before, word in pairwise(command.words)
        if word and not word.startswith("-") and not (valued and valued.fullmatch(before))
    ]


def file_operands(command: Command) -> list[str]:
    """Without the pattern or script that some programs take first."""
    found = operands(command)
    if command.program == "dd":
        return [word[3:] for word in found if word.startswith("if=")]
    has_option = command.program == "perl" or not _SCRIPT_OPTIONS.isdisjoint(command.words)
    if command.program in _SCRIPT_FIRST and (command.program in ("jq", "yq") or not has_option):
        return found if command.program in GREPS and "" in command.words else found[1:]
    return found


def rewritten_files(command: Command) -> list[str]:
    """The files that it writes its own text into, other than by a redirection."""
    if command.edits_in_place or command.program in ("tee", "sponge"):
        return [word for word in file_operands(command) if not word.startswith(("/dev/", ">("))]
    if command.program == "dd":
        return [word[3:] for word in command.words if word.startswith("of=")]
    return []


def output_options(command: Command) -> list[str]:
    option = _OUTPUT_OPTIONS.get(command.program)
    pairs = pairwise(command.words) if option else ()
    return [word for before, word in pairs if option and option.fullmatch(before) and word != "-"]


def copies(command: Command) -> list[tuple[str, str]]:
    """Each source, with where it may land: the last operand is a file, or a folder to go into."""
    if command.program not in COPIERS:
        return []
    found = operands(command)
    found += [word for before, word in pairwise(command.words) if before == "-t"]
    *sources, target = found or [""]
    inside = [joined(target, source.rpartition("/")[2]) for source in sources]
    return [*zip(sources, inside, strict=True), *((source, target) for source in sources)]


def replaced_files(command: Command) -> list[str]:
    """The files whose content is lost when it runs."""
    found = [*command.truncated, *output_options(command)]
    appends = not {"-a", "--append", "oflag=append"}.isdisjoint(command.words)
    if not (command.edits_in_place or appends):
        found += rewritten_files(command)
    if command.program == "truncate":
        found += operands(command)
    if command.program == "ln":
        overwrites = any(re.fullmatch(r"-\w*f\w*|--force", word) for word in command.words)
    else:
        overwrites = not any(map(_KEEPS_TARGET.fullmatch, command.words))
    if overwrites:
        found += (target for _, target in copies(command))
    return [path for path in found if command.located(path) not in command.missing]


def inner_words(command: Command) -> tuple[str, ...]:
    """The command that `xargs` or `find -exec` runs for each name."""
    words = command.words
    if command.program == "xargs":
        found = operands(command)
        return words[words.index(found[0], 1) :] if found else ("echo",)
    for at, word in enumerate(words if command.program in ("find", "fd") else ()):
        if word in ("-exec", "-execdir", "-ok", "-x", "-X", "--exec"):
            return tuple(it for it in words[at + 1 :] if it not in (";", "+"))
    return ()


def inline_code(command: Command) -> list[str]:
    """The program text that an interpreter is given in the command itself."""
    words = command.words
    start = next(
        (at for at, it in enumerate(words) if INTERPRETER.fullmatch(program_name(it))), None
    )
    if start is None:
        return []
    given = [
        word
        for before, word in pairwise(words[start : start + 6])
        if re.fullmatch(r"-\w{0,4}[cer]|--eval|eval", before)
        or (before == "-p" and command.program == "node")
    ]
    has_file = any(not word.startswith("-") for word in words[start + 1 : start + 2])
    return given or ([] if has_file else list(command.documents))
