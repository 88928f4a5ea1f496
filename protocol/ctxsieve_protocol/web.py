"""Web pages."""

from pydantic import Field

from ctxsieve_protocol.base import Method, Model, Params


class FetchParams(Params):
    url: str
    goal: str | None = None
    """What to look for on the page."""
    budget: int | None = Field(default=None, gt=0)
    """The most tokens to return. By default, 950 for a short goal, else 3,150."""
    typed_by_user: bool = False
    """Whether a person gave the URL, and not a model. Its own host may then be a local one."""


class FetchResult(Model):
    text: str
    """Redacted. It opens with the page's title and address, and says what may be missing."""
    handle: str
    """Recalls the whole redacted page."""
    rendered: bool
    """Whether a browser ran its scripts."""


FETCH = Method(
    "ctxsieve/web/fetch", FetchParams, FetchResult, "Get a page as Markdown, narrowed to a goal."
)
