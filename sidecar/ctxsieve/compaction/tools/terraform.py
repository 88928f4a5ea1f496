"""Plans of Terraform and OpenTofu: every change is named, and the values share the room left."""

from itertools import pairwise

from ctxsieve.compaction import groups, relevance
from ctxsieve.compaction.draft import Draft, size_of
from ctxsieve.compaction.fit import Selection
from ctxsieve.compaction.groups import Group
from ctxsieve.text.patterns import lazy_regex

# Terragrunt puts its own prefix before each line.
_PREFIX = r"(?:\S+ STDOUT (?:\[[^\]]+\] )?\w+: )?"
_HEADING = lazy_regex(
    _PREFIX + r"  # \S.* (?:(?:will|must) be (\w+)|has (?:changed|moved|been)|will no longer)"
)
_BODY = lazy_regex(_PREFIX + r"(?: {2,}\S|[-+]/[-+] | <= |\s*$)")
_REASON = lazy_regex(r"# forces replacement|^" + _PREFIX + r"  # \(")
_CHANGED = lazy_regex(_PREFIX + r" +~ .* -> (?!\(known after apply\))")
_SAYS_NOTHING = lazy_regex(r"\+ \S+ += \(known after apply\)$|# \(\d+ unchanged \w+ hidden\)$")
_ROOM = 10_000  # characters


def shorten(draft: Draft) -> None:
    if not draft.handle or draft.tagged or ' resource "' not in draft.body:
        return
    lines, texts = draft.lines, draft.texts
    verbs = {n: found[1] for n, text in enumerate(texts) if (found := _HEADING.match(text))}
    blocks = [_block(texts, start, end) for start, end in pairwise([*verbs, len(texts)])]
    selection = Selection(lines, gap_size=4)
    inside = {index for block in blocks for index in block}
    selection.kept = [index not in inside for index in range(len(lines))]
    if size_of([lines[index] for index in inside]) <= _ROOM and not draft.budget:
        for index in inside:
            lines[index].pinned = True
        return
    destroyed = [start for start, verb in verbs.items() if verb in ("destroyed", "replaced")]
    groups.tag(draft, [Group("destroyed or replaced", destroyed), Group("changes", list(verbs))])
    selection.take(destroyed, groups.ROOM)
    selection.take((n for n in sorted(inside) if _REASON.search(texts[n])), groups.ROOM)
    selection.take(verbs, groups.ROOM)
    named = {blocks[n][0] for n in relevance.naming([texts[n] for n in verbs], draft.goal)}
    room = max(_ROOM, selection.size)
    updates = (n for block in blocks if verbs[block[0]] != "destroyed" for n in block)
    selection.take((index for index in updates if _CHANGED.match(texts[index])), room)
    # What a change makes is news; what a destroy takes away is in the state.
    order = {"replaced": 1, "updated": 2, "created": 3}
    for block in sorted(blocks, key=lambda b: 0 if b[0] in named else order.get(verbs[b[0]], 4)):
        telling = [index for index in block if not _SAYS_NOTHING.search(texts[index])]
        if block[0] in named or selection.size + size_of([lines[n] for n in telling]) <= room:
            selection.take(telling, room + _ROOM // 4)
    for index in inside:
        lines[index].pinned = True
    selection.apply_pinned(draft, "plan", "values")


def _block(texts: list[str], start: int, limit: int) -> range:
    end = next((n for n in range(start + 1, limit) if not _BODY.match(texts[n])), limit)
    return range(start, end)
