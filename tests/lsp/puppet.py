"""`ctxsieve serve` whose service does what a request's `text` or `query` says.

The transport is the real one. Slow, crashing and noisy handlers cannot be had on demand otherwise.
"""

import logging
import os
import time
import warnings
from pathlib import Path

from ctxsieve import errors
from ctxsieve.cancel import checkpoint
from ctxsieve.cli import main
from ctxsieve.service import Service
from ctxsieve_protocol.base import Model
from ctxsieve_protocol.context import SessionAlert


class Seen(Model):
    params: dict
    roots: list[str]
    finished: list[str]


class Panic(BaseException):
    pass


finished = []


def call(service, method, params):
    fields = dict(params)
    order = fields.get("text") or fields.get("query") or "".join(fields.get("paths") or ())
    verb, _, rest = order.partition(" ")
    try:
        act(service, verb, rest)
    finally:
        finished.append(order[:40])
    return Seen(
        params=fields, roots=[root.name for root in service.workspace.roots], finished=finished[:]
    )


def act(service, verb, rest):
    if verb in ("wait", "stubborn"):
        service.alert_listeners[0](SessionAlert(session="s", code="started", message=rest))
        while not Path(rest).exists():
            time.sleep(0.01)
            if verb == "wait":
                checkpoint()
    elif verb == "raise":
        raise getattr(errors, rest)("the cause")
    elif verb == "crash":
        raise KeyError(rest)
    elif verb == "panic":
        raise Panic(rest)
    elif verb == "warn":
        warnings.warn(rest, stacklevel=1)
    elif verb == "print":
        print("stray", flush=True)
        os.write(1, b"stray\n")


logging.basicConfig(level=logging.DEBUG)
Service.call = call
main(["serve"])
