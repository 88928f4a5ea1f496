"""Cline. Its extension and its command line share one base URL for each provider."""

from pathlib import Path

from ctxsieve.agents.agent import Agent, BaseUrls, Environ, Extension, FoundUrls, UrlSetting
from ctxsieve.agents.launch import read_config, user_folder
from ctxsieve.providers.upstream import ANTHROPIC_API, OPENAI_API
from ctxsieve.text import jsonc

# The providers that speak a format of ours and obey a base URL, with the one that each defaults to.
_PROVIDERS = {
    "anthropic": f"{ANTHROPIC_API}/v1",
    "openai-compatible": OPENAI_API,
    "openai-native": OPENAI_API,
    "openrouter": "https://openrouter.ai/api/v1",
}
# Older versions of the extension keep these in `globalState.json`, by their names for providers.
_OLDER_KEYS = {
    "anthropic": ("anthropicBaseUrl", ANTHROPIC_API),
    "openai": ("openAiBaseUrl", OPENAI_API),
}


def _config_folder(environ: Environ) -> Path:
    return user_folder(environ, "CLINE_DIR", ".cline")


def _find(environ: Environ, prefix: str) -> FoundUrls:
    data = Path(environ.get("CLINE_DATA_DIR") or _config_folder(environ) / "data")
    current_file, older_file = data / "settings" / "providers.json", data / "globalState.json"
    current, older = read_config(current_file, jsonc.get), read_config(older_file, jsonc.get)
    settings, unfiltered = [], set()
    for name, default in _PROVIDERS.items():
        keys = ["providers", name, "settings"]
        if isinstance(saved := _nested(current, keys), dict):
            url = saved.get("baseUrl")
            settings.append(UrlSetting(current_file, [*keys, "baseUrl"], url, default))
    if (chosen := current.get("lastUsedProvider")) and chosen not in _PROVIDERS:
        unfiltered.add(str(chosen))
    for name in sorted(
        {str(older.get(f"{mode}ModeApiProvider") or "") for mode in ("act", "plan")}
    ):
        if name in _OLDER_KEYS:
            key, default = _OLDER_KEYS[name]
            settings.append(UrlSetting(older_file, [key], older.get(key), default))
        elif name:
            unfiltered.add(name)
    if unfiltered:
        names = " and ".join(sorted(unfiltered))
        return FoundUrls(settings, f"Cline uses the provider {names}, which cannot be redirected.")
    return FoundUrls(settings, None if settings else "Cline has no provider to redirect yet.")


def _nested(value: object, keys: list[str]) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


AGENT = Agent(
    "cline",
    "Cline",
    _config_folder,
    extension=Extension("saoudrizwan.claude-dev"),
    direct_commands=(
        *("--version", "-V", "--help", "-h", "version", "auth", "config", "doctor", "mcp"),
        *("plugin", "skill", "update", "--update"),
    ),
    base_urls=BaseUrls(
        "Choose Anthropic, OpenRouter or OpenAI Compatible in Cline, and run `ctxsieve protect "
        "cline` again, or set the Base URL yourself.",
        _find,
        has_command=True,
        overriding_options=("-P", "--provider", "--config", "--data-dir"),
    ),
)
