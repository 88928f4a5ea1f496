"""Redacting twice is redacting once, JSON stays JSON, and restoring gives the text back."""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ctxsieve.privacy"]):
    from ctxsieve.privacy.restore import restore_text
    from ctxsieve.service import Service

from ctxsieve.transcript import Kind, Message, Part, Role
from tests.fakes import KINDS, fake_secret, noise

FOLDER = tempfile.TemporaryDirectory(prefix="ctxsieve-fuzz-")
ROOT, VALUE = Path(FOLDER.name, "project"), noise(14, seed="variable")
PRIVATE = "The merger with the northern branch closes on the ninth of March."
# Each byte stands for a word, since the fuzzer cannot see into RE2 to learn them.
WORDS = [
    *"\"'`\\ \t\n=:,;&{}[]()<>/@-_.$%#|é\ud800", *('"', "\n", " ", "=", ": ") * 4,
    *("\\n", '\\"', "\r\n", '": "', '", "', "\x1b[31m", "\x1b[0m", "%3D", "\\u0041", "a", "7"),
    *("password", "DB_PASSWORD", "token", "API_KEY", "secret", "Authorization: ", "Bearer ") * 2,
    *("Basic ", "Cookie: ", "sid=", "https://", "user:", "@host", "curl -u ", "mysql -p", "value"),
    *("--password ", "</password>", "<password>", "-----BEGIN PRIVATE KEY-----", "plan.md"),
    *("-----END PRIVATE KEY-----", "__SIEVE_", "[ctxsieve: ", "BUILD_ID", VALUE, PRIVATE),
    str(ROOT),
    *(fake_secret(kind) for kind in KINDS),
    *(fake_secret("password", 1), noise(12), noise(32), noise(64), noise(9, "0123456789")) * 2,
]  # fmt: skip


def make_service():
    ROOT.mkdir()
    (ROOT / "plan.md").write_text(PRIVATE)
    (ROOT / ".ctxsieveignore").write_text("plan.md")
    service = Service([ROOT], {"HOME": FOLDER.name, "CTXSIEVE_HOME": f"{FOLDER.name}/state"})
    service.guard.give({"BUILD_ID": VALUE})
    return service


REDACTOR = make_service().guard.settle()


def check_text(text):
    once, findings = REDACTOR.text(text)
    REDACTOR.vault.keep_found(findings)
    assert REDACTOR.text(once).text == once, "twice"
    assert restore_text(REDACTOR, once)[0] == text, "restore"
    return once


def check(data):
    text = "".join(WORDS[byte % len(WORDS)] for byte in data)
    check_text(text)
    document = json.dumps({"output": text, "more": [1, text[:20]]})
    json.loads(check_text(document))
    call = Message(Role.ASSISTANT, (Part(Kind.CALL, document, "id", "tool"),))
    once = REDACTOR.message(call, {})[0]
    json.loads(once.parts[0].text)
    assert REDACTOR.message(once, {})[0] == once, "call twice"


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=24", *sys.argv[1:]], check)
    atheris.Fuzz()
