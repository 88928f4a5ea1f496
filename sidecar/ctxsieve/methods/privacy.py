"""`privacy/…`: the rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ctxsieve.errors import ConfigError, InputError, NotFoundError
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.index.coverage import REASONS
from ctxsieve.privacy.index.private_files import PrivateFileIndex
from ctxsieve.privacy.placeholders import PLACEHOLDER
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.rules.editing import (
    add_allowed,
    allowed_notes,
    edit_ignore_file,
    edit_setting,
)
from ctxsieve.privacy.rules.former import FORMER_NAMES
from ctxsieve.privacy.rules.paths import PathPattern, Paths, is_within, literal_pattern
from ctxsieve.privacy.rules.sources import IGNORE_FILE, rule_sets, trimmed
from ctxsieve.privacy.rules.unmatched import UNMATCHED, unmatched_rules
from ctxsieve.session.ledger import Ledger
from ctxsieve.store import Store
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.settings import VARIABLE_PATTERN, WORKSPACE_FILE, origin, user_file
from ctxsieve_protocol.base import Alert, NoParams
from ctxsieve_protocol.privacy import (
    AllowParams,
    ExplainParams,
    ExplainResult,
    Exposure,
    IndexCoverage,
    IndexGap,
    PathRule,
    RegisterParams,
    Rules,
    UnregisterParams,
    VariableRule,
)


def register(
    guard: Guard,
    workspace: Workspace,
    store: Store,
    ledger: Ledger,
    others: Sequence[tuple[Guard, Ledger]],
    params: RegisterParams,
) -> Rules:
    """`others` are those of further folders with sessions, which the rule may concern too."""
    ledgers = [ledger, *(theirs for _, theirs in others)]
    redactor, known = guard.snapshot(), _exposures(ledgers)
    placed = [*_placed(workspace, params, redactor.paths)]
    # Rules are written to files that get committed, so a value given by mistake must stop here.
    rules = "\n".join([*params.paths, *params.files, *params.env, *params.values])
    if any(secret.hash for secret in redactor.find(rules)):
        raise InputError("a rule holds what looks like a secret; name its file or variable instead")
    if not all(re.fullmatch(VARIABLE_PATTERN, name) for name in (*params.env, *params.values)):
        raise InputError(
            "a variable is named by letters, digits and `_`, with `*` and `?` as globs"
        )
    # The store's lock keeps two processes from losing each other's lines.
    with store.transaction():
        for file in dict.fromkeys(file for file, _ in placed):
            _edit(file, add=[pattern for where, pattern in placed if where == file])
        if params.env:
            edit_setting(workspace.roots[0] / WORKSPACE_FILE, "env", add=params.env)
    guard.give(params.values)
    result = _rules(guard, workspace, guard.settle())
    for other, _ in others:
        other.settle(file.as_posix() for file, _ in placed)
    result.exposures = [exposure for exposure in _exposures(ledgers) if exposure not in known]
    return result


def _exposures(ledgers: Sequence[Ledger]) -> list[Exposure]:
    return [it for ledger in ledgers for summary in ledger.sessions() for it in summary.exposures]


def unregister(guard: Guard, workspace: Workspace, store: Store, params: UnregisterParams) -> Rules:
    paths = guard.snapshot().paths
    stated = {(rule.file, rule.pattern) for rules in paths.sets for rule in rules.rules}
    found: set[tuple[str | None, str]]
    removals: list[tuple[str | None, str]] = []
    for (home, pattern), given in zip(
        _placed(workspace, params, paths), (*params.paths, *params.files), strict=True
    ):
        own = stated & {(str(home), pattern + end) for end in ("", "/")}
        found = own if own and not params.source else {it for it in stated if it[1] == given}
        found = {it for it in found if params.source in (None, it[0])}
        if not found and given in params.files and (rule := paths.rule(given)):
            if rule.file:
                raise InputError(f"that path is private by the rule {rule.pattern} in {rule.file}")
            found = {(None, rule.pattern)}
        removals += _removable(workspace, found)
    names: list[tuple[str | None, str]] = []
    for name in params.env:
        found = {(rule.file, name) for rule in guard.variables if rule.pattern == name}
        found = {it for it in found if params.source in (None, it[0])}
        if not guard.take_back(name) or any(file for file, _ in found):
            names += _removable(workspace, found)
    with store.transaction():
        for file, pattern in removals:
            _edit(Path(str(file)), remove=[pattern])
        for file, name in names:
            edit_setting(Path(str(file)), "env", remove=[name])
    return _rules(guard, workspace, guard.snapshot())


def list_(guard: Guard, workspace: Workspace, params: NoParams) -> Rules:
    redactor = guard.snapshot()
    return _rules(guard, workspace, redactor, unmatched_rules(redactor.paths))


def explain(guard: Guard, params: ExplainParams) -> ExplainResult:
    rule = guard.snapshot().paths.rule(params.path)
    return ExplainResult(private=rule is not None, rule=_wire(rule) if rule else None)


def allow(guard: Guard, workspace: Workspace, store: Store, params: AllowParams) -> Rules:
    digest, file = params.hash.rstrip("_")[-12:], user_file(workspace.environ)
    decided_in = origin(workspace.roots, workspace.environ, "privacy", "allow")
    if params.allowed and decided_in == policy_file():
        raise InputError(f"the policy in {decided_in} lets no finding be allowed")
    with store.transaction():
        if params.allowed:
            placeholder = PLACEHOLDER.fullmatch(params.hash)
            add_allowed(file, digest, params.note or (placeholder["kind"] if placeholder else None))
        else:
            edit_setting(file, "allow", remove=[digest])
    return _rules(guard, workspace, guard.settle())


def _placed(
    workspace: Workspace, params: RegisterParams | UnregisterParams, paths: Paths
) -> Iterator[tuple[Path, str]]:
    """Each pattern and file as a line, with the file that the line belongs in."""
    for given in (*params.paths, *params.files):
        if not given.strip() or re.search(r"[\x00-\x1f\ud800-\udfff]", given):
            raise InputError("a path must be one line of text, and not empty")
    for pattern in map(trimmed, params.paths):
        whole = paths.absolute(pattern) if re.match(r"/[^/]|[A-Za-z]:[\\/]", pattern) else ""
        if any(is_within(whole, folder) for folder in (*paths.roots.values(), paths.home)):
            file, pattern = _located(workspace, paths, whole + "/" * pattern.endswith("/"), False)
        else:
            file = Path(paths.root, IGNORE_FILE)
            pattern = re.sub(r"^#", r"\\#", re.sub(r"^\./", "/", pattern))
        try:
            list(rule_sets(paths.root, [PathPattern(pattern)], paths.home))
        except ConfigError:
            raise InputError("a path is not a valid gitignore pattern") from None
        yield file, pattern
    for name in params.files:
        path = paths.absolute(name)
        yield _located(workspace, paths, path + "/" * Path(path).is_dir(), True)


def _located(workspace: Workspace, paths: Paths, path: str, exact: bool) -> tuple[Path, str]:
    """A path outside the workspace goes to the user's own settings, not to a shared file."""
    escaped = literal_pattern if exact else str
    for root in sorted(paths.roots.values(), key=len, reverse=True):
        if is_within(path, root):
            inside = path[len(root.rstrip("/")) :]
            return Path(root, IGNORE_FILE), escaped(inside) if inside.strip("/") else "*"
    name = paths.from_home(path)
    return user_file(workspace.environ), escaped(
        name if name[0] == "~" else f"//{name.lstrip('/')}"
    )


def _removable(
    workspace: Workspace, found: set[tuple[str | None, str]]
) -> list[tuple[str | None, str]]:
    if any(file == str(policy_file()) for file, _ in found):
        raise InputError(f"that rule is in {policy_file()}, which only an administrator changes")
    ours = [it for it in found if it[0] and it[0].endswith((IGNORE_FILE, ".toml"))]
    if ours:
        return ours
    if not found:
        raise NotFoundError("no such rule is registered; `ctxsieve private list` shows them all")
    if others := [file for file, _ in found if file]:
        raise InputError(f"that rule is another tool's: edit {others[0]}")
    raise InputError(
        f"that is private by default: see `public` and `allow` in {user_file(workspace.environ)}"
    )


def _edit(file: Path, **change: list[str]) -> None:
    if file.name == IGNORE_FILE:
        edit_ignore_file(file, **change)
    else:
        edit_setting(file, "paths", **change)


def _wire(rule: PathPattern, unmatched: bool = False) -> PathRule:
    return PathRule(**asdict(rule), unmatched=unmatched)


def _coverage(index: PrivateFileIndex) -> IndexCoverage:
    gaps = sorted(index.gaps.items())
    return IndexCoverage(
        files=len(index.files.keys() - index.gaps.keys()),
        bytes=index.size,
        gaps=[IndexGap(path=path, code=code, reason=REASONS[code]) for path, code in gaps],
    )


def _rules(
    guard: Guard, workspace: Workspace, redactor: Redactor, unmatched: Sequence[PathPattern] = ()
) -> Rules:
    rules = dict.fromkeys(rule for rules in redactor.paths.sets for rule in rules.rules)
    alerts = [Alert(code=code, message=message) for code, message in redactor.alerts]
    for rule in unmatched:
        said = f"The rule {rule.pattern} matches nothing. If its file has moved, mark that again."
        alerts.append(Alert(code=UNMATCHED, message=said))
    former = str(workspace.home / FORMER_NAMES)  # nobody stated these, and they lapse by themselves
    return Rules(
        paths=[_wire(rule, rule in unmatched) for rule in rules if rule.file != former],
        env=[VariableRule(**rule._asdict()) for rule in guard.variables],
        allowed=sorted(redactor.finder.allowed),
        notes=allowed_notes(user_file(workspace.environ)),
        alerts=alerts,
        index=_coverage(redactor.finder.index),
    )
