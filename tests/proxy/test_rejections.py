"""A provider that refuses what ctxsieve changed, and one that refuses for reasons of its own."""

import pytest
from aiohttp import web

from tests.proxy.strict import assert_append_only
from tests.runs import shell, source, user

PATH = "/v1/chat/completions"
RUN = [
    user("Start."),
    *(m for n in range(14) for m in shell(f"c{n}", f"./find {n}", source(f"h{n}", 35))),
]


def refusing(provider, refuses, message="Something is amiss", status=400):
    accepting = provider.answer

    async def answer(request, received):
        if refuses(received.raw.decode()):
            return web.json_response({"error": {"message": message}}, status=status)
        return await accepting(request, received)

    provider.answer = answer


async def post(http, messages):
    return await http.post(PATH, json={"model": "gpt-4.1", "messages": messages} | TOOLS)


TOOLS = {"tools": [{"type": "function", "function": {"name": "ctxsieve_recall"}}]}


def codes(service):
    return [alert.code for summary in service.ledger.sessions() for alert in summary.alerts]


async def test_a_rejected_fold_is_resent_without_it(http, provider, service, capsys):
    refusing(provider, lambda text: "folded" in text, status=422)
    assert (await post(http, RUN[:-4])).status == 200
    assert (await post(http, RUN)).status == 200
    rejected, *accepted = provider.received
    assert b"folded" in rejected.raw
    assert_append_only([received.body for received in accepted])
    assert codes(service).count("rewrite-rejected") == 1
    assert "goes on frozen" in capsys.readouterr().out
    (summary,) = service.ledger.sessions()
    assert summary.totals.requests == 3 and summary.totals.usage.output_tokens == 100


async def test_a_fold_is_taken_back_when_only_its_retry_is_judged(http, provider, service):
    refusing(provider, lambda text: "folded" in text)
    refusing(provider, lambda text: len(provider.received) == 1, status=529)
    assert [(await post(http, RUN)).status for _ in range(2)] == [529, 200]
    assert "rewrite-rejected" in codes(service)


@pytest.mark.parametrize(
    ("messages", "error", "tries"),
    [(RUN, "Unknown parameter: 'x'", 2), (RUN, "prompt is too long", 1), (RUN[:1], "No.", 1)],
)
async def test_other_errors_pass_unchanged(http, provider, service, messages, error, tries):
    refusing(provider, lambda text: True, error)
    response = await post(http, messages)
    assert (response.status, await response.json()) == (400, {"error": {"message": error}})
    assert len(provider.received) == tries
    assert not any(summary.frozen for summary in service.ledger.sessions())


async def test_void_reasoning_that_no_resending_cures_is_still_told(http, provider, service):
    refusing(provider, lambda text: True, "Invalid `signature` in `thinking` block")
    assert (await post(http, RUN)).status == 400
    assert "rewrite-rejected" in codes(service)
