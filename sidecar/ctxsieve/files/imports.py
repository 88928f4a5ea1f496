"""Which files import which, by the words on their import lines. It needs no grammar."""

import re
from collections import defaultdict
from collections.abc import Mapping

from ctxsieve.text.file_kinds import is_prose
from ctxsieve.text.patterns import lazy_regex

_IMPORT = lazy_regex(
    r"^[ \t]*(?:from|import|(?:pub )?(?:use|mod)|using|require(?:_relative|_once)?|# *include"
    r"|(?:export .*|\} )from|(?:const|let|var) .*= *require)\b(.*)",
    re.M,
)
_WORD = lazy_regex(r"[\w-]+")
_MODULE_ENDING = lazy_regex(r"(?:/(?:__init__|index|mod))?\.\w+$")
_HEAD = 10_000  # characters in which a file's imports are looked for


def importers(texts: Mapping[str, str]) -> dict[str, list[str]]:
    """For each file's name, the others among these that import it."""
    code = {name: text for name, text in texts.items() if not is_prose(name)}
    by_module: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name in code:
        *_, package, module = f"/{_MODULE_ENDING.sub('', name)}".split("/")
        by_module[module].append((name, package))
    found: dict[str, list[str]] = {name: [] for name in texts}
    for name, text in code.items():
        folder = name.rpartition("/")[0]
        imported = set()
        for words in map(_WORD.findall, _IMPORT.findall(text[:_HEAD])):
            for word in words:
                imported |= {
                    other
                    for other, package in by_module.get(word, ())
                    if package in words
                    or other.rpartition("/")[0] == folder
                    or len(by_module[word]) == 1
                }
        for other in imported - {name}:
            found[other].append(name)
    return found
