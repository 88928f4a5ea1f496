"""A fetched page as it is shown: its source, what may be missing, and what answers the goal."""

from collections.abc import Callable

from ctxsieve.compaction import pages
from ctxsieve.compaction.draft import clip
from ctxsieve.errors import InputError
from ctxsieve.fetch.page import Page, bears_on
from ctxsieve.text.markers import marker
from ctxsieve.text.tokens import most_tokens

_ATTEMPTS = 8
_AROUND_THE_PAGE = 150  # tokens for the opening lines and the closing marker


def default_budget(goal: str) -> int:
    return pages.tokens_for(goal) + _AROUND_THE_PAGE


def answer(page: Page, goal: str, budget: int, handle: str, shorten: Callable[[int], str]) -> str:
    """For a redacted page. `shorten` fits other text than Markdown into a number of tokens."""
    source = " ".join(filter(None, (clip(page.title, 100), f"<{clip(page.url, 119)}>")))
    head = [f"{source} (rendered in a browser)" if page.rendered else source, page.warning]
    if not bears_on(page.text, goal):
        head.append("None of the goal's words are on this page.")
    opening = "\n".join(filter(None, head))
    room = budget - most_tokens(opening)
    for _ in range(_ATTEMPTS):
        tokens = max(int(room), 20)
        body = _narrowed(page.text, goal, tokens, handle) if page.is_markdown else shorten(tokens)
        text = f"{opening}\n\n{body.rstrip()}\n"
        if most_tokens(text) <= budget:
            return text
        room = min(room, most_tokens(body)) * budget / most_tokens(text) * 0.95
    raise InputError(f"no part of the page fits a budget of {budget} tokens")


def _narrowed(markdown: str, goal: str, tokens: int, handle: str) -> str:
    text, is_whole = pages.narrow(markdown, goal, tokens)
    return text if is_whole else f"{text}\n\n{marker('links and the rest of the page', handle)}"
