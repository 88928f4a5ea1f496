"""A scripted provider that is as strict as the real ones, and reads requests without our code."""

import re
from base64 import b64encode
from dataclasses import replace
from itertools import pairwise
from secrets import token_bytes

from aiohttp import web

from ctxsieve.proxy.scripted import ScriptedProvider
from tests.proxy import gemini_rules
from tests.proxy.rules import answered_id, blocks, fault, history, signature


def results(body):
    """The text of each tool result, in order."""
    if gemini_rules.is_gemini(body):
        return gemini_rules.results(body)
    found = [block for item in history(body)[2:] for block in blocks(item) if answered_id(block)]
    contents = [block.get("content", block.get("output")) for block in found]
    return [c if isinstance(c, str) else "\n".join(b.get("text", "") for b in c) for c in contents]


class StrictProvider(ScriptedProvider):
    def __init__(self, script):
        def signed(received):
            if received.format == "gemini":
                self.signatures.add(issued := b64encode(token_bytes(24)).decode())
                return replace(script(received), signature=issued)
            model, prefix = received.body.get("model", ""), history(received.body)
            return replace(script(received), signature=signature(model, prefix))

        super().__init__(signed)
        self.faults, self.reasoned, self.signatures = [], set(), set()
        self.refuses = lambda body: False

    async def answer(self, request, received):
        if received.format == "gemini":
            problem = gemini_rules.fault(received.body, received.path, self.signatures)
        else:
            problem = received.format and fault(received.body, received.format, self.reasoned)
        if received.format and self.refuses(received.body):
            problem = "this provider has a rule of its own"
        if problem:
            self.faults.append(problem)
            error = {"type": "invalid_request_error", "code": 400, "message": problem}
            return web.json_response({"type": "error", "error": error}, status=400)
        response = await super().answer(request, received)
        self.reasoned.update(re.findall(r"(?:toolu|call)_\d+", response.body.decode("latin-1")))
        return response


def traffic(provider):
    """Everything that reached the provider."""
    return "\n".join(f"{r.path} {dict(r.headers)} {r.raw.decode()}" for r in provider.received)


def assert_append_only(bodies):
    assert len(bodies) > 1
    for earlier, later in pairwise(map(history, bodies)):
        assert later[: len(earlier)] == earlier
