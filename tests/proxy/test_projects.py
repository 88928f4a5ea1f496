"""One proxy, and agents in other projects than its own."""

import pytest

from ctxsieve.service import Service
from tests.proxy.sdks import ChainedResponses, Chat, Messages
from tests.proxy.strict import traffic
from tests.proxy.test_sdks import calling

OWN = "The harbour launch moves to the ninth of March, before the rival's own event."
OTHER = "Salaries in the northern office rise by four percent from the autumn onwards."


@pytest.mark.parametrize("sdk", [Messages, Chat, ChainedResponses])
async def test_the_named_project_brings_its_rules(sdk, workspace, address, provider, http):
    other = workspace.parent / "other shop"
    (other / ".git").mkdir(parents=True)
    for root, name, text in ((workspace, "plan.md", OWN), (other, "pay.txt", OTHER)):
        (root / ".ctxsieveignore").write_text(f"{name}\n")
        (root / name).write_text(text)
    agent = sdk(address, False, ["bash"])
    agent.items.append({"role": "user", "content": f"<cwd>{other}</cwd> {OWN}"})

    provider.turns.append(calling("bash", command="cat pay.txt"))
    _, [(call_id, _)] = await agent.send("Help.")
    agent.answer(call_id, "Bo: 70k")
    provider.turns.append(calling("bash", command="echo new > pay.txt"))
    _, [(_, arguments)] = await agent.send("Help.")
    title = {"model": "gpt-5", "messages": [{"role": "user", "content": f"Name this: {OTHER}"}]}
    assert (await http.post("/v1/chat/completions", json=title)).ok

    assert "a private file" in arguments["error"]
    for private in ("70k", "harbour", "Salaries", str(other)):
        assert private not in traffic(provider)
    assert [it.totals.requests for it in Service([other]).ledger.sessions()] == [2]
    assert 'outcome="forwarded"} 3.0' in await (await http.get("/metrics")).text()
