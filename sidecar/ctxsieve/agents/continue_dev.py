"""Continue. Its models are listed in YAML, which we leave to the user to edit."""

import re
from pathlib import Path

from ctxsieve.agents.agent import Agent, BaseUrls, Environ, Extension, FoundUrls
from ctxsieve.agents.launch import user_folder
from ctxsieve.providers.upstream import ANTHROPIC_API, OPENAI_API
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.stamps import read_config

_MODELS = lazy_regex(r"^models:.*\n((?:[ \t#-].*\n|\n)*)", re.M)
_ITEM = lazy_regex(r"^ *- ", re.M)
_PROVIDERS = {
    "anthropic": f"{ANTHROPIC_API}/v1/",
    "openai": f"{OPENAI_API}/",
    "openrouter": "https://openrouter.ai/api/v1/",
}


def _config_folder(environ: Environ) -> Path:
    return user_folder(environ, "CONTINUE_GLOBAL_DIR", ".continue")


def _config_file(environ: Environ) -> Path:
    return _config_folder(environ) / "config.yaml"


def _find(environ: Environ, prefix: str) -> FoundUrls:
    file = _config_file(environ)
    section = _MODELS.search(read_config(file).replace("\r\n", "\n") + "\n")
    first = _ITEM.search(section[1]) if section else None
    if not section or not first:
        return FoundUrls(gap=f"{file} lists no model that goes through ctxsieve.")
    by_hand, others = [], []
    for model in re.split(rf"(?m)^{first[0]}", section[1])[1:]:
        name = _field(model, "name") or _field(model, "model") or _field(model, "uses")
        provider, url = _field(model, "provider"), _field(model, "apiBase")
        if url.startswith(f"{prefix}/http"):
            continue
        if provider in _PROVIDERS and (not url or url.startswith("http")):
            step = f"In {file}, give the model {name} the line apiBase:"
            by_hand.append((step, url or _PROVIDERS[provider]))
        else:
            others.append(name or "one model")
    gap = f"In {file}, {' and '.join(others)} would not go through ctxsieve." if others else None
    return FoundUrls(gap=gap, by_hand=by_hand)


def _field(model: str, key: str) -> str:
    found = re.search(rf"(?m)^ *{key}: *(.*?)(?: +#.*)? *$", model)
    return found[1].strip("'\"") if found else ""


AGENT = Agent(
    "continue",
    "Continue",
    _config_folder,
    commands=("cn",),
    extension=Extension("continue.continue"),
    base_urls=BaseUrls(
        "Each model needs an `apiBase`, and Anthropic's or OpenAI's format.",
        _find,
        typed_in=lambda environ, editors: [_config_file(environ)],
    ),
)
