"""Where path rules come from: the defaults, ignore files, and the settings."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ctxsieve.privacy.rules.paths import PathPattern, RuleSet, literal_pattern
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.policy import account_homes

IGNORE_FILE = ".ctxsieveignore"
OTHER_IGNORE_FILES = (
    ".agentsignore",
    ".aiderignore",
    ".aiexclude",
    ".aiignore",
    ".clineignore",
    ".codeiumignore",
    ".cursorignore",
    ".geminiignore",
    ".rooignore",
)
CLAUDE_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
EXAMPLES = ("example", "sample", "template", "dist", "defaults", "schema")

_PUBLIC_KEYS = ("*[._-]pub", "public", "public[._-]key")
_DEFAULTS = (
    ".env",
    ".env.*",
    "?*.env",
    "!.env/",  # a virtual environment
    "!.env.d.ts",
    *(f"!.env*.{word}*" for word in EXAMPLES),
    *(f"!{word}.env" for word in EXAMPLES),
    *(f"!*.{word}.env" for word in EXAMPLES),
    *(f"*.{suffix}" for suffix in ("pem", "key", "p12", "pfx", "ppk", "jks", "keystore", "kdbx")),
    *(f"id_{kind}" for kind in ("rsa", "dsa", "ecdsa", "ed25519", "ecdsa_sk", "ed25519_sk")),
    *(f"!{name}.{suffix}" for name in _PUBLIC_KEYS for suffix in ("pem", "key")),
    "!*.env/",
    "!*.key/",
    "!*.keystore/",
    ".git-credentials",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    "**/.aws/credentials",
    "**/.aws/sso/cache/",
    "**/.azure/*token*",
    "**/.config/gcloud/*credentials*",
    "**/.config/gh/hosts.yml",
    "**/.docker/config.json",
    "**/.kube/config",
    "application_default_credentials.json",
    "service-account*.json",
    "*.tfstate",
    "*.tfstate.backup",
)
_DENIED_READ = lazy_regex(r"Read\((.+)\)")


def default_rules(public: Sequence[str], state: str) -> RuleSet:
    rules = [(rule.pattern, rule) for rule in (*map(PathPattern, _DEFAULTS), *_exceptions(public))]
    store = f"/{literal_pattern(state.lstrip('/'))}/store/"
    return RuleSet("", [*rules, (store, PathPattern("$CTXSIEVE_HOME/store/", content=False))])


def listed_rules(file: Path, text: str) -> list[PathPattern]:
    """Another tool's file is not ours to complain about, so what is broken there is passed over."""
    if file.suffix == ".json":
        return [PathPattern(pattern, str(file), None, False) for pattern in _denied_reads(text)]
    lines = ((n, trimmed(line)) for n, line in enumerate(text.split("\n"), 1))
    ours = file.name == IGNORE_FILE
    return [PathPattern(line, str(file), n, ours) for n, line in lines if line and line[0] != "#"]


def trimmed(line: str) -> str:
    """Git would keep leading blanks, and so protect nothing for an indented line."""
    line = line.lstrip(" \t\ufeff")
    return line.rstrip() + " " * line.rstrip("\r\n").endswith("\\ ")


def rule_sets(
    folder: str, rules: Sequence[PathPattern], home: str, public: Sequence[str] = ()
) -> Iterator[RuleSet]:
    """Patterns start from `folder`, or from home after `~/`, or from the disk's top after `//`."""
    by_base: dict[str, list[tuple[str, PathPattern]]] = {}
    for rule in rules:
        sign, pattern = "!" * rule.negated, rule.pattern.removeprefix("!")
        base = home if pattern.startswith("~/") else "" if pattern.startswith("//") else folder
        pattern = pattern[1:] if pattern.startswith(("~/", "//", "./")) else pattern
        by_base.setdefault(base, []).append((sign + pattern, rule))
    for base, own in by_base.items():
        yield RuleSet(base, [*own, *((rule.pattern, rule) for rule in _exceptions(public))])


def policy_rules(file: Path, patterns: Sequence[str], home: Path) -> Iterator[RuleSet]:
    """No pattern depends on where a project begins or on `HOME`, since a user can move both."""
    anywhere: list[tuple[str, PathPattern]] = []
    at_home: list[PathPattern] = []
    for rule in (PathPattern(pattern, str(file)) for pattern in patterns):
        sign, pattern = "!" if rule.negated else "", rule.pattern.removeprefix("!")
        if pattern.startswith("~/"):
            at_home.append(rule)
        elif pattern.startswith("//"):
            anywhere.append((sign + pattern[1:], rule))
        elif pattern := pattern.removeprefix("./").lstrip("/"):
            anywhere.append((f"{sign}**/{pattern}", rule))
    if anywhere:
        yield RuleSet("", anywhere)
    for folder in dict.fromkeys(it.resolve() for it in (home, *account_homes())) if at_home else ():
        yield from rule_sets("", at_home, folder.as_posix())


def _exceptions(public: Iterable[str]) -> Iterator[PathPattern]:
    """They match at any depth, as the defaults do."""
    return (PathPattern(f"!**/{pattern.lstrip('/')}", content=False) for pattern in public)


def _denied_reads(text: str) -> list[str]:
    try:
        entries = jsontext.loads(text)["permissions"]["deny"]
        return [found[1] for entry in entries if (found := _DENIED_READ.fullmatch(entry))]
    except (ValueError, LookupError, TypeError):
        return []
