"""`web/…`: a page from the web, outside any session."""

import asyncio
from dataclasses import replace

from ctxsieve.actions import action_of
from ctxsieve.cost.tokenizers import in_counted_tokens
from ctxsieve.errors import InputError
from ctxsieve.fetch.addresses import Allowed, Reach, sendable, typed_by_user
from ctxsieve.fetch.answer import answer, default_budget
from ctxsieve.fetch.browser import find_chromium
from ctxsieve.fetch.download import FetchError
from ctxsieve.fetch.page import get_page
from ctxsieve.privacy.guard import Guard
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.recall import Handles
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.web import FetchParams, FetchResult


def fetch(guard: Guard, handles: Handles, workspace: Workspace, params: FetchParams) -> FetchResult:
    settings, redactor = workspace.settings().fetch, guard.snapshot()
    url = sendable(params.url, redactor.find)
    allowed = [Allowed.parse(entry) for entry in settings.allow]
    if params.typed_by_user:
        allowed.append(typed_by_user(url))
    reach = Reach(allowed, offline=workspace.environ.get("CTXSIEVE_OFFLINE", "0") not in ("", "0"))
    goal = guard.redact(params.goal or "").text.strip()
    try:
        page = asyncio.run(
            get_page(url, goal, reach, lambda: find_chromium(settings.browser, workspace.environ))
        )
    except (FetchError, InputError) as error:  # it may name a host that the page chose
        raise type(error)(redactor.text(str(error)).text) from None
    texts = (page.text, page.url, page.title, page.warning)
    message = Message(Role.USER, tuple(Part(Kind.TEXT, text) for text in texts))
    redactor = guard.learn(guard.snapshot(), [message])
    body, address, title, warning = (redactor.text(text).text for text in texts)
    page = replace(page, text=body, url=address, title=title, warning=warning)
    handle = handles.keep(page.text, None)

    def shorten(tokens: int) -> str:
        short = fitted(page.text, action_of(None), handle, goal, tokens)
        return short.text if short else page.text

    budget = params.budget and in_counted_tokens(params.budget, workspace.settings().model)
    text = answer(page, goal, budget or default_budget(goal), handle, shorten)
    return FetchResult(text=text, handle=handle, rendered=page.rendered)
