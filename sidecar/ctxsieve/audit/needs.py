"""What a recorded reply took from the history before it, and so needed to find there."""

import re
from collections.abc import Iterator

from ctxsieve.reading import OLD_TEXT, named_strings, readable
from ctxsieve.transcript import Kind, Message, Role

# Words that a model could not have guessed: file names, and identifiers unlike plain English.
_FILE_NAME = r"[\w-]{3,}\.[a-z]{1,4}\b"
_IDENTIFIER = r"\b\w{6,}"
_WORD = re.compile(rf"(?<![\w-]){_FILE_NAME}|{_IDENTIFIER}", re.ASCII)
_UNUSUAL = re.compile(r"\.|[a-z][A-Z]|[A-Za-z][\d_]")
_PATCH = "*** Update File:"
_SHORTEST_QUOTE, _SHORTEST_SCRIPTED_QUOTE = 12, 31


def full_text(message: Message) -> str:
    return "\n".join(readable(part) for part in message.parts if not part.signed)


class Needs:
    """Follows a run from its start."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages
        self.texts: list[str] = []
        self._results: list[str] = []
        self._seen: set[str] = set()
        self._told: set[str] = set()  # in instructions, which are never shortened

    def of(self, reply: int) -> set[str]:
        for message in self._messages[len(self.texts) : reply]:
            self._learn(message)
        calls = [call for m in self._messages[reply : reply + 1] for call in m.of(Kind.CALL)]
        needs: set[str] = set()
        for key, text in (pair for call in calls for pair in named_strings(call)):
            needs |= (set(_WORD.findall(text)) & self._seen) - self._told
            lines = {line.rstrip() for line in self._quoted(key, text)}
            long = (line for line in lines if len(line.strip()) >= _SHORTEST_QUOTE)
            needs.update(line for line in long if self.holder(line) >= 0)
        return needs

    def holder(self, need: str) -> int:
        """The index of the newest message that has it, or -1."""
        newest_first = reversed(range(len(self.texts)))
        return next((index for index in newest_first if need in self.texts[index]), -1)

    def _learn(self, message: Message) -> None:
        text = full_text(message)
        words = {word for word in set(_WORD.findall(text)) if _UNUSUAL.search(word)}
        self.texts.append(text)
        self._seen |= words
        if message.of(Kind.RESULT):
            self._results.append(text)
        elif message.role is not Role.ASSISTANT:
            self._told |= words

    def _quoted(self, key: str, text: str) -> Iterator[str]:
        """Lines of existing code that an edit must reproduce exactly."""
        if OLD_TEXT.fullmatch(key):
            yield from text.split("\n")
        elif _PATCH in text:
            if rf"\n{_PATCH}" in text:  # the patch is a string literal in a script
                text = text.replace(r"\n", "\n").replace(r"\"", '"')
            yield from (line[1:] for line in text.split("\n") if line[:1] in (" ", "-"))
        elif "<<" in text and ".replace(" in text:
            long = (line for line in text.split("\n") if len(line) >= _SHORTEST_SCRIPTED_QUOTE)
            yield from (line for line in long if any(line in seen for seen in self._results))
