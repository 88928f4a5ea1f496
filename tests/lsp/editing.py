"""The editor's half of LSP, on top of the raw test client."""

from contextlib import contextmanager

from tests.support import sidecar

DIAGNOSTICS = "textDocument/publishDiagnostics"


def span(line, start, end_line=None, end=None):
    last = {
        "line": line if end_line is None else end_line,
        "character": start if end is None else end,
    }
    return {"start": {"line": line, "character": start}, "end": last}


@contextmanager
def editor(root, encoding="utf-16", **options):
    capabilities = {
        "general": {"positionEncodings": [encoding]},
        "workspace": {
            "inlayHint": {"refreshSupport": True},
            "didChangeWatchedFiles": {"dynamicRegistration": True},
        },
    }
    with sidecar(root, capabilities=capabilities, **options) as server:
        yield server


def configure(server, **settings):
    server.notify("workspace/didChangeConfiguration", settings={"ctxsieve": settings})


class Document:
    """Opened with this text, whatever is on disk."""

    def __init__(self, server, path, text):
        self.server, self.version = server, 1
        self.uri = path if isinstance(path, str) else path.as_uri()
        item = {"uri": self.uri, "languageId": "plaintext", "version": 1, "text": text}
        server.notify("textDocument/didOpen", textDocument=item)

    def edit(self, where, text):
        self.version += 1
        self.server.notify(
            "textDocument/didChange",
            textDocument={"uri": self.uri, "version": self.version},
            contentChanges=[{"range": where, "text": text}],
        )

    def notify(self, name):
        self.server.notify(f"textDocument/{name}", textDocument={"uri": self.uri})

    def ask(self, name, **params):
        return self.server.call(f"textDocument/{name}", textDocument={"uri": self.uri}, **params)

    def published(self, *codes):
        """Waits until the diagnostics of the present version have exactly these codes."""

        def wanted(sent):
            found = tuple(diagnostic["code"] for diagnostic in sent["diagnostics"])
            return (sent["uri"], sent["version"], found) == (self.uri, self.version, codes)

        return self.server.wait_for(DIAGNOSTICS, wanted)["diagnostics"]

    def hints(self, first=0, last=10**6):
        return self.ask("inlayHint", range=span(first, 0, last))

    def hover(self, line):
        found = self.ask("hover", position={"line": line, "character": 0})
        return found and found["contents"]["value"].replace("\\", "")

    def actions(self, line=0, character=0, **context):
        found = self.ask(
            "codeAction", range=span(line, character), context={"diagnostics": [], **context}
        )
        return {action["title"]: action["command"] for action in found}

    def run(self, title, line=0, character=0):
        command = self.actions(line, character)[title]
        self.server.notifications.clear()
        self.server.call(
            "workspace/executeCommand", command=command["command"], arguments=command["arguments"]
        )
