"""Lines that tools print when all is well. A new tool is one more row."""

import re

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
KINDS = {
    "passing test": _PASSING,
    "progress line": _PROGRESS,
    "library frame": _LIBRARY_FRAMES,
}
_ROUTINE = re.compile("|".join(f"({'|'.join(rows)})" for rows in KINDS.values()))
_NAMES = ("", *KINDS)


def kind_of(text: str) -> str:
    """What kind of routine line this is, or "" for any other line."""
    found = _ROUTINE.match(text, 0, 400)
    return _NAMES[found.lastindex or 0] if found else ""
