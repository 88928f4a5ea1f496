"""Plants secrets in every parameter of every method, then looks for them everywhere."""

import json
import threading
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from ctxsieve_protocol import methods
from ctxsieve_protocol.context import BUNDLE, BundleParams
from tests.fakes import fake_secret, noise
from tests.support import RpcError, sidecar

PRIVATE_LINE = f"The {noise(10, seed='line')} merger closes in Lisbon"
VARIABLE, ENV_VALUE = noise(18, seed="variable"), noise(22, seed="env")
SECRETS = [fake_secret(), fake_secret("password"), VARIABLE, ENV_VALUE, PRIVATE_LINE[4:14]]
PLANTED = f"{fake_secret()} password='{SECRETS[1]}' {VARIABLE} {ENV_VALUE} {PRIVATE_LINE}"
RESTORES = ("ctxsieve/text/restore", "ctxsieve/reply/restore")


def history():
    call = {"name": "bash", "arguments": json.dumps({"command": f"echo {PLANTED}"})}
    log = "".join(f"step {n} of the build\n" for n in range(4000))
    return [
        {"role": "system", "content": PLANTED},
        {"role": "user", "content": PLANTED, "name": PLANTED},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": call}]},
        {"role": "tool", "tool_call_id": "c", "content": f"{log}Error: {PLANTED}\n{log}"},
    ]


def planted(annotation):
    """A value of this type that holds the secrets wherever it has room for text."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return inner[0]
    if origin is list:
        return [planted(inner[0])]
    if origin is dict:
        return {PLANTED: PLANTED}
    if inner:
        return planted(inner[0])
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {f.alias: planted(f.annotation) for f in annotation.model_fields.values()}
    return {int: 1, bool: True}.get(annotation, PLANTED)


def attempts(method, valid):
    """Valid parameters first, then each one in turn planted, of the wrong type, or unknown."""
    fields = {field.alias: field for field in method.params.model_fields.values()}
    base = {n: valid.get(n, planted(f.annotation)) for n, f in fields.items() if f.is_required()}
    base |= {"text": PLANTED} if "text" in fields else {}
    yield base
    for name, field in fields.items():
        yield base | {name: planted(field.annotation)}
        yield base | {name: {"wrong": [PLANTED]}}
        yield base | {name: fake_secret()}
        yield base | {name: [fake_secret()]}
    yield base | {PLANTED: PLANTED}


def leaks(data):
    return [n for n, secret in enumerate(SECRETS) if secret[-10:].encode() in data]


def stored(home):
    return b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())


def test_no_method_stores_logs_or_returns_a_secret(project, home):
    project.write(".env", f"SETTING={ENV_VALUE}\n")
    project.write("plan.md", PRIVATE_LINE)
    project.register("plan.md", env=["CUSTOMER"])
    leaked, worked = set(), set()
    no_agents = {"PATH": str(home)}  # `protect` is among the methods, and covers all that it finds
    with sidecar(project.root, env={"CUSTOMER": VARIABLE} | no_agents) as server:
        valid = {
            "session": "s",
            "format": "openai-chat",
            "request": {"model": PLANTED, "messages": history(), "metadata": {"note": PLANTED}},
            "reply": {"choices": [{"message": history()[2]}]},
            "messages": history(),
            "index": 4,
            "upstream": "http://127.0.0.1:9",  # no request is sent to it
            "name": "entry",
            "hash": "0" * 12,
            "handle": server.call("ctxsieve/output/compact", text=PLANTED)["handle"],
        }
        # What removes data goes last, so that it hides nothing and the others have work to do.
        removing = ("delete", "forget", "unregister")
        for name in sorted(methods(), key=lambda name: name.endswith(removing)):
            if name.endswith(removing) and leaks(stored(home)):
                leaked.add(("state folder", "before anything is removed"))
            for params in attempts(methods()[name], valid):
                try:
                    reply = json.dumps(server.call(name, **params))
                    worked.add(name)
                except RpcError as error:
                    reply = error.message
                else:
                    reply = "" if name in RESTORES else reply
                if leaks(reply.encode()):
                    leaked.add((name, reply[:300]))
        logs = server.stderr + json.dumps(server.notifications)
        assert (leaked, leaks(logs.encode()), leaks(stored(home))) == (set(), [], [])
    assert worked == set(methods()) - {"ctxsieve/web/fetch"}  # which has no page to get here
    assert b"__SIEVE_github_token_" in stored(home)  # so the search can see what is stored


def test_a_rule_added_by_hand_purges_the_store(project, home):
    project.write("plan.md", PRIVATE_LINE)
    request = {"messages": [{"role": "user", "content": PRIVATE_LINE}]}
    project.service.call(BUNDLE, BundleParams(session="s", format="openai-chat", request=request))
    assert leaks(stored(home))
    project.write(".ctxsieveignore", "plan.md\n")
    project.restart()
    project.redact("any request")
    for thread in threading.enumerate():
        if thread.name == "purge":
            thread.join()
    assert not leaks(stored(home))
