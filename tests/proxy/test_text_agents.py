"""Texts of replies through the proxy, read by the official SDKs."""

import re

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy.sdks import ChainedResponses, Chat, Messages, Responses
from tests.proxy.strict import traffic

KEY = fake_secret("github-token")
SYSTEM = "Reply with exactly one bash code block."


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("sdk", [Messages, Chat, Responses, ChainedResponses])
async def test_a_fence_is_restored_or_stopped(sdk, stream, address, provider, workspace):
    (workspace / "app.ini").write_text(f"key = {KEY}\n")
    written = []

    def says(text):
        def turn(received):
            first = provider.received[0].raw.decode()
            alias, token = re.search(r"In (\S+) is (\w+)", first).groups()
            written.append(text.format(alias=alias, token=token))
            return Turn(written[-1])

        return turn

    edit = "In {alias}:\n```bash\necho 'key = {token}' > {alias}/app.ini\n```\nThen cd {alias}"
    provider.turns += [says(edit), says("```bash\ngit commit -m 'Use {token}'\n```")]
    agent, texts = sdk(address, stream, ()), []
    for said in (f"In {workspace} is {KEY}", "Exit code 0", "Exit code 1"):
        agent.items.append({"role": "user", "content": said})
        texts.append((await agent.send(SYSTEM))[0])

    assert texts[0] == edit.format(alias=workspace, token=KEY)
    assert texts[1].startswith('```bash\necho "ctxsieve did not') and "git commit" not in texts[1]
    assert "only put back as a credential" in provider.received[-1].raw.decode()
    assert KEY not in traffic(provider) and str(workspace) not in traffic(provider)
    if sdk is not ChainedResponses:
        last = provider.received[-1].raw.decode()
        assert all(text.replace("\n", "\\n") in last for text in written)


@pytest.mark.parametrize("sdk", [Messages, Chat, Responses])
async def test_beside_tools_prose_gets_its_paths(sdk, address, provider, workspace):
    def answer(received):
        alias = re.search(r"In (/[\w-]+)", received.raw.decode())[1]
        return Turn(f"Run:\n```sh\ncd {alias}\n```\nin {alias}", (("bash", {"command": "ls"}),))

    provider.turns.append(answer)
    agent = sdk(address, True, ["bash"])
    agent.items.append({"role": "user", "content": f"In {workspace}"})
    text, calls = await agent.send(SYSTEM)
    assert text == f"Run:\n```sh\ncd {workspace}\n```\nin {workspace}" and len(calls) == 1


async def test_a_repeated_result_is_shortened_without_recall(address, provider):
    code = "".join(f"value_{n} = compute({n}, 'name {n}')\n" for n in range(80))
    provider.turns += [lambda _: Turn("```bash\ncat app.py\n```")] * 2
    agent = Chat(address, True, ())
    for said in ("Go.", code, code):
        agent.items.append({"role": "user", "content": said})
        await agent.send(SYSTEM)
    *_, first, _, second = (it["content"] for it in provider.received[-1].body["messages"])
    assert first == code and len(second) < 300 and "[ctxsieve: " in second
