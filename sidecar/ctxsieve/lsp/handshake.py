"""`initialize`, as far as it can be read and answered without pygls."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pygls.uris import to_fs_path

from ctxsieve import __version__
from ctxsieve.errors import InputError
from ctxsieve.lsp.editor.commands import ASK_TO_UNREGISTER, COMMANDS
from ctxsieve_protocol import WIRE_VERSION
from ctxsieve_protocol.base import Model

# What pygls answers a client that declares no capabilities. A test compares the two.
PLAIN_CAPABILITIES = {
    "positionEncoding": "utf-16",
    "textDocumentSync": {"openClose": True, "change": 2, "save": True},
    "hoverProvider": True,
    "codeActionProvider": {"codeActionKinds": ["quickfix", "source"]},
    "executeCommandProvider": {"commands": [ASK_TO_UNREGISTER, *(it.name for it in COMMANDS)]},
    "inlayHintProvider": {"resolveProvider": False},
    "workspace": {
        "workspaceFolders": {"supported": True, "changeNotifications": True},
        "fileOperations": {},
    },
}


class _Folder(Model):
    uri: str


class _Params(Model):
    workspace_folders: list[_Folder] | None = None
    root_uri: str | None = None
    root_path: str | None = None


def roots_in(raw: dict[str, Any]) -> list[Path]:
    try:
        params = _Params.model_validate(raw, by_name=False)
    except ValidationError:
        raise InputError("the params do not fit initialize") from None
    roots = (
        paths_of(folder.uri for folder in params.workspace_folders or ())
        or paths_of([params.root_uri or ""])
        or [Path(path) for path in [params.root_path] if path]
    )
    if roots and not any(root.is_dir() for root in roots):
        raise InputError("the workspace folder does not exist")
    return roots


def answer(capabilities: dict[str, Any]) -> dict[str, Any]:
    ours = {"experimental": {"ctxsieve": {"wireVersion": WIRE_VERSION}}}
    about = {"name": "ctxsieve", "version": __version__}
    return {"capabilities": capabilities | ours, "serverInfo": about}


def paths_of(uris: Iterable[str]) -> list[Path]:
    """Folders that are not on disk, such as an editor's virtual ones, are left out."""
    return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]
