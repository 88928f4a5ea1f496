"""A web page becomes Markdown, narrowed to the blocks that bear on the goal."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from html import unescape
from itertools import accumulate
from urllib.parse import urljoin

from ctxsieve.compaction import relevance
from ctxsieve.compaction.draft import Draft, Line, clip
from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.markers import marker
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.text.size import BYTES_PER_TOKEN, estimate_tokens

_QUESTION = 400  # characters: a goal this short wants an answer, a longer one is a whole task
_ANSWER_TOKENS, _TOKENS = 800, 3000
LARGEST = 3_000_000  # characters
_START = lazy_regex(r"^\ufeff?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html[\s>])", re.I | re.M)
_TITLE = lazy_regex(r"<title[^>]{0,200}>([^<]{1,300})", re.I)
_WALL = lazy_regex(
    r"just a moment|attention required|access denied|are you a (?:human|robot)|captcha|cf[-_]chl"
    r"|(?:verify|confirm|prove)(?:ing)? (?:that )?you(?: are|.re) (?:a )?human|not a (?:ro)?bot"
    r"|checking your browser|unusual traffic|you have been blocked|pardon our interruption",
    re.I,
)
_WALL_MARKUP = lazy_regex(r"captcha|cf[-_]chl|cf-turnstile|_incapsula_resource", re.I)
_FURNITURE = (
    "nav, footer, [role=navigation], [role=banner], .toc, #toc, .navbox, .mw-editsection, "
    "sup.reference, .headerlink, .linenos, .lineno, .line-numbers-rows"
)
_TABLE = lazy_regex(r"<table\b(?:[^<]++|<(?!/?table\b))*+</table>", re.I)
_TABLE_TAG = lazy_regex(r"<(/?)(?:table|tbody|tr|td)\b", re.I)
_LINK = lazy_regex(
    r"\[((?:[^\[\]\n\\]|\\.){0,300}+)\]"
    r"\((<[^>\n]{1,999}>|(?:[^\s()]|\([^\s()]{0,99}\)){0,999}+)(?: \"[^\n]{0,300}?\")?\)"
)
_CODE = lazy_regex(r"(^ *(`{3,})[^\n]*\n.*?\n *\2 *$)", re.M | re.S)
_ANY_CODE = lazy_regex(r"(```.*?```|`[^`\n]+`)", re.S)
_ITEM = lazy_regex(r"\n(?=[-*+] |\d+\. )")
_HEADING = lazy_regex(r"#{1,6} +(.+)")


@dataclass(frozen=True, slots=True)
class _Block:
    text: str
    heading: int | None  # the block that heads its section


class Obstacle(StrEnum):
    """Why a page holds nothing of what was asked for."""

    WALL = "A bot wall, not the page that was asked for"
    SHELL = "A JavaScript shell, with no content until a browser runs it"


def shorten(draft: Draft) -> bool:
    """Returns whether the result is a page. Headers or a progress meter may come before it."""
    start = _START.search(draft.body, 0, 3000) if "<" in draft.body[:3000] else None
    if not start or not draft.handle:
        return False
    page = draft.body[start.start() :]
    markdown = to_markdown(page[:LARGEST])
    if markdown is None:
        return False
    texts = [line for line in draft.body[: start.start()].split("\n") if line.strip()]
    if obstacle := obstacle_in(page, markdown):
        title = title_of(page)
        texts.append(f'{obstacle}: "{clip(title, 80)}"' if title else obstacle.value)
        cut = "its HTML"
    else:
        tokens = tokens_for(draft.goal)
        if draft.budget:
            tokens = min(tokens, max(draft.budget - 40, 25))
        kept, is_whole = narrow(markdown, draft.goal, tokens)
        cut = "HTML markup" if is_whole else "HTML markup, links and the rest of the page"
        texts += kept.split("\n")
    draft.update([Line(text) for text in texts], "web page", cut)
    return True


def tokens_for(goal: str) -> int:
    return _ANSWER_TOKENS if 0 < len(goal) <= _QUESTION else _TOKENS


def narrow(markdown: str, goal: str, tokens: int) -> tuple[str, bool]:
    """The page in about this many tokens, and whether that is all of it."""
    # The room is in characters; code and most scripts but Latin fit fewer into a token.
    sample = words_of(markdown[:20_000]) or " "
    room = int(tokens * min(len(sample) / estimate_tokens(sample), BYTES_PER_TOKEN))
    whole = _blocks(markdown, room, links=True) if len(markdown) < room * 2 else None
    if whole and sum(len(block.text) + 2 for block in whole) <= room:
        return "\n\n".join(block.text for block in whole), True
    return "\n\n".join(_narrowed(_blocks(markdown, room, links=False), goal, room)), False


def title_of(page: str) -> str:
    found = _TITLE.search(page)
    return " ".join(unescape(found[1]).split()) if found else ""


def words_of(markdown: str) -> str:
    """Without the addresses of its links."""
    return _LINK.sub(_link_text, markdown)


def with_absolute_links(markdown: str, base: str) -> str:
    def absolute(link: re.Match[str]) -> str:
        if link[2].startswith(("#", "<")):
            return link[0]
        with suppress(ValueError):
            return f"[{link[1]}]({urljoin(base, link[2])})"
        return link[0]

    pieces = _ANY_CODE.split(markdown)
    pieces[::2] = [_LINK.sub(absolute, prose) for prose in pieces[::2]]
    return "".join(pieces)


def to_markdown(page: str) -> str | None:
    """None when the converter gives up."""
    import html_to_markdown as converter

    options = converter.ConversionOptions(
        skip_images=True,
        extract_metadata=False,
        compact_tables=True,
        exclude_selectors=_FURNITURE.split(", "),
    )
    page = _TABLE.sub(_unless_layout, to_bytes(page).decode(errors="replace"))
    try:
        return converter.convert(page, options).content or ""
    except (converter.ConversionError, ValueError, RuntimeError):
        return None


def _unless_layout(table: re.Match[str]) -> str:
    """Highlighters set code beside its line numbers in a table, whose cells lose line breaks."""
    return _TABLE_TAG.sub(r"<\1div", table[0]) if "<pre" in table[0] else table[0]


def obstacle_in(page: str, markdown: str, *, refused: bool = False) -> Obstacle | None:
    """`refused` says that the page came with a status that walls use, so less evidence will do."""
    words = words_of(markdown).strip() if len(markdown) < 3000 else markdown
    if (refused or len(words) < 800) and _WALL.search(f"{title_of(page)} {words[:3000]}"):
        return Obstacle.WALL
    if refused and _WALL_MARKUP.search(page):
        return Obstacle.WALL
    empty = len(words) < 20 or (len(words) < 200 and "javascript" in words.lower())
    return Obstacle.SHELL if empty and "<script" in page.lower() else None


def _blocks(markdown: str, room: int, *, links: bool) -> list[_Block]:
    texts: list[str] = []
    pieces = _CODE.split(markdown)
    for prose, code in zip(pieces[::3], [*pieces[1::3], ""], strict=True):
        for paragraph in _LINK.sub(_plain_link if links else _link_text, prose).split("\n\n"):
            long_list = len(paragraph) > room // 4 and not paragraph.lstrip().startswith("|")
            texts += _ITEM.split(paragraph) if long_list else [paragraph]
        texts.append(code)
    blocks: list[_Block] = []
    heading = None
    for text in filter(str.strip, texts):
        if _HEADING.match(text):
            heading = len(blocks)
        blocks += [_Block(part, heading) for part in _parts(text.strip("\n"), room * 2 // 3)]
    return blocks


def _plain_link(link: re.Match[str]) -> str:
    text = _link_text(link)
    return f"[{text}]({link[2]})" if text and not link[2].startswith("#") else text


def _link_text(link: re.Match[str]) -> str:
    around_an_image = link[1] == link[2] and link[1].startswith("/")
    return "" if around_an_image else link[1]


def _parts(text: str, limit: int) -> list[str]:
    """A block too large to show is split between lines; each part stays a table, or code."""
    if len(text) <= limit:
        return [text]
    lines = text.split("\n")
    first, last = lines[0].lstrip(), lines[-1:] if lines[0].lstrip().startswith("```") else []
    head = lines[: 1 if last else 2 if first.startswith("|") else 0]
    parts: list[list[str]] = [[]]
    size = 0
    for line in lines[len(head) : len(lines) - len(last)]:
        if size > limit // (2 if line.strip() else 4):
            parts.append([])
            size = 0
        parts[-1].append(clip(line, limit))
        size += len(line) + 1
    return ["\n".join([*head, *part, *last]) for part in parts]


def _narrowed(blocks: list[_Block], goal: str, room: int) -> list[str]:
    titles = ["" if block.heading is None else blocks[block.heading].text for block in blocks]
    own = relevance.scores([block.text for block in blocks], goal)
    titled = relevance.scores([f"{t} {b.text}" for t, b in zip(titles, blocks, strict=True)], goal)
    section = relevance.scores(titles, goal)
    # Captions and footnotes match well and say little: they are short, and they come last.
    score = [
        (max(own[n], titled[n]) + section[n] / 2)
        * min(0.5 + len(block.text) / 400, 1)
        * (1 - n / len(blocks) / 3)
        for n, block in enumerate(blocks)
    ]
    body = [index for index, block in enumerate(blocks) if block.heading != index]
    lead = [index for index in body[:30] if len(blocks[index].text) > 200][:2]  # the summary
    best = sorted((index for index in body if score[index]), key=lambda index: -score[index])
    chosen: set[int] = set()
    left = room - room // 8  # the rest is for the outline
    for index in [*best[:3], *lead, *best, *body]:
        heading = blocks[index].heading
        new = {index, index if heading is None else heading} - chosen
        if new and (size := sum(len(blocks[n].text) + 7 for n in new)) <= left:
            chosen |= new
            left -= size
        elif left < room // 12:
            break
    kept: list[str] = []
    for index in sorted(chosen):
        if kept and index - 1 not in chosen:
            kept.append("...")
        kept.append(blocks[index].text)
    headings = (_HEADING.match(b.text) for n, b in enumerate(blocks) if n not in chosen)
    others = [heading[1].replace("`", "") for heading in headings if heading]
    sizes = accumulate(len(name) + 2 for name in others)
    if named := [n for n, size in zip(others, sizes, strict=True) if size < min(room // 8, 300)]:
        more = "; ..." if len(named) < len(others) else ""
        kept.append(marker(f"other sections: {'; '.join(named)}{more}", None))
    return kept
