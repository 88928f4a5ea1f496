"""Codex makes and edits images through endpoints of their own."""

import base64
import random

import pytest

from tests.fakes import fake_secret

SECRET = fake_secret()
PNG = b"\x89PNG\r\n\x1a\n\0" + random.Random(1).randbytes(20_000)
IMAGES = [{"image_url": f"data:image/png;base64,{base64.b64encode(PNG).decode()}"}]


@pytest.mark.parametrize("path", ["/v1/images/generations", "/codex/images/edits"])
async def test_the_prompt_is_redacted_and_the_image_is_whole(http, provider, path):
    response = await http.post(path, json={"prompt": f"Draw {SECRET}", "images": IMAGES})
    (received,) = provider.received
    assert response.status == 200 and received.body["images"] == IMAGES
    assert received.body["prompt"].startswith("Draw __SIEVE")


async def test_a_private_image_is_not_sent(workspace, http, provider):
    (workspace / "board.png").write_bytes(PNG)
    (workspace / ".ctxsieveignore").write_text("board.png\n")
    response = await http.post("/v1/images/edits", json={"prompt": "Tidy", "images": IMAGES})
    assert "is private" in await response.text() and provider.received == []
