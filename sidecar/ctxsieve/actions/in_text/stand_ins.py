"""What an agent gets in place of a refused block, and the way back to what the model wrote.

A stand-in changes nothing, says why, and where it can makes the agent ask the model again.
It carries the block and the reason in a token, so nothing needs storing.
"""

import base64
import re
import zlib

from ctxsieve.actions.in_text.blocks import Block, Form
from ctxsieve.actions.refused import failing_command, for_a_person
from ctxsieve.text import jsontext

_SIGN = "ctxsieve-stopped:"
_TOKEN = re.compile(rf"{_SIGN}([A-Za-z0-9+/=]+)")
_MOST_BYTES = 64 * 2**20
_NAME_THE_FILE = (
    "This block names no file: put the file's path on the line above it, or use a bash block."
)


def stand_in(block: Block, text: str, reason: str) -> str:
    """For the block's core."""
    if block.form is Form.UNNAMED:
        reason = f"{reason} {_NAME_THE_FILE}"
    reason = f"{reason} Nothing was changed."
    said = for_a_person(reason)
    if block.form is Form.COMMAND:
        head, tail = f"{failing_command(reason)} # ", ""
    elif block.form is Form.JSON:
        name = jsontext.dumps(block.tool)
        head, tail = f'{{"name": {name}, "arguments": {{"error": "{said}", "call": "', '"}}'
    elif block.form is Form.MEMBERS:
        head, tail = f'"error": "{said}", "call": "', '"'
    elif block.form is Form.REPLACEMENT:
        # Left unfinished, it is an error to the agent before any file is opened or created.
        head, tail = f"{said} <!-- ", " -->\n<<<<<<< SEARCH\n(stopped by ctxsieve)"
    else:
        head, tail = f"{said} <!-- ", " -->"
    carried = jsontext.dump_bytes([text[slice(*block.core)], reason, head, tail])
    return f"{head}{_SIGN}{base64.b64encode(zlib.compress(carried)).decode()}{tail}"


def as_written(text: str) -> tuple[str, list[str]]:
    """The text with each stopped block put back, and the reasons."""
    reasons: list[str] = []
    for found in reversed(list(_TOKEN.finditer(text))) if _SIGN in text else ():
        try:
            carried = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MOST_BYTES)
            core, reason, head, tail = map(str, jsontext.loads(carried))
        except (ValueError, TypeError, zlib.error):
            continue
        before, after = text[: found.start()], text[found.end() :]
        text = before.removesuffix(head) + core + after.removeprefix(tail)
        reasons.insert(0, reason)
    return text, reasons
