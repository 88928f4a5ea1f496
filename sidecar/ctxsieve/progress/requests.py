"""Tells what a person asked for from what the harness put in a user message."""

import re

from ctxsieve.transcript import Kind, Message, Role

_READ = 60_000  # characters of a message that are looked at
_KEPT = 4000

_TASK = re.compile(r"<(pr_description|issue_description|issue|task|user_query|user_request)>")
_OPENING = re.compile(r"^[ \t]*<([A-Za-z][\w-]*)(?: [^<>\n]{0,200})?>|<(system-reminder)>", re.M)
_WRAPPER_NAMES = ("instructions", "skill", "reminder", "returncode", "output", "warning")
_COMMAND = re.compile(
    r"<command-name>([^<]{1,80})</command-name>.{0,400}?<command-args>([^<]+)<", re.S
)
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.S)
_HARNESS_MESSAGE = re.compile(
    r"Here is a demonstration of how to|Base directory for this skill"
    r"|Caveat: The messages below|Stop hook feedback"
    r"|This session is being continued from|Your task is to create a detailed summary"
    r"|Another language model started to solve|Please always provide EXACTLY ONE"
    r"|Please continue working on the task on whatever|Continue from where you left off"
    r"|Your output was not formatted correctly|Observation:|OBSERVATION:|/[\w:-]+\s*$"
)
_HARNESS_LINE = re.compile(
    r"^(?:# \S+\.md instructions\b.*|\[Request interrupted.*|\[[Ii]mage\b[^\]\n]*\]"
    r"|\[ctxsieve: .*\]|Consider the following PR description:|Implement the following plan:)\r?$",
    re.M,
)


def words_of(message: Message) -> str:
    """What the person said in a message, if anything."""
    texts = message.of(Kind.TEXT) if message.role is Role.USER else ()
    return "\n".join(filter(None, (request_in(part.text) for part in texts)))


def request_in(text: str) -> str:
    """The person's own words, or "" when the harness wrote all of it."""
    text = text[:_READ] if len(text) < 2 * _READ else text[:_READ] + text[-_READ:]
    if "<command-name>" in text and (command := _COMMAND.search(text)):
        return f"{command[1]} {command[2]}".strip()[:_KEPT] if command[2].strip() else ""
    if text.startswith("We're currently solving"):  # SWE-agent's template
        text = text.partition("\nISSUE:\n")[2].partition("\nINSTRUCTIONS:")[0] or text
    task = _TASK.search(text)
    if task and (end := text.find(f"</{task[1]}>", task.end())) > 0:
        text = _COMMENT.sub("", text[task.end() : end][: 4 * _KEPT])
    else:
        text = _without_wrappers(text)
    text = _HARNESS_LINE.sub("", text).strip()
    return "" if _HARNESS_MESSAGE.match(text) else text[:_KEPT]


def _without_wrappers(text: str) -> str:
    """Harnesses name their tags like `system-reminder`; `<div>` is something that was pasted."""
    kept: list[str] = []
    unclosed: set[str] = set()
    done = 0
    for opening in _OPENING.finditer(text):
        name = opening[1] or opening[2]
        wraps = "-" in name or "_" in name or name.lower() in _WRAPPER_NAMES
        if opening.start() < done or not wraps or name in unclosed:
            continue
        end = text.find(f"</{name}>", opening.end())
        if end < 0:
            unclosed.add(name)
        else:
            kept.append(text[done : opening.start()])
            done = end + len(name) + 3
    return "".join(kept) + text[done:]
