"""Points Gemini CLI at the proxy, under each of its logins, since `/auth` can change that."""

import json
import re
import secrets
from collections.abc import Mapping
from string import Template

from ctxsieve.agents.gemini import extension
from ctxsieve.agents.gemini.settings import Configuration, config_folder, configuration
from ctxsieve.agents.launch import APPROVED_TOOLS, Launch, LaunchContext, take_option
from ctxsieve.errors import ConfigError
from ctxsieve.providers.upstream import GEMINI_API, GOOGLE_LOGIN_API, Upstream

RUN_HEADER = "x-ctxsieve-gemini-run"  # its requests do not say which session they belong to
COMMANDS = ("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma")
_HEADERS = "GEMINI_CLI_CUSTOM_HEADERS"


def redirect(command: list[str], context: LaunchContext) -> Launch:
    program, *arguments = command
    config = configuration(arguments, context)
    variables = config.variables
    if _is_sandboxed(arguments, config):
        raise ConfigError(
            "in its sandbox, Gemini CLI's requests would not pass through ctxsieve. "
            "Turn the sandbox off, or run ctxsieve inside it"
        )
    if config.setting("tools.disableLLMCorrection") is False:
        raise ConfigError(
            "Gemini CLI's corrections of failed edits could write a placeholder over a secret. "
            "Remove `tools.disableLLMCorrection` from its settings"
        )
    defaults = {
        "GOOGLE_GEMINI_BASE_URL": GEMINI_API,
        "GOOGLE_VERTEX_BASE_URL": _vertex_address(variables),
        "CODE_ASSIST_ENDPOINT": GOOGLE_LOGIN_API,
    }
    environ = {
        name: context.listen(Upstream(context.upstream or variables.get(name) or default))
        for name, default in defaults.items()
    }
    ours = f"{RUN_HEADER}: {secrets.token_hex(8)}"
    environ[_HEADERS] = ", ".join(filter(None, (variables.get(_HEADERS), ours)))
    if not config.setting("security.auth.selectedType") and (login := _hidden_login(variables)):
        environ["GEMINI_CLI_AUTH_OVERRIDE"] = login
    if arguments and arguments[0] in COMMANDS:
        return Launch(command, environ)
    options = [f"--policy={path}" for path in _policies(arguments, config, context)]
    try:
        switches, remove = extension.install(context)
    except OSError as error:
        note = f"the recall tool cannot be added ({error.strerror}), so nothing will be cut"
        return Launch(command, environ, (note,))
    untrusted = "Gemini CLI starts no MCP server until you trust this folder, so nothing is cut"
    notes = () if config.trusted else (untrusted,)
    return Launch([program, *options, *arguments], environ | switches, notes, remove)


def _is_sandboxed(arguments: list[str], config: Configuration) -> bool:
    """The variable beats the option, which beats the setting."""
    wanted = config.setting("tools.sandbox")
    if isinstance(wanted, dict):
        wanted = wanted.get("enabled")
    words = arguments[: arguments.index("--")] if "--" in arguments else arguments
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--no-sandbox":
            wanted = False
        elif found := re.fullmatch(r"(?:--sandbox|-[dy]*s[a-z]*)(?:=(.*))?", word):
            wanted = (found[1] or following) != "false"
    wanted = config.variables.get("GEMINI_SANDBOX", "").strip() or wanted
    is_inside = bool(config.variables.get("SANDBOX"))
    return bool(wanted) and str(wanted).lower() not in ("0", "false") and not is_inside


def _vertex_address(variables: Mapping[str, str]) -> str:
    location = variables.get("GOOGLE_CLOUD_LOCATION") or "global"
    if not re.fullmatch(r"[a-z0-9-]+", location):  # an untrusted project's `.env` can set it
        raise ConfigError("GOOGLE_CLOUD_LOCATION is not the name of a region")
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    is_global = location == "global" or variables.get("GOOGLE_API_KEY")
    return f"https://{'' if is_global else f'{location}-'}aiplatform.googleapis.com"


def _hidden_login(variables: Mapping[str, str]) -> str | None:
    """The login that it would pick from these, but for the base address that we set."""
    if "true" in map(variables.get, ("GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI")):
        return None
    if variables.get("GEMINI_API_KEY"):
        return "gemini-api-key"
    on_google = "true" in map(variables.get, ("CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"))
    return "compute-default-credentials" if on_google else None


def _policies(arguments: list[str], config: Configuration, context: LaunchContext) -> list[str]:
    """`--policy` displaces the user's own policies, so they are named again."""
    ours = context.scratch / "ctxsieve.toml"
    rule = '[[rule]]\nmcpName = "ctxsieve"\ntoolName = {}\ndecision = "allow"\npriority = 100\n'
    ours.write_text("".join(rule.format(json.dumps(tool)) for tool in APPROVED_TOOLS))
    if take_option(arguments, "--policy")[0]:
        return [str(ours)]
    listed = config.setting("policyPaths") or []
    theirs = [Template(str(path)).safe_substitute(config.variables) for path in listed]
    return [*(theirs or [str(config_folder(context.environ) / "policies")]), str(ours)]
