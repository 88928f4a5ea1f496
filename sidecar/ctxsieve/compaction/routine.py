"""Lines that tools print when all is well. A new tool is one more row."""

import re

PASS, _FRAME = "passing line", "library stack line"
_PASSING = (
    r"\S+::\S.* PASSED\b|PASSED \S+::|\[gw\d+\] \[ *\d+%\] PASSED ",  # pytest
    r"(?:\S+\.py )?\.+ *(?:\[ *\d+%\])?$",
    r"\S.* \.\.\. ok$",  # unittest, cargo
    r"\s*[✓✔√] |\s*PASS +\S|\(pass\) ",  # Jest, Vitest, Mocha, Bun
    r"\s*--- PASS: |=== (?:RUN|PAUSE|CONT) |\? +\t\S+\t\[no test files\]",  # go
    r"ok \d+ (?!.*# (?i:skip|todo))",  # TAP
    r"\[ +(?:RUN|OK) +\] ",  # GoogleTest
)
_PROGRESS = (
    r"=+ test session starts =+$|(?:cachedir|plugins|hypothesis profile)\b|collecting \.\.\. $",
    r"-- Docs: https://docs\.pytest\.org",
    r"\s*(?:Collecting|Downloading|Using cached|Requirement already satisfied:) \S",  # pip
    r"\s*(?:Building wheels? for|Created wheel for|Stored in directory:|Attempting uninstall:) ",
    r"\s*(?:Preparing|Getting requirements|Installing \w+ dependencies|Checking if).* done$",
    r"\s*(?:Uninstalling \S+:|Installing collected packages: .*|━.*)$",
    r"npm (?:http|timing|sill|verb|notice)\b|npm (?:warn|WARN) deprecated |Progress: resolved ",
    r" +(?:Compiling|Checking|Downloaded|Fresh|Installing|Adding) \S+ v\d",  # cargo
    r"go: downloading ",
    r" *# Subtest: | +(?:---$|\.\.\.$|duration_ms: |type: 'test'$)",  # node --test
    r"(?:Get|Hit):\d+ |(?:Selecting previously|Preparing to unpack|Unpacking|Setting up) \S+ [(p.]",
    r"\(Reading database |Processing triggers for ",  # apt
    r"\[ *\d+(?:%|/\d+)\] (?:Building|Built|Linking|Compiling|Generating) ",  # CMake, Ninja
    r"make\[\d+\]: (?:Entering|Leaving) directory",
    r"(?:remote: )?(?:Enumerating|Counting|Compressing|Receiving|Resolving|Writing) \w+: +\d",
    r"\s+\(use \"git ",  # git
    r".{0,80}\[[=#>. -]{10,}\] *\d+(?:%|/\d+)",  # any progress bar
)
_LIBRARY_FRAMES = (
    r"\s+(?:at|❯) .*(?:node_modules[/\\]|\(?node:|\(<anonymous>\)|/rustc/)",
    r"\s+\d+: +(?:<?(?:core|std|alloc|test)::|__rustc|rust_begin_unwind)",
    r"\s+at (?:java|jdk|sun|org\.junit)\.",
)
_KINDS = {PASS: _PASSING, "progress line": _PROGRESS, _FRAME: _LIBRARY_FRAMES}
_ROUTINE = re.compile("|".join(f"({'|'.join(rows)})" for rows in _KINDS.values()))
_NAMES = ("", *_KINDS)
_ANY_FRAME = re.compile(r"\s+(?:at|❯|\d+:) ")
_PYTHON_FRAME = re.compile(r'  File "|\S+\.py:\d+: in ')  # Python's way, and pytest's
_PYTHON_LIBRARY = re.compile(r"(?:site|dist)-packages|[/\\]lib[/\\]python|<frozen ")


def kinds_of(texts: list[str]) -> list[str]:
    """What kind of routine each line is, or "" for a line that is none."""
    found = (_ROUTINE.match(text, 0, 400) for text in texts)
    kinds = [_NAMES[match.lastindex or 0] if match else "" for match in found]
    # The innermost frame stays, whoever's it is: it says where the error was raised.
    for index, text in enumerate(texts):
        if kinds[index] == _FRAME and _ANY_FRAME.match(text):
            kinds[index] = _FRAME if _ANY_FRAME.match(texts[index - 1]) else ""
        elif _PYTHON_FRAME.match(text) and _PYTHON_LIBRARY.search(text):
            end = index + 1
            while end < len(texts) and texts[end].startswith("    "):
                end += 1
            if end < len(texts) and _PYTHON_FRAME.match(texts[end]):
                kinds[index:end] = [_FRAME] * (end - index)
    return kinds
