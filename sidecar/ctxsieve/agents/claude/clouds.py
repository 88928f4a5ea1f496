"""Claude Code's modes for the clouds that host Claude."""

from collections.abc import Mapping
from typing import Any

from ctxsieve.agents.launch import BEDROCK_URL, VERTEX_URL, bedrock_upstream
from ctxsieve.errors import ConfigError
from ctxsieve.providers.clouds import NEEDS_BOTOCORE, VERTEX_API, can_sign
from ctxsieve.providers.upstream import Upstream

_URLS = {"BEDROCK": BEDROCK_URL, "VERTEX": VERTEX_URL}
_UNFILTERED = ("FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
_DEFAULT_REGION = "us-east-1"


def url_variables(variables: Mapping[str, Any]) -> list[str]:
    """Those of the clouds that are switched on."""
    for name in (f"CLAUDE_CODE_USE_{cloud}" for cloud in _UNFILTERED):
        if _is_on(variables, name):
            raise ConfigError(f"{name} is set, and ctxsieve cannot filter that provider's traffic")
    return [url for cloud, url in _URLS.items() if _is_on(variables, f"CLAUDE_CODE_USE_{cloud}")]


def upstream_for(
    variable: str, url: str | None, variables: Mapping[str, Any], exports_credentials: bool
) -> Upstream:
    if variable == VERTEX_URL:
        return Upstream(url or VERTEX_API)
    has_key = variables.get("AWS_BEARER_TOKEN_BEDROCK")
    if not (has_key or _is_on(variables, "CLAUDE_CODE_SKIP_BEDROCK_AUTH")):
        if not can_sign():
            raise ConfigError(NEEDS_BOTOCORE)
        if exports_credentials:
            raise ConfigError(
                "ctxsieve has to sign Bedrock's requests, and cannot see the credentials of "
                "awsCredentialExport. Use credential_process in your AWS profile instead"
            )
    environ = {name: str(value) for name, value in variables.items()}
    return bedrock_upstream(url, environ, _DEFAULT_REGION)


def _is_on(variables: Mapping[str, Any], name: str) -> bool:
    return str(variables.get(name, "")).lower() in ("1", "true", "yes", "on")
