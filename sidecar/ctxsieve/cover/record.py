"""What `protect` has done, so that `unprotect` can undo exactly that."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ctxsieve.cover.edits import KINDS, Edit, OwnFile, Trace
from ctxsieve.cover.files import TextFile
from ctxsieve.cover.places import cover_folder
from ctxsieve.errors import ConfigError


@dataclass(frozen=True)
class AppliedEdit:
    edit: Edit
    trace: Trace
    agents: list[str]  # those that need it


@dataclass
class CoverRecord:
    agents: dict[str, float] = field(default_factory=dict)  # each with when it was covered
    python: str = ""  # the interpreter that launchers and hooks run
    settings_files: list[str] = field(default_factory=list)  # that editors have told us of
    edits: list[AppliedEdit] = field(default_factory=list)  # in the order of applying
    created: list[str] = field(default_factory=list)  # files and folders that were not there


def load_record(state: Path) -> CoverRecord:
    file = _file(state)
    try:
        saved = json.loads(file.text) if file.exists else {"edits": []}
        edits = [
            AppliedEdit(KINDS[it["kind"]](**it["edit"]), Trace(**it["trace"]), it["agents"])
            for it in saved.pop("edits")
        ]
        return CoverRecord(**saved, edits=edits)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ConfigError(
            f"{file.path} is damaged. Delete it, then run `ctxsieve protect` or `unprotect` again"
        ) from None


def save_record(state: Path, record: CoverRecord) -> None:
    if not record.agents and not record.edits:
        _file(state).path.unlink(missing_ok=True)
        return
    saved = asdict(replace(record, edits=[])) | {"edits": list(map(_saved, record.edits))}
    _file(state).write(json.dumps(saved, indent=1, sort_keys=True))


def _saved(applied: AppliedEdit) -> dict[str, Any]:
    if isinstance(applied.edit, OwnFile):  # deleting it needs no copy of it
        applied = replace(applied, edit=replace(applied.edit, content=""))
    return {"kind": type(applied.edit).__name__, **asdict(applied)}


def _file(state: Path) -> TextFile:
    return TextFile.read(cover_folder(state) / "record.json")
