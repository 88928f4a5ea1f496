"""What a guarded agent may not do. Its requests never reach us, so we can only say no."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from ctxsieve.actions import arguments_of, file_name, likely_action
from ctxsieve.privacy import access
from ctxsieve.privacy.attempt import Attempt
from ctxsieve.privacy.git_patches import private_in_patch
from ctxsieve.privacy.placeholders import LOCAL_PATH, Finding
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.searches import private_hit
from ctxsieve.shell import programs
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_ATTACHED = lazy_regex(r"(?:(?<!\S)@|#file:)([^\s,;]*[^\s,;.?!:)])")  # as agents let users attach
_FIND_NAMES = ("file_search", "findFiles")  # tools whose `query` is a glob, and that show no text
_MOST_NAMED = 3


def reason_to_block(
    attempt: Attempt, redactor: Redactor, read: Callable[[str], str | None]
) -> str | None:
    """Names files and kinds of secret, never their text."""
    paths, folder = redactor.paths, attempt.folders[0]
    attached = (paths.absolute(it, folder) for it in _ATTACHED.findall(attempt.prompt))
    # Unless it exists, `@scope/name.key` would pass for a private file.
    files = [it for it in attached if paths.real_file(it) or paths.disk.is_folder(it)]
    files += (paths.absolute(it, folder) for it in attempt.files)
    private = [paths.name(file) for file in files if paths.rule(file)]
    call = None
    if attempt.call and attempt.call.tool not in _FIND_NAMES:
        call = _run_in(attempt.call, folder)
    if call:
        private += [*access.private_shown(call, paths), *_made_public(call, paths)]
    if private:
        return (
            f"ctxsieve blocked this, because the user keeps {_listed(private)} private. "
            "Go on without it, and do not try to read it in another way."
        )
    if call and (hit := private_hit(call, paths, redactor.finder.index.files, read)):
        return (
            f"ctxsieve blocked this search, because it could show lines of {hit}, which "
            "the user keeps private. Narrow it to folders or file types that leave that out."
        )
    if call and (patched := private_in_patch(call, paths)):
        return (
            f"ctxsieve blocked this, because it could print changes to {_listed(patched)}, which "
            "the user keeps private. Name the other files after `--`; `--stat` lists them."
        )
    if found := list(_described(redactor.find(attempt.prompt))):
        return f"ctxsieve held the prompt back: it holds {_listed(found)}. Take that out and retry."
    from_private_files = (finding for finding in redactor.find(attempt.content) if finding.source)
    if found := list(_described(list(from_private_files))):
        return f"ctxsieve withheld this: it holds {_listed(found)}, which the user keeps private."
    return None


def _made_public(call: Part, paths: Paths) -> Iterator[str]:
    """What a copy or a move would put under a name that the next read may use."""
    action = likely_action(call)
    for command in access.script_of(action, paths).commands:
        for pair in dict(programs.copies(command)).items():  # each source, with the last operand
            sources, targets = (access.located(command.located(it), action, paths) for it in pair)
            files = (file for pattern in sources for file in access.expanded(pattern, paths))
            for file, target in product(filter(paths.rule, files), targets):
                if paths.disk.is_folder(target) or pair[1].endswith("/"):
                    target += "/" + file_name(file)
                if not paths.listed(target + "/" if paths.disk.is_folder(file) else target):
                    yield paths.name(file)


def _run_in(call: Part, folder: str) -> Part:
    """Relative paths start where the agent is, unless the call itself says otherwise."""
    arguments = arguments_of(call.text)
    if likely_action(call).folders or list(arguments) == ["input"]:
        return call
    return call.with_text(jsontext.dumps({**arguments, "cwd": folder}))


def _described(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        if finding.kind != LOCAL_PATH:
            yield f"text from {finding.source}" if finding.source else f"a secret ({finding.kind})"


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
