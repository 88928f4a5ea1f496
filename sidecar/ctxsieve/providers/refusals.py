"""How a tool call fails before it runs.

The agent gets the same call with inert arguments, which its tool rejects or only prints. They carry
the reason and the model's own arguments, so nothing needs storing. When the agent sends that step
back, the model is shown its call as it wrote it, answered by the reason.
"""

import base64
import json
import re
from dataclasses import replace

from ctxsieve import providers
from ctxsieve.actions import Verb, action_of, arguments_of, keys
from ctxsieve.actions.refused import failing_command, for_a_person
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part

SIGN = "ctxsieve-refused:"
_TOKEN = re.compile(rf'(?<!\\)"(?:echo )?{SIGN}([A-Za-z0-9+/=]+)"')


def stand_in(provider: Provider, call: Part, reason: str) -> str:
    said = f"{reason} Nothing was changed."
    token = SIGN + base64.b64encode(jsontext.dump_bytes([call.text, said])).decode()
    shape = provider.stand_ins.get(call.tool)
    fields = shape(token) if shape else {"call": token} | _saying(call, said)
    text = json.dumps({"error": said} | fields)
    # A free-form tool may hand this text to a shell.
    return text.replace("$", r"\u0024").replace("`", r"\u0060")


def _saying(call: Part, reason: str) -> Json:
    """A shell tool gets a command, since some agents drop a call that has none from the history."""
    action = action_of(call)
    if action.verb is not Verb.SHELL or not keys.is_command(action.key):
        return {}
    if isinstance(arguments_of(call.text)[action.key], str):
        return {action.key: failing_command(reason)}
    is_script = action.key.endswith("s")
    return {action.key: [failing_command(reason)] if is_script else ["echo", for_a_person(reason)]}


def as_the_model_wrote(format: str, request: Json) -> Json:
    """Puts back each stopped call, with the reason as its result."""
    reasons: dict[str, str] = {}

    def undone(part: Part) -> Part:
        if part.kind is Kind.CALL:
            reasons.pop(part.call_id, None)  # some providers use an id twice
            if refusal := _carried(part):
                text, reasons[part.call_id] = refusal
                return part.with_text(text)
        elif part.kind is Kind.RESULT and part.place.path and part.call_id in reasons:
            reason, reasons[part.call_id] = reasons[part.call_id], "Not run."  # for further blocks
            return part.with_text(reason)
        return part

    transcript = providers.parse_request(format, request)
    messages = tuple(m.with_parts(map(undone, m.parts)) for m in transcript.messages)
    return providers.render_request(format, replace(transcript, messages=messages))


def _carried(call: Part) -> tuple[str, str] | None:
    found = _TOKEN.search(call.text) if SIGN in call.text else None
    if found is None:
        return None
    try:
        text, reason = jsontext.loads(base64.b64decode(found[1]))
    except (ValueError, TypeError):
        return None
    return str(text), str(reason)
