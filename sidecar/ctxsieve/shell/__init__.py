"""What a shell command runs, reads, writes and prints, from a real parser (tree-sitter-bash).

`syntax` gives the tree, `walk` turns it into commands that know what feeds them, and `flow` follows
the text of files through those commands. `programs` has all that is known about single programs.
"""

from dataclasses import replace
from functools import lru_cache

from ctxsieve.shell.command import Command, Script
from ctxsieve.shell.programs import VIEWERS, file_operands, rewritten_files
from ctxsieve.shell.walk import read_script

__all__ = ["Command", "Script", "commands", "files_touched", "parse"]

_SHORT = 2000  # characters; longer scripts would pin too much memory in a large cache
_parse_short = lru_cache(maxsize=4096)(read_script)
_parse_long = lru_cache(maxsize=128)(read_script)


def parse(script: str, foreign: bool = False) -> Script:
    """`foreign` is for PowerShell and cmd, whose plain commands read much like those of bash."""
    return (_parse_short if len(script) < _SHORT else _parse_long)(script, foreign)


def commands(script: str) -> list[Command]:
    """The commands whose output the result may show. A file behind `<` counts as the last word."""
    return [
        replace(command, words=command.words + command.inputs) if command.inputs else command
        for command in parse(script).commands
        if not command.captured and (command.words or command.outputs)
    ]


def files_touched(script: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files that `script` prints, and those that it changes."""
    reads: list[str] = []
    writes: list[str] = []
    for command in parse(script).commands:
        writes += *command.outputs, *rewritten_files(command)
        is_shown = not (command.outputs or command.captured or command.edits_in_place)
        if command.program in VIEWERS and is_shown:
            reads += *file_operands(command), *command.inputs
    return tuple(dict.fromkeys(reads)), tuple(dict.fromkeys(writes))
