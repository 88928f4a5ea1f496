"""A web site on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.inprocess import InProcess


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its HTML, or to its status, headers and body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests = {}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, "<h1>Gone</h1>"))
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        body = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in {"content-type": "text/html", **headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def html(body, title="Tea"):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def handbook():
    """A long page, with one section that says how hot Sencha is brewed."""
    sections = [f"<h2>Garden {n}</h2><p>{'The tea grows on a hill. ' * 20}</p>" for n in range(80)]
    sections.insert(55, "<h2>Brewing</h2><p>Sencha is brewed at 70 degrees.</p>")
    return "".join(sections)


def settings(home, text):
    (home / "state").mkdir(mode=0o700, exist_ok=True)
    (home / "state/settings.toml").write_text(f"[fetch]\n{text}\n")


def fetch(workspace, url, typed_by_user=True, **params):
    call = InProcess(workspace).call
    return call("ctxsieve/web/fetch", url=url, typed_by_user=typed_by_user, **params)
