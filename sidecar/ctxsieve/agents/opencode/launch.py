"""Starts OpenCode. It can switch providers at any time, so each is redirected or switched off."""

import json
import re
import subprocess
from collections import defaultdict
from tempfile import TemporaryFile
from typing import Any

from ctxsieve.agents.launch import Launch, LaunchContext, merged, parse_config, take_option
from ctxsieve.errors import ConfigError
from ctxsieve.providers.upstream import (
    ANTHROPIC_API,
    GEMINI_API,
    OPENAI_API,
    Upstream,
    openai_upstream,
)

CONTENT = "OPENCODE_CONFIG_CONTENT"
_ANTHROPIC = "@ai-sdk/anthropic"
# The client libraries that speak a format of ours, with the address that each uses by default.
_LIBRARIES = {
    _ANTHROPIC: f"{ANTHROPIC_API}/v1",
    "@ai-sdk/openai": OPENAI_API,
    "@ai-sdk/google": f"{GEMINI_API}/v1beta",
    "@ai-sdk/openai-compatible": "",
    "@ai-sdk/github-copilot": "",
    "@openrouter/ai-sdk-provider": "https://openrouter.ai/api/v1",
    "@ai-sdk/xai": "https://api.x.ai/v1",
    "@ai-sdk/groq": "https://api.groq.com/openai/v1",
    "@ai-sdk/mistral": "https://api.mistral.ai/v1",
    "@ai-sdk/cerebras": "https://api.cerebras.ai/v1",
}
_URL_VARIABLES = {_ANTHROPIC: "ANTHROPIC_BASE_URL", "@ai-sdk/openai": "OPENAI_BASE_URL"}
_RECORD = re.compile(r"^\{(?:\}|$.*?^\})", re.M | re.S)


def redirect(command: list[str], context: LaunchContext) -> Launch:
    if "attach" in command[1:2] or take_option(command[1:], "--attach")[0]:
        raise ConfigError("an attached OpenCode server's requests would not pass through ctxsieve")
    # Its configuration has many layers, some of them remote. Only OpenCode can add them up.
    config = merged(*_ask(command[0], context, "debug", "config"))
    apis = defaultdict(list)
    for model in _ask(command[0], context, "models", "--verbose"):
        apis[model["providerID"]].append(model["api"])
    providers = {}
    for name, used in apis.items():
        options = config.get("provider", {}).get(name, {}).get("options", {})
        if upstream := _upstream(used, context.upstream or options.get("baseURL"), context):
            # No `/v1` here: under a ChatGPT login, OpenCode sends `/v1/responses` straight out.
            providers[name] = {"options": {"baseURL": context.listen(upstream)}}
    if not providers:
        raise ConfigError("OpenCode has no provider whose format ctxsieve can filter")
    server = {"type": "local", "command": context.mcp_command, "environment": context.mcp_environ}
    ours = {
        "provider": providers,
        "enabled_providers": list(providers),
        "mcp": {"ctxsieve": server | {"enabled": True, "timeout": 30_000}},
    }
    theirs = parse_config(context.environ.get(CONTENT, ""), json.loads, CONTENT)
    off = ", ".join(sorted(apis.keys() - providers.keys()))
    notes = (f"switched off for this run, as they cannot be filtered: {off}",) if off else ()
    return Launch(command, {CONTENT: json.dumps(merged(theirs, ours))}, notes)


def _upstream(
    apis: list[dict[str, str]], configured: str | None, context: LaunchContext
) -> Upstream | None:
    anthropic_urls: set[str] = set()
    openai_urls: set[str] = set()
    for api in apis:
        if (library := api.get("npm", "")) in _LIBRARIES:
            variable = context.environ.get(_URL_VARIABLES.get(library, ""))
            url = configured or api.get("url") or variable or _LIBRARIES[library]
            url = re.sub(r"\$\{(\w+)\}", lambda name: context.environ.get(name[1], name[0]), url)
            (anthropic_urls if library == _ANTHROPIC else openai_urls).add(url)
    every = [*openai_urls, *anthropic_urls]
    usable = every and all(url.startswith("http") and "${" not in url for url in every)
    if not usable or len(openai_urls) > 1 or len(anthropic_urls) > 1:
        return None
    if every == [OPENAI_API]:
        return openai_upstream(None)
    return Upstream(every[0], messages_url=every[-1])


def _ask(program: str, context: LaunchContext, *question: str) -> list[dict[str, Any]]:
    """The JSON objects that a subcommand prints."""
    # A quick command can leave a lock in the state folder, on which the run would wait a minute.
    environ = {**context.environ, "XDG_STATE_HOME": str(context.scratch / question[0])}
    try:
        # A file, since OpenCode can exit before a pipe has taken a long answer.
        with TemporaryFile(dir=context.scratch) as answer:
            subprocess.run(
                [program, *question],
                cwd=context.folder,
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=answer,
                stderr=subprocess.DEVNULL,
                timeout=120,
                check=True,
            )
            answer.seek(0)
            text = answer.read().decode().replace("\r\n", "\n")
        return [json.loads(record) for record in _RECORD.findall(text)]
    except (subprocess.SubprocessError, ValueError):
        asked = " ".join(question)
        raise ConfigError(f"`opencode {asked}` failed; run it yourself to see why") from None
