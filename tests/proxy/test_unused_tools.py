from tests.prompt.harness import USED, request, set_unused_tools
from tests.proxy.test_rejections import codes, refusing


async def post(http, session, calls=()):
    body = request("anthropic", calls)
    return await http.post("/v1/messages", json=body, headers={"session-id": session})


async def test_a_gateway_without_tool_search_gets_all_tools(http, provider, service, workspace):
    set_unused_tools(workspace, "defer")
    refusing(provider, lambda text: "defer_loading" in text)
    await post(http, "earlier", USED)
    assert [(await post(http, "new", calls)).status for calls in ([], USED)] == [200, 200]
    whole = [
        received.body["tools"] == request("anthropic")["tools"] for received in provider.received
    ]
    assert whole == [True, False, True, True]
    assert codes(service) == ["tools-rejected"]
