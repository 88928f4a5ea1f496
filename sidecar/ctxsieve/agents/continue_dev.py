"""Continue. Its models are listed in YAML, which we leave to the user to edit."""

import re
from pathlib import Path

from ctxsieve.agents.agent import Agent, BaseUrls, Environ, Extension, FoundUrls
from ctxsieve.agents.launch import user_folder
from ctxsieve.workspace.stamps import read_config

_MODELS = re.compile(r"^models:.*\n((?:[ \t#-].*\n|\n)*)", re.M)
_ITEM = re.compile(r"^ *- ", re.M)


def _config_folder(environ: Environ) -> Path:
    return user_folder(environ, "CONTINUE_GLOBAL_DIR", ".continue")


def _find(environ: Environ, prefix: str) -> FoundUrls:
    file = _config_folder(environ) / "config.yaml"
    section = _MODELS.search(read_config(file) + "\n")
    first = _ITEM.search(section[1]) if section else None
    if not section or not first:
        return FoundUrls(gap=f"{file} lists no model that goes through ctxsieve.")
    models = re.split(rf"(?m)^{first[0]}", section[1])[1:]
    redirected = re.compile(rf"^ *apiBase: *['\"]?{re.escape(prefix)}/https?/", re.M)
    direct = sum(not redirected.search(model) for model in models)
    gap = f"{direct} of the {len(models)} models in {file} would not go through ctxsieve."
    return FoundUrls(gap=gap if direct else None)


AGENT = Agent(
    "continue",
    "Continue",
    _config_folder,
    commands=("cn",),
    extension=Extension("continue.continue"),
    base_urls=BaseUrls("Give each model an `apiBase` that does.", _find),
)
