"""A real VS Code, as code-server in Chromium, with the built extension installed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
EDITORS = ROOT / ".tools" / "editors"
PROGRAM = Path(sys.executable).with_name("ctxsieve")
TIMEOUT = 150  # seconds; nothing waits this long unless it fails

# The wrapper script splits its arguments on spaces.
_CODE_SERVER = [EDITORS / "bin/node", EDITORS / "share/code-server/out/node/entry.js"]
_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # nothing but loopback
]
_NO_GALLERY = {"EXTENSIONS_GALLERY": "{}"}
_TOOLS = ("sh", "bash", "ps", "uname", "git")
_SETTINGS = {
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",
    "git.autofetch": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",  # so that its text is in the page
    "terminal.integrated.suggest.enabled": False,
    "typescript.disableAutomaticTypeAcquisition": True,
}


def environment(home, *programs):
    """Bare, with nothing on PATH but a few system tools and these programs."""
    folder = home / "bin"
    folder.mkdir(parents=True, exist_ok=True)
    for program in (*programs, *filter(None, map(shutil.which, _TOOLS))):
        with suppress(FileExistsError):
            (folder / Path(program).name).symlink_to(program)
    return {
        "HOME": str(home),
        "PATH": str(folder),
        "SHELL": str(folder / "bash"),
        "CTXSIEVE_HOME": str(home / "state"),
        "CTXSIEVE_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
        "VSCODE_CLI": "1",  # or VS Code would take a login shell's PATH
    }


def commit(root, env):
    """Makes it a repository, so that git's own badges compete with ours."""
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=root, env=env, check=True)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.2)
    return result


def manage_extensions(env, *arguments):
    subprocess.run(
        [*_command(env), *arguments],
        env=env | _NO_GALLERY,
        check=True,
        timeout=TIMEOUT,
        capture_output=True,
    )


def _command(env):
    return [*_CODE_SERVER, "--user-data-dir", Path(env["HOME"], "code")]


@contextmanager
def code_server(env, settings=None, ask_for_trust=False, install=True):
    """Yields its address."""
    home = Path(env["HOME"])
    if install:
        user = home / "code" / "User"
        user.mkdir(parents=True, exist_ok=True)
        (user / "settings.json").write_text(json.dumps(_SETTINGS | (settings or {})))
        manage_extensions(env, "--install-extension", ROOT / "editor-ext" / "ctxsieve.vsix")
    command = [*_command(env), "--bind-addr", "127.0.0.1:0", "--auth", "none"]
    command += ["--disable-telemetry", "--disable-update-check"]
    if not ask_for_trust:
        command.append("--disable-workspace-trust")
    log = home / "code-server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=env | _NO_GALLERY, start_new_session=True, stdout=output, stderr=output
        )
    try:
        yield eventually(lambda: re.search(r"listening on (http://[\d.:]+)", log.read_text()))[1]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def chromium():
    expect.set_options(timeout=TIMEOUT * 1000)
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        with playwright.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS) as browser:
            yield browser


@contextmanager
def window(browser, address, folder, **options):
    defaults = {"viewport": {"width": 1400, "height": 900}}
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, **defaults | options) as context:
        context.set_default_timeout(TIMEOUT * 1000)
        page = context.new_page()
        page.goto(f"{address}/?folder={quote(str(folder))}")
        opened = Window(page)
        expect(opened.status).to_be_attached()
        yield opened


class Window:
    def __init__(self, page):
        self.page = page
        self.status = page.locator(".statusbar-item[id='ctxsieve.ctxsieve.status']")
        self.code = page.locator(".editor-instance .view-lines")
        self.picker = page.locator(".quick-input-widget")
        self.terminal = page.locator(".terminal-wrapper.active .xterm-rows")
        self.sessions = page.locator(".sidebar .pane", has_text="Agent Sessions").locator(
            "[aria-level='1'] .label-name"
        )

    @property
    def webview(self):
        return self.page.locator("iframe.webview:visible").content_frame.frame_locator(
            "#active-frame"
        )

    def command(self, title):
        self.page.keyboard.press("F1")
        self.pick(title, prefix=">")

    def pick(self, label, prefix=""):
        self.picker.locator("input[type=text]").fill(prefix + label)
        self.picker.locator(".monaco-list-row", has_text=label).first.click()

    def answer(self, question, text):
        expect(self.picker).to_contain_text(question)
        self.picker.locator("input[type=text]").fill(text)
        self.page.keyboard.press("Enter")

    def file(self, name):
        return self.page.locator(".explorer-folders-view").get_by_role(
            "treeitem", name=name, exact=True
        )

    def badge(self, name):
        return self.file(name).locator(".monaco-icon-label[aria-label*='Private']")

    def open(self, name):
        self.file(name).dblclick()
        expect(self.page.locator(".tab.active")).to_contain_text(name)

    def menu(self, target, label):
        """A menu ignores clicks for a moment after it opens, but not the keyboard."""
        target.click(button="right")
        self.page.get_by_role("menuitem", name=label).hover()
        self.page.keyboard.press("Enter")

    def rename(self, name, new):
        self.menu(self.file(name), "Rename...")
        self.page.locator(".explorer-folders-view input").fill(new)
        self.page.keyboard.press("Enter")
        expect(self.file(new)).to_be_visible()

    def type_in_terminal(self, line):
        self.terminal.click(force=True)
        self.page.keyboard.type(line)
        self.page.keyboard.press("Enter")

    def row(self, text):
        return self.page.locator(".sidebar .monaco-list-row", has_text=text)

    def toast(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    def expect_notified(self, text):
        """For a toast that may have faded while the test waited for something else."""
        self.command("Notifications: Show Notifications")
        expect(self.page.locator(".notifications-center")).to_contain_text(text)
        self.page.keyboard.press("Escape")

    def take_notifications(self):
        """Their texts. Each is cleared, since the list only draws those that fit."""
        self.command("Notifications: Show Notifications")
        rows, texts = self.page.locator(".notifications-center .monaco-list-row"), []
        while rows.first.is_visible():
            text = rows.first.locator(".notification-list-item-message").text_content()
            texts.append(text.replace("\u200b", ""))
            row = self.page.locator(".notifications-center .monaco-list-row", has_text=text).first
            row.hover()
            row.get_by_role("button", name="Clear Notification").click()
        if not texts:  # else it has closed by itself, and Escape would go to the editor
            self.page.keyboard.press("Escape")
        return texts

    def set_theme(self, kind):
        self.command("Preferences: Color Theme")
        self.pick(f"{kind.title()} Modern")
        expect(self.webview.locator("body")).to_have_class(re.compile(f"vscode-{kind}"))

    @contextmanager
    def narrowed(self, width=400):
        """So that the page in the editor is this wide."""
        size = self.page.viewport_size
        body = self.webview.locator("html")
        spare = body.evaluate("() => innerWidth") - width
        self.page.set_viewport_size(size | {"width": size["width"] - spare})
        eventually(lambda: body.evaluate("() => innerWidth") < width + 50)
        try:
            yield
        finally:
            self.page.set_viewport_size(size)
            eventually(lambda: body.evaluate("() => innerWidth") > width + 50)

    def keep_pictures(self, name):
        """Of the page in the editor, in .tools/pictures. It must never scroll sideways."""
        pictures, root = ROOT / ".tools" / "pictures", self.webview.locator("html")
        hidden = ".notifications-toasts { visibility: hidden }"
        for kind in ("dark", "light"):
            self.set_theme(kind)
            self.page.screenshot(path=pictures / f"{name}-{kind}.png", style=hidden)
            with self.narrowed():
                self.page.screenshot(path=pictures / f"{name}-{kind}-narrow.png", style=hidden)
                assert root.evaluate("root => root.scrollWidth <= root.clientWidth")

    def open_walkthrough(self):
        self.command("Welcome: Open Walkthrough")
        self.pick("Get started with ctxsieve")

    def step(self, name):
        return self.page.locator(f"[data-done-step-id='ctxsieve.ctxsieve#start#{name}']").first
