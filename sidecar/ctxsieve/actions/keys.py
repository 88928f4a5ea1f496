"""What a parameter holds, going by its name. `file_path`, `filePath` and `FilePath` are all one."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from ctxsieve.text.patterns import lazy_regex


def _named(pattern: str) -> Callable[[str], bool]:
    compiled = lazy_regex(pattern)

    @lru_cache(maxsize=1024)
    def test(key: str) -> bool:
        return compiled.fullmatch(re.sub("[^a-z]", "", key.lower())) is not None

    return test


is_path = _named(r"(?!dir)\w*(?:paths?|files?|filenames?)|target|dest|destination|location|uri")
is_folder = _named(r"cwd|workdir|dirpath|(?:working)?(?:dir|directory|folder)")
is_command = _named(r"(?:shell|bash)?(?:commands?|cmds?|script)(?:line|string)?|argv")
is_typed = _named(r"chars|keystrokes|input")  # into a shell that is running
is_content = _named(r"(?:new|file|full|code)?(?:contents?|text|data|body|code|source)|lines")
is_change = _named(
    r"(?:old|search|find|original|target|replace)(?:str|string|text|content|code|ment|with)"
    r"|old|search|find|replace|new(?:str|string)|\w*(?:diff|patch|patchtext|edits?|changes|chunks)"
    r"|replacements|(?:insert|start|end)?line(?:number)?|inserttext|cellid"
)
# Shown to the user beside a call, and not handed to any program.
is_label = _named(r"description|justification|explanation|instructions?|thought|reason(?:ing)?")
# What a call sends or stores, as no mere fetch or search does.
is_payload = _named(
    r"body|data|json|payload|form|contents?|value|values|code|script|commands?|new\w*|replace\w*"
)
_is_patch = _named(r"diff|patch|patchtext|edits|changes|replacements")
_is_code = _named(r"code|query|sql|statement|expression|url|task|prompt")
_is_elsewhere = _named(
    r"owner|repo|repository|branch|bucket|host|hostname|server|url|endpoint|channel|recipients?"
    r"|table|collection|database|(?:instance|page|document|file|issue|channel|drive)id"
)


def lead_elsewhere(keys: Iterable[str]) -> bool:
    return any(map(_is_elsewhere, keys))


def hold_patch(keys: Iterable[str]) -> bool:
    return any(map(_is_patch, keys))


def hold_code(keys: Iterable[str]) -> bool:
    """In some language other than a shell's."""
    names = list(keys)
    return any(map(_is_code, names)) and not any(map(is_command, names))
