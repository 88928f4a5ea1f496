"""Builds HTML in which every plain string stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

from ctxsieve.cli.io import printable


class Markup(str):
    """Only `tag` and the page's own constants make one."""


Content: TypeAlias = "str | Iterable[Content] | None"


def tag(name: str, *children: Content, **attributes: object) -> Markup:
    """`name` may carry classes, as in `td.number`; `_` in an attribute's name stands for `-`."""
    name, *classes = name.split(".")
    pairs = ({"class": " ".join(classes)} if classes else {}) | attributes
    spelt = "".join(f' {k.replace("_", "-")}="{escape(str(v))}"' for k, v in pairs.items())
    return Markup(f"<{name}{spelt}>{_joined(children)}</{name}>")


def _joined(content: Content) -> str:
    if content is None or isinstance(content, Markup):
        return content or ""
    if isinstance(content, str):
        return escape(printable(content))
    return "".join(map(_joined, content))


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]], shown: int = 10) -> Content:
    """A heading that begins with `>` is for numbers. Rows beyond `shown` are folded away."""
    kinds = [".number" if heading.startswith(">") else "" for heading in headings]
    head = tag("tr", (tag(f"th{k}", h.lstrip(">")) for k, h in zip(kinds, headings, strict=True)))
    body = [tag("tr", (tag(f"td{k}", c) for k, c in zip(kinds, row, strict=True))) for row in rows]
    if not body:
        return tag("p.quiet", "None.")
    first, rest = (
        tag("div.scroll", tag("table", head, part)) for part in (body[:shown], body[shown:])
    )
    more = tag("details.more", tag("summary", f"{len(body) - shown:,} more"), rest)
    return first, more if len(body) > shown else None
