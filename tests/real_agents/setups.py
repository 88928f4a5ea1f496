"""Each agent as a user might have it set up, and how a model calls its tools."""

import base64
import json
from dataclasses import dataclass, field

from tests.fakes import noise

LOGIN = "made-up-" + noise(24, seed="login")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


@dataclass
class Setup:
    command: list[str]
    files: list  # the user's configuration
    environ: dict = field(default_factory=dict)


class Claude:
    resume = ("--continue",)

    def with_key(self, home, workspace, url):
        """The project's settings beat the variable, which leads nowhere."""
        settings = write(workspace / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": url}})
        command = ["claude", "--allowedTools=Read,Bash,Edit,Write", "-p"]
        variables = {"ANTHROPIC_API_KEY": LOGIN, "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
        return Setup(command, [settings], variables)

    def with_subscription(self, home, workspace, url):
        settings = write(home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": url}})
        login = {"accessToken": LOGIN, "refreshToken": LOGIN, "expiresAt": 2**42}
        login |= {"scopes": ["user:inference"], "subscriptionType": "max"}
        saved = write(home / ".claude/.credentials.json", {"claudeAiOauth": login})
        return Setup(["claude", "-p"], [settings, saved])

    def read(self, path):
        return "Read", {"file_path": path}

    def shell(self, command):
        return "Bash", {"command": command}

    def edit(self, path, old, new):
        return "Edit", {"file_path": path, "old_string": old, "new_string": new}

    def write(self, path, text):
        return "Write", {"file_path": path, "content": text}

    def recall(self, **arguments):
        return "mcp__ctxsieve__recall", arguments


class Codex:
    resume = ("resume", "--last")
    QUIET = "check_for_update_on_startup = false\nanalytics.enabled = false\n"

    def with_key(self, home, workspace, url):
        provider = f'name = "Gateway"\nbase_url = "{url}/v1"\nenv_key = "GATEWAY_KEY"\n'
        text = f'{self.QUIET}model_provider = "gateway"\n[model_providers.gateway]\n{provider}'
        text += f'[projects."{workspace}"]\ntrust_level = "trusted"\n'
        config = write(home / ".codex/config.toml", text)
        return Setup(["codex", "exec", "-s", "workspace-write"], [config], {"GATEWAY_KEY": LOGIN})

    def with_subscription(self, home, workspace, url):
        """This way Codex tries a WebSocket first, and compresses its requests."""
        text = f'{self.QUIET}openai_base_url = "{url}/codex"\nchatgpt_base_url = "{url}"\n'
        account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}
        claims = json.dumps({"https://api.openai.com/auth": account}).encode()
        identity = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.e30"
        tokens = {"id_token": identity, "access_token": LOGIN, "refresh_token": LOGIN}
        login = {
            "tokens": tokens | {"account_id": "account"},
            "last_refresh": "2100-01-01T00:00:00Z",
        }
        files = [write(home / ".codex/config.toml", text), write(home / ".codex/auth.json", login)]
        return Setup(["codex", "exec"], files)

    def read(self, path):
        return self.shell(f"cat {path}")

    def shell(self, command):
        return self._script("exec_command", {"cmd": command, "login": False})

    def edit(self, path, old, new):
        lines = [
            f"{sign}{line}" for sign, text in (("-", old), ("+", new)) for line in text.splitlines()
        ]
        return self._patch(f"*** Update File: {path}", "@@", *lines)

    def write(self, path, text):
        return self._patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def recall(self, **arguments):
        return self._script("mcp__ctxsieve__recall", arguments)

    def _patch(self, *lines):
        return self._script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def _script(self, tool, argument):
        return "exec", f"text(await tools.{tool}({json.dumps(argument)}))"


class OpenCode:
    resume = ("--continue",)

    def with_key(self, home, workspace, url):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}
        config = self._config(home, provider, "anthropic/claude-sonnet-4-5")
        return Setup(["opencode", "run"], [config], {"ANTHROPIC_API_KEY": LOGIN})

    def with_gemini_key(self, home, workspace, url):
        provider = {"google": {"options": {"baseURL": f"{url}/v1beta"}}}
        config = self._config(home, provider, "google/gemini-3.1-pro-preview")
        return Setup(["opencode", "run"], [config], {"GOOGLE_GENERATIVE_AI_API_KEY": LOGIN})

    def with_chat_gateway(self, home, workspace, url):
        gateway = {"npm": "@ai-sdk/openai-compatible", "api": f"{url}/v1", "models": {"coder": {}}}
        provider = {"gateway": gateway | {"options": {"apiKey": LOGIN}}}
        return Setup(["opencode", "run"], [self._config(home, provider, "gateway/coder")])

    def with_subscription(self, home, workspace, url):
        login = {"type": "oauth", "access": LOGIN, "refresh": LOGIN, "expires": 2**42}
        saved = write(home / ".local/share/opencode/auth.json", {"openai": login})
        config = self._config(home, {"openai": {"options": {"baseURL": f"{url}/v1"}}}, None)
        return Setup(["opencode", "run"], [config, saved])

    def _config(self, home, provider, model):
        # As if its plugin library were installed: offline, it would try again at every start.
        (home / ".config/opencode/node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        write(home / ".config/opencode/package-lock.json", lock)
        config = {"$schema": "https://opencode.ai/config.json", "provider": provider}
        config |= {"enabled_providers": list(provider)} | ({"model": model} if model else {})
        return write(home / ".config/opencode/opencode.json", config)

    def read(self, path):
        return "read", {"filePath": path}

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def edit(self, path, old, new):
        return "edit", {"filePath": path, "oldString": old, "newString": new}

    def write(self, path, text):
        return "write", {"filePath": path, "content": text}

    def recall(self, **arguments):
        return "ctxsieve_recall", arguments


class Gemini:
    resume = ("--resume", "latest")
    COMMAND = ("gemini", "-m", "gemini-3.1-pro-preview", "--approval-mode=auto_edit", "-p")

    def with_key(self, home, workspace, url):
        """A `.env` names the address."""
        variables = write(home / ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={url}\n")
        files = [variables, *self._settings(home, workspace, "gemini-api-key")]
        return Setup([*self.COMMAND], files, {"GEMINI_API_KEY": LOGIN})

    def in_a_script(self, home, workspace, url):
        """No login is selected."""
        variables = {"GEMINI_API_KEY": LOGIN, "GOOGLE_GEMINI_BASE_URL": url}
        return Setup([*self.COMMAND], self._settings(home, workspace), variables)

    def on_vertex(self, home, workspace, url):
        variables = {"GOOGLE_API_KEY": LOGIN, "GOOGLE_VERTEX_BASE_URL": url}
        return Setup([*self.COMMAND], self._settings(home, workspace, "vertex-ai"), variables)

    def with_subscription(self, home, workspace, url):
        """It checks a saved login with Google first, so the token comes by a variable."""
        variables = {"GOOGLE_GENAI_USE_GCA": "true", "GOOGLE_CLOUD_ACCESS_TOKEN": LOGIN}
        project = write(workspace / ".env", f"GOOGLE_CLOUD_PROJECT={self.PROJECT}\n")
        files = [project, *self._settings(home, workspace, "oauth-personal")]
        return Setup([*self.COMMAND], files, variables | {"CODE_ASSIST_ENDPOINT": url})

    PROJECT = "quay-works-481907"

    def _settings(self, home, workspace, login=None):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        } | ({"security": {"auth": {"selectedType": login}}} if login else {})
        shell = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\n'
        return [
            write(home / ".gemini/settings.json", settings),
            write(home / ".gemini/policies/shell.toml", shell),
            write(home / ".gemini/trustedFolders.json", {str(workspace): "TRUST_FOLDER"}),
        ]

    def read(self, path):
        return "read_file", {"file_path": path}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return "replace", {"file_path": path} | change

    def write(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def recall(self, **arguments):
        return "mcp_ctxsieve_recall", arguments
