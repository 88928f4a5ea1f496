import json
import os
import shutil
import subprocess

import pytest

from ctxsieve.service import Service
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve_protocol.privacy import REGISTER, RegisterParams


class Project:
    """A workspace on disk and a service for it, with the steps of an agent spelt briefly."""

    def __init__(self, root):
        self.root = root
        self.restart()

    def restart(self, *more_roots):
        self.service = Service([self.root, *more_roots])

    @property
    def redactor(self):
        return self.service.guard.snapshot()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def register(self, *paths, **params):
        return self.service.call(REGISTER, RegisterParams(paths=list(paths), **params))

    def is_private(self, path):
        return self.redactor.paths.rule(str(path)) is not None

    def redact(self, text):
        once = self.service.guard.redact(text).text
        assert self.redactor.text(once).text == once
        return once

    def run(self, command):
        """What real bash prints for a command in the workspace."""
        if os.name == "nt" or not shutil.which("bash"):
            pytest.skip("needs bash")
        merged = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "stdin": subprocess.DEVNULL,
        }
        return subprocess.run(["bash", "-c", command], cwd=self.root, text=True, **merged).stdout

    @staticmethod
    def call(tool, script=None, **arguments):
        return Part(Kind.CALL, script or json.dumps(arguments, ensure_ascii=False), "1", tool)

    def sent(self, part, call=None):
        """The part as the provider gets it."""
        calls = {"1": call} if call else {}
        message = Message(Role.TOOL, (part,))
        once = self.service.guard.learn(self.redactor, [message], calls).message(message, calls)[0]
        assert self.redactor.message(once, calls)[0] == once
        return once.parts[0]

    def result(self, output, tool, script=None, **arguments):
        return self.sent(Part(Kind.RESULT, output, "1"), self.call(tool, script, **arguments)).text

    def restore(self, tool, script=None, **arguments):
        """The arguments that the agent runs. Sent back, they are what the model wrote."""
        call = self.call(tool, script, **arguments)
        restored = self.service.replies.restore(None, call)
        assert restored.refusal is None
        assert self.sent(restored.call).text == call.text
        return restored.call.text if script else json.loads(restored.call.text)

    def refusal(self, tool, script=None, **arguments):
        call = self.call(tool, script, **arguments)
        restored = self.service.replies.restore(None, call)
        assert restored.call == call
        return restored.refusal


@pytest.fixture
def project(workspace):
    return Project(workspace)
