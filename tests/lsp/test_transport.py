import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.lsp.messages import MAX_DEPTH, MAX_VALUES
from ctxsieve_protocol import WIRE_VERSION, ErrorCode, methods
from ctxsieve_protocol.framing import MAX_MESSAGE_BYTES
from tests.fakes import fake_secret
from tests.support import CTXSIEVE, RpcError, Sidecar, framed, sidecar

PUPPET = [sys.executable, str(Path(__file__).with_name("puppet.py"))]
COUNT, SEARCH = "ctxsieve/text/count", "ctxsieve/session/search"
BUNDLE, ALERT = "ctxsieve/context/bundle", "ctxsieve/session/alert"
SECRET = fake_secret()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("shared")
    env = {"HOME": str(root), "CTXSIEVE_HOME": str(root), "CTXSIEVE_OFFLINE": "1"}
    with sidecar(root, env | {"PYTHONUNBUFFERED": "1"}, PUPPET) as server:
        yield server


@pytest.fixture
def server(shared):
    """Whatever a test did, the server goes on serving and has kept the secret."""
    yield shared
    assert shared.call(COUNT, text="alive")["params"]["text"] == "alive"
    assert SECRET not in shared.stderr


def failure(server, request_id):
    with pytest.raises(RpcError) as caught:
        server.result(request_id)
    assert SECRET not in caught.value.message
    return caught.value


def start(server, verb, gate, method=COUNT, **params):
    """A request that runs until the file `gate` exists."""
    field = {SEARCH: "query", COUNT: "text"}.get(method)
    order = {field: f"{verb} {gate}"} if field else {"paths": [f"{verb} {gate}"]}
    request = server.request(method, **order, **params)
    server.wait_for(ALERT, lambda alert: alert["message"] == str(gate))
    return request


def test_a_client_without_capabilities_gets_the_answer_that_pygls_would_give(server, workspace):
    with sidecar(workspace, capabilities={"experimental": {}}) as editor:
        assert editor.initialized == server.initialized


def test_initialize_gives_the_wire_version(server):
    capabilities = server.initialized["capabilities"]
    assert capabilities["experimental"]["ctxsieve"]["wireVersion"] == WIRE_VERSION


@pytest.mark.parametrize(
    "payload",
    [
        {"from": 1, "$schema": 2, "_meta": {"class": None}, "type_name": "x"},
        {"messages": [{"jsonrpc": "2.0", "id": 1, "method": "exit"}, {"jsonrpc": 1}]},
        {"cut": "a\ud83d", "text": "é\u2028😀\0", "numbers": [10**30, 1e-7, -0.5]},
        {"\udc00": "a key that was cut"},
    ],
)
def test_payloads_pass_unchanged(server, payload):
    seen = server.call(BUNDLE, session="s", format="anthropic", request=payload, goal="\ud83d")
    assert (seen["params"]["request"], seen["params"]["goal"]) == (payload, "\ud83d")


def request_bytes(**fields):
    return framed({"jsonrpc": "2.0", "id": "x", "method": COUNT} | fields)


@pytest.mark.parametrize(
    ("data", "answered", "code"),
    [
        (framed(b'{"text": "%b' % SECRET.encode()), None, ErrorCode.PARSE_ERROR),
        (framed(b'{"jsonrpc": "2.0", "id": 900, "params": \xff}'), 900, ErrorCode.PARSE_ERROR),
        (framed(b""), None, ErrorCode.PARSE_ERROR),
        (framed([{"jsonrpc": "2.0", "id": 1, "method": COUNT}]), None, ErrorCode.INVALID_REQUEST),
        (framed({}), None, ErrorCode.INVALID_REQUEST),
        (request_bytes(id=[SECRET]), None, ErrorCode.INVALID_REQUEST),
        (request_bytes(jsonrpc="1.0"), "x", ErrorCode.INVALID_REQUEST),
        (request_bytes(method=7), "x", ErrorCode.INVALID_REQUEST),
        (request_bytes(method="initialize"), "x", ErrorCode.INVALID_REQUEST),
        (request_bytes(method=SECRET), "x", ErrorCode.METHOD_NOT_FOUND),
        (request_bytes(method="exit"), "x", ErrorCode.METHOD_NOT_FOUND),
        (request_bytes(), "x", ErrorCode.INVALID_PARAMS),
        (request_bytes(params=[SECRET]), "x", ErrorCode.INVALID_PARAMS),
        (request_bytes(params={"text": {SECRET: SECRET}}), "x", ErrorCode.INVALID_PARAMS),
        (
            request_bytes(method="workspace/executeCommand", params={"command": SECRET}),
            "x",
            ErrorCode.INVALID_PARAMS,
        ),
        (
            request_bytes(method="workspace/executeCommand", params={SECRET: 1}),
            "x",
            ErrorCode.INVALID_PARAMS,
        ),
        (b"Content-Length: %b\r\n\r\n{}" % SECRET.encode(), None, ErrorCode.PARSE_ERROR),
        (b"Content-Length: 99999999999999\r\n\r\n", None, ErrorCode.LIMIT_PASSED),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_a_broken_request_gets_an_answer(server, data, answered, code):
    server.write(data)
    assert failure(server, answered).code == code


NAMES = st.sampled_from(["text", "session", "format", "request", "textDocument", "id", SECRET])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3) | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)
METHODS = st.sampled_from([*methods(), "textDocument/hover", "$/cancelRequest", "initialized"])


@given(method=METHODS, params=st.dictionaries(NAMES, VALUES, max_size=3) | VALUES)
def test_any_request_gets_an_answer_and_no_error_repeats_it(shared, method, params):
    shared.send(id="any", method=method, params=params)
    try:
        shared.result("any")
    except RpcError as error:
        assert error.code != ErrorCode.INTERNAL_ERROR
        assert SECRET not in error.message + shared.stderr


def test_a_lower_case_header_is_read(server):
    server.write(request_bytes(params={"text": "a"}).replace(b"Content-Length", b"content-length"))
    assert server.result("x")["params"]["text"] == "a"


def test_broken_notifications_and_stray_answers_are_ignored(server):
    server.notify("textDocument/didOpen", textDocument=SECRET)
    server.notify("$/cancelRequest", id=SECRET)
    server.notify(SECRET)
    server.send(id=SECRET, result=SECRET)
    server.notify(COUNT, text=SECRET)
    assert SECRET[:40] not in server.call(COUNT, text="")["finished"]
    assert "ctxsieve methods are requests, and need an id" in server.stderr


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "text: Field required"),
        ({"text": 1}, "text: Input should be a valid string"),
        ({"text": "", "modle": ""}, "unknown parameter (did you mean model?)"),
        ({"text": "", SECRET: ""}, "unknown parameter (known: text, model)"),
    ],
)
def test_invalid_params_name_the_cause(server, params, message):
    assert failure(server, server.request(COUNT, **params)).message == message


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("InputError", -32602),
        ("ConfigError", 1001),
        ("NotFoundError", 1002),
        ("StoreError", 1003),
        ("LimitError", 1004),
        ("CancelledError", -32800),
    ],
)
def test_error_codes_are_stable(server, name, code):
    error = failure(server, server.request(COUNT, text=f"raise {name}"))
    assert (error.code, error.message) == (code, "the cause")


@pytest.mark.parametrize(("verb", "kind"), [("crash", "KeyError"), ("panic", "Panic")])
def test_a_bug_is_reported_by_type_and_place(server, verb, kind):
    error = failure(server, server.request(COUNT, text=f"{verb} {SECRET}"))
    assert error.code == ErrorCode.INTERNAL_ERROR
    assert error.message.startswith(f"internal error: {kind} at puppet.py:")
    assert kind in server.stderr


def test_a_warning_is_logged_without_its_text(server):
    server.call(COUNT, text=f"warn {SECRET}")
    assert "UserWarning" in server.stderr


def test_large_replies_and_stray_prints_do_not_mix(server):
    texts = ["print " + letter * 500_000 for letter in "abcdefgh"]
    requests = [server.request(COUNT, text=text) for text in texts]
    assert [server.result(request)["params"]["text"] for request in requests] == texts
    assert "stray" in server.stderr


def test_long_work_blocks_nothing_and_can_be_cancelled(server, tmp_path):
    slow = start(server, "wait", tmp_path / "never", SEARCH, session="slow")
    assert server.call(SEARCH, query="quick", session="other")["finished"][-1] == "quick"
    server.notify("$/cancelRequest", id=slow)
    assert failure(server, slow).code == ErrorCode.CANCELLED
    # The session's next request runs only once the cancelled thread has really stopped.
    assert server.call(SEARCH, query="next", session="slow")["finished"][-2].startswith("wait")


def test_requests_of_one_session_run_in_order(server, tmp_path):
    first = start(server, "stubborn", tmp_path / "gate", SEARCH, session="s")
    queued = [server.request(SEARCH, query=f"step{n}", session="s") for n in range(4)]
    for cancelled in (first, queued[1]):
        server.notify("$/cancelRequest", id=cancelled)
        assert failure(server, cancelled).code == ErrorCode.CANCELLED
    assert "step0" not in server.call(COUNT, text="")["finished"]
    (tmp_path / "gate").touch()
    assert server.result(queued[3])["finished"][-3:] == ["step0", "step2", "step3"]


def test_a_new_rule_holds_for_the_next_request(server, tmp_path):
    start(server, "wait", tmp_path / "gate", "ctxsieve/privacy/register")
    later = server.request(COUNT, text="later")
    failure(server, server.request(COUNT))  # by now, `later` has been dispatched
    (tmp_path / "gate").touch()
    before, last = server.result(later)["finished"][-2:]
    assert (before[:4], last) == ("wait", "later")


def test_a_removed_rule_still_holds_for_earlier_requests(server, tmp_path):
    start(server, "wait", tmp_path / "gate")
    removal = server.request("ctxsieve/privacy/unregister", paths=["removal"])
    failure(server, server.request(COUNT))
    (tmp_path / "gate").touch()
    before, last = server.result(removal)["finished"][-2:]
    assert (before[:4], last) == ("wait", "removal")


def bundle_bytes(request, id_last=False):
    call = b'"method":"%b","params":{"session":"s","format":"anthropic","request":{"a":%b}}'
    members = [b'"jsonrpc":"2.0","id":"big"', call % (BUNDLE.encode(), request)]
    return framed(b"{%b}" % b",".join(members[:: -1 if id_last else 1]))


@pytest.mark.parametrize("id_last", [False, True])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b'"%b"' % (b"x" * MAX_MESSAGE_BYTES), "larger than the limit"),
        (lambda: b"[" * MAX_DEPTH + b"]" * MAX_DEPTH, "nested deeper"),
        (lambda: b"[" * 100_000 + b"]" * 100_000, "nested deeper"),
        (lambda: b"[%b0]" % (b"[]," * MAX_VALUES), "JSON values"),
    ],
    ids=["size", "depth", "stack", "values"],
)
def test_past_a_limit_comes_a_refusal(server, make, cause, id_last):
    server.write(bundle_bytes(make(), id_last))
    error = failure(server, "big")
    assert error.code == ErrorCode.LIMIT_PASSED
    assert cause in error.message


def test_messages_within_the_limits_are_served(server):
    deep = json.loads("[" * (MAX_DEPTH - 3) + "]" * (MAX_DEPTH - 3))
    text = '{"a": [1, 2], "b": "\\\\"}' * 200_000 + "," * 64 * 2**20
    for value in (deep, text):
        server.write(bundle_bytes(json.dumps(value).encode()))
        assert bool(server.result("big")["params"]["request"]["a"] == value)


def test_lifecycle_and_workspace_folders(tmp_path):
    folders = {
        name: {"uri": (tmp_path / name).as_uri(), "name": name} for name in ("a é", "b", "c")
    }
    for name in folders:
        (tmp_path / name).mkdir()
    server = Sidecar(tmp_path, command=PUPPET)
    try:
        assert failure(server, server.request(COUNT, text="")).code == ErrorCode.NOT_INITIALIZED
        missing = server.request("initialize", rootUri=(tmp_path / "gone").as_uri())
        assert failure(server, missing).message == "the workspace folder does not exist"
        virtual = {"uri": "remote://host/x", "name": "x"}
        server.call("initialize", workspaceFolders=[folders["a é"], virtual, folders["b"]])
        assert server.call(COUNT, text="")["roots"] == ["a é", "b"]
        change = {"added": [folders["c"]], "removed": [folders["b"]]}
        server.notify("workspace/didChangeWorkspaceFolders", event=change)
        assert server.call(COUNT, text="")["roots"] == ["a é", "c"]
        assert server.call("shutdown") is None
        assert failure(server, server.request(COUNT, text="")).code == ErrorCode.INVALID_REQUEST
        server.notify("exit")
        assert server.process.wait(30) == 0
    finally:
        server.kill()


def test_a_client_that_vanishes_in_mid_request_ends_the_server(workspace):
    (workspace / "inner").mkdir()
    with sidecar(workspace, command=PUPPET, rootUri=None, rootPath=str(workspace / "inner")) as s:
        assert s.call(COUNT, text="")["roots"] == ["inner"]
        start(s, "stubborn", workspace / "never")
        s.write(request_bytes(params={"text": SECRET})[:-5])
        s.process.stdin.close()
        assert s.process.wait(30) == 0
        assert "internal error" not in s.stderr


def test_piped_requests_are_answered_and_the_workspace_cannot_pose_as_ctxsieve(workspace):
    (workspace / "ctxsieve.py").write_text("raise SystemExit(9)")
    data = request_bytes(id=1, method="initialize") + request_bytes(params={"text": "one two"})
    done = subprocess.run([*CTXSIEVE, "serve"], input=data, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout.rpartition(b"\r\n")[2])["result"]["tokens"] > 0


def test_a_client_that_stops_reading_ends_the_server(workspace):
    reader, writer = os.pipe()
    os.close(reader)
    pipe = subprocess.PIPE
    with subprocess.Popen([*CTXSIEVE, "serve"], stdin=pipe, stdout=writer, stderr=pipe) as process:
        os.close(writer)
        process.stdin.write(request_bytes(method="initialize"))
        process.stdin.flush()
        assert (process.wait(30), process.stderr.read()) == (0, b"")
