"""Lines that tools print when all is well. A new tool is one more row."""

from collections.abc import Iterator

from ctxsieve.text.patterns import lazy_regex

PASS = "passing line"
_PASSING = (
    r"\S+::\S.* PASSED\b|PASSED \S+::|\[gw\d+\] \[ *\d+%\] PASSED ",  # pytest
    r"(?:\S+\.py )?\.+ *(?:\[ *\d+%\])?$",
    r"\S.* \.\.\. ok$",  # unittest, cargo
    r"\s*[✓✔√] |\s*PASS +\S|\(pass\) ",  # Jest, Vitest, Mocha, Bun
    r"\s*--- PASS: |=== (?:RUN|PAUSE|CONT) |\? +\t\S+\t\[no test files\]",  # go
    r"ok \d+ (?!.*# (?i:skip|todo))",  # TAP
    r"\[ +(?:RUN|OK) +\] ",  # GoogleTest
    r"\S.* > .* (?:PASSED(?: \(.*\))?|STARTED)$",  # Gradle
    r"\[INFO\] (?:Running \S+$|Tests run: \d+, Failures: 0, Errors: 0, .* Time elapsed)",  # Maven
    r" +Passed \S.* \[[^\]]*s\]$|passed \S.* \(\d.*s\)$",  # dotnet test
    r"\.+ +\d+ / \d+ \( ?\d+%\)$",  # PHPUnit
    r"\[\d+/\d+\] \S.* › | +ok +\d+ \S.* › ",  # Playwright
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
    r"> Task :\S+(?: UP-TO-DATE| NO-SOURCE| FROM-CACHE| SKIPPED)?$|Daemon will be stop",  # Gradle
    r"To honour the JVM settings|You can use '--warning-mode all'|> Run with --",
    r"For more on this, please refer to |\[Incubating\] Problems report|Consider enabling config",
    r"\[INFO\] *(?:$|-{3,}|T E S T S|Scanning for projects|skip non existing)",  # Maven
    r"\[INFO\] (?:Changes detected|Nothing to compile|Co(?:mpil|py)ing \d|Using '|Finished at: )",
    r"(?:\[INFO\] )?Download(?:ing|ed) from \S+: |Progress \(\d+\): ",
    r"\[ERROR\] *(?:$|(?:-> )?\[Help \d|To see the full stack|Re-run Maven|Please refer to dump)",
    r"\[ERROR\] For more information about the errors",
    r" +(?:Determining projects to restore|Restored \S+ \(in |All projects are up-to)",  # dotnet
    r" += help: for further information visit https://rust-lang",  # clippy
    r"\S+: (?:Refreshing state|Reading|Still \w+|Creating|Modifying)\.\.\.",  # Terraform
    r"\S+: Read complete |- (?:Finding|Installing|Reusing previous) .*(?:\.\.\.|lock file)$",
    r"[\w.]+/\S+ unchanged$",  # kubectl apply
    r"#\d+ (?:(?:DONE [\d.]+s|CACHED|\.\.\.)$|sha256:\w+ |transferring |extracting )",  # docker
    r" *[0-9a-f]{12}:? (?:Pulling fs|Waiting|Download|Verifying|Extracting|Pull complete|Already)",
    r"[0-9a-f]{12}: (?:Preparing|Pushed|Layer already)| ---> (?:[0-9a-f]{12}$|Using|Running in )",
    r"##\[endgroup\]|\[command\]\S*git |Download action repository |Getting action down",  # gh run
    r".{0,80}\[[=#>. -]{10,}\] *\d+(?:%|/\d+)",  # any progress bar
)
_KINDS = {PASS: _PASSING, "progress line": _PROGRESS}
_ROUTINE = lazy_regex("|".join(f"({'|'.join(rows)})" for rows in _KINDS.values()))
_NAMES = ("", *_KINDS)
_RSPEC_END = lazy_regex(r"Finished in .* \(files took ")
_RSPEC_EXAMPLE = lazy_regex(r"(?:  )+\S(?!.*\((?:FAILED - \d+|PENDING: .*)\)$)")


def kinds_of(texts: list[str]) -> list[str]:
    """What kind of routine each line is, or "" for a line that is none."""
    found = (_ROUTINE.match(text, 0, 400) for text in texts)
    kinds = [_NAMES[match.lastindex or 0] if match else "" for match in found]
    for index in _rspec_examples(texts):
        kinds[index] = PASS
    return kinds


def _rspec_examples(texts: list[str]) -> Iterator[int]:
    """RSpec marks no passing example: it is an indented line under a heading."""
    end = next((index for index, text in enumerate(texts) if _RSPEC_END.match(text)), 0)
    is_listing = False
    for index, text in enumerate(texts[:end]):
        if text.startswith(("Failures:", "Pending:")):
            return
        if not text:
            is_listing = False
        elif _RSPEC_EXAMPLE.match(text):
            yield from [index] if is_listing else ()
        elif not (index and texts[index - 1]) and texts[index + 1].startswith("  "):
            is_listing = not text.startswith(" ") and not text.endswith(":")
            yield from [index] if is_listing else ()
