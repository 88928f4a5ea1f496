"""Each provider's rules for a request, from its documentation. Written without our own code."""

import hashlib
import json
import re
from itertools import pairwise

from tests.proxy import gemini_rules

UNBOUND_CLAUDE = re.compile(r"claude-(?:3|(?:opus|sonnet|haiku)-(?:4|5$))")
TURN_BOUND = re.compile(r"gpt-|codex")


def plain(value):
    """Without what may differ between two spellings of the same history."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "role" in value and isinstance(value.get("content"), str):
        value = value | {"content": [{"type": "text", "text": value["content"]}]}
    return {key: plain(item) for key, item in value.items() if key != "cache_control"}


def history(body):
    """What the provider caches, and binds reasoning to: instructions, tools, then each message."""
    if gemini_rules.is_gemini(body):
        request = gemini_rules.request_in(body)
        return [request.get("systemInstruction"), request.get("tools"), *request["contents"]]
    items = body.get("messages", body.get("input"))
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    return plain([body.get("system", body.get("instructions")), body.get("tools"), *items])


def blocks(item):
    content = item.get("content")
    return [item, *(content if isinstance(content, list) else []), *(item.get("tool_calls") or [])]


def call_id(block):
    kind = block.get("type", "")
    if kind in ("tool_use", "function"):
        return block["id"]
    return kind.endswith("_call") and block.get("call_id")


def answered_id(block):
    if block.get("type", "").endswith("_output"):
        return block.get("call_id")
    if block.get("type", "").endswith("_tool_result"):  # of a tool that the provider runs itself
        return None
    return block.get("tool_use_id") or block.get("tool_call_id")


def signature_in(item):
    signed = (b for b in blocks(item) if b.get("type") in ("thinking", "reasoning"))
    return next((b.get("signature") or b.get("encrypted_content") for b in signed), None)


def turn_start(items):
    """Where the user last spoke. Words beside a result do not end a turn."""
    spoke = (
        index
        for index, item in enumerate(items[2:], 2)
        if item.get("role") == "user" and not any(map(answered_id, blocks(item)))
    )
    return max(spoke, default=2)


def signature(model, prefix):
    """OpenAI's leaves out the earlier turns, and any other covers all that precedes it."""
    covered = prefix[:2] + prefix[turn_start(prefix) :] if TURN_BOUND.search(model) else prefix
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()


def continues(body):
    return "previous_response_id" in body or "previous_message_id" in body.get("thread", {})


def fault(body, format=None, reasoned=()):
    """Why the provider would refuse `body`. `reasoned` are the calls that came with reasoning."""
    items, model = history(body), body.get("model", "")
    checks = (
        _pairing(items, continues(body)),
        _order(items[2:], format, model),
        _binding(items, model),
        _kept_reasoning(items, reasoned) if format != "openai-chat" else (),
        _thought_signatures(items) if "gemini-3" in model else (),
        _fields(body),
        _deferred_tools(body.get("tools") or []),
    )
    return next((problem for check in checks for problem in check), None)


def _pairing(items, continued):
    waiting, running = set(), set()
    for index, item in enumerate(items[2:]):
        for block in blocks(item):
            if name := call_id(block):
                (running if block.get("status") == "running" else waiting).add(name)
            elif name := answered_id(block):
                if name not in waiting | running and not continued:
                    yield f"message {index} answers no call"
                waiting.discard(name)
                (running.add if block.get("status") == "running" else running.discard)(name)
        if waiting and item.get("role") == "user":
            break
    if waiting:
        yield "a call has no result"


def _deferred_tools(tools):
    deferred = [tool for tool in tools if tool.get("defer_loading")]
    if any("cache_control" in tool for tool in deferred):
        yield "a deferred tool cannot have a cache marker"
    if deferred and len(deferred) == len(tools):
        yield "at least one tool must not be deferred"


def _order(items, format, model):
    for index, pair in enumerate(pairwise(item.get("role") for item in items), 1):
        misplaced = "system" in pair and pair not in (("user", "system"), ("system", "assistant"))
        if (format == "anthropic" and misplaced) or ("stral" in model and pair == ("tool", "user")):
            yield f"message {index}: role {pair[1]} may not follow role {pair[0]}"


def _binding(items, model):
    first = turn_start(items) if TURN_BOUND.search(model) else 2
    for index, item in enumerate(items[first:], first) if not UNBOUND_CLAUDE.search(model) else ():
        if (signed := signature_in(item)) and signed != signature(model, items[:index]):
            yield f"invalid signature: what precedes message {index - 2} has changed"


def _kept_reasoning(items, reasoned):
    """The newest step of an open turn has its reasoning, and Claude's is without gaps."""
    steps, kept = [], False
    for index, item in enumerate(items[2:], 2):
        kept = kept or bool(signature_in(item))
        if any(call_id(block) in reasoned for block in blocks(item)):
            steps.append((index, kept, "role" in item))
        if any(map(answered_id, blocks(item))) or item.get("role") == "user":
            kept = False
    # Only to withhold a private file is it dropped, and the model then goes on without it.
    withholds = re.search(r"\[ctxsieve: [^\]]*withheld", json.dumps(items))
    if steps and steps[-1][0] > turn_start(items) and not steps[-1][1] and not withholds:
        yield "the open tool round has lost its reasoning"
    if re.search("yn+y", "".join("ny"[kept] for _, kept, is_claude in steps if is_claude)):
        yield "thinking blocks are missing between others"


def _thought_signatures(items):
    for item in items[turn_start(items) :]:
        for call in (item.get("tool_calls") or [])[:1]:
            signed = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            if not (signed or item.get("reasoning_details")):
                yield "a call of the open turn is missing a thought_signature"


def _fields(body):
    edits = json.dumps(body.get("context_management"))
    if body.get("compaction") and "clear_tool_uses" in edits:
        yield "compaction cannot be combined with context_management"
    if body.get("tool_choice") and body.get("tools") == []:
        yield "tool_choice needs tools"
    if "previous_message_id" in body.get("thread", {}) and body.keys() & {"system", "tools"}:
        yield "a thread keeps its system text and tools"
