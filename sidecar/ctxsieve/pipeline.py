"""The main job: parse, redact, shorten on first sight, plan the history, render, report, store."""

import time
from itertools import accumulate
from typing import Any

from ctxsieve import providers
from ctxsieve.cost.prices import CacheTerms
from ctxsieve.errors import InputError
from ctxsieve.memory.entries import opening
from ctxsieve.providers import anthropic
from ctxsieve.service import Service
from ctxsieve.session import additions, alerts, notes
from ctxsieve.session.compose import Policy, compose, credit_earned, reduce_to_note, room_in
from ctxsieve.session.preamble import redact_preamble
from ctxsieve.session.records import tally
from ctxsieve.session.report import Outcome, record
from ctxsieve.session.state import Conversation, newest_calls
from ctxsieve.text.size import tokens_by_length
from ctxsieve.transcript import Kind, Message, Role, Transcript
from ctxsieve_protocol.context import BundleParams, BundleResult

_LEAST_CACHED = 1024  # tokens; providers cache nothing shorter


def bundle(service: Service, params: BundleParams) -> BundleResult:
    one_off = params.purpose != "main"
    with service.conversations.open_unchecked(params.session, scratch=one_off) as conversation:
        transcript = _parse(conversation, params)
        outcome = prepare(service, conversation, transcript, params)
        request = _render(conversation, params, outcome)
        report = record(service, conversation, params, outcome)
    alerts.announce(service, conversation.summary, report.alerts)
    return BundleResult.model_construct(request=request, report=report)


def preview(service: Service, params: BundleParams) -> dict[str, Any]:
    """The request as `bundle` would give it, with nothing stored."""
    with service.conversations.open_unchecked(params.session, scratch=True) as conversation:
        outcome = prepare(service, conversation, _parse(conversation, params), params)
        return providers.render_request(params.format, outcome.outgoing)


def prepare(
    service: Service, conversation: Conversation, transcript: Transcript, params: BundleParams
) -> Outcome:
    """Bring the conversation up to `transcript`, in memory, and settle what goes out."""
    redactor = service.guard.redactor(newest_calls(transcript.messages))
    settings, summary = service.workspace.settings(), conversation.summary
    mode = params.history or settings.history.mode
    bound = _bound(transcript.messages)
    rewrite = mode == "rewrite" or (mode == "auto" and bound is None)
    conversation.keeper.can_recall = params.recall

    preamble = conversation.preamble = redact_preamble(
        transcript.preamble, conversation.preamble, redactor, service, conversation.keys
    )
    fixed = (bound or 0) if mode == "auto" else 0
    shared, sent = conversation.sync(transcript.messages, redactor, params.goal, fixed)
    if preamble.redacted_again or summary.broken is not None:
        conversation.break_at(0 if preamble.redacted_again else summary.broken or 0)

    model = transcript.model or settings.model
    terms = service.pricing.cache_terms(model, _hour_cache(params))
    warm = summary.preamble == preamble.record.name and _alive(summary.requested, terms)
    cached = min(shared, sent if summary.broken is None else summary.broken) if warm else 0
    budget = params.budget or getattr(settings.budgets, params.purpose)
    policy = Policy(
        rewrite=rewrite or params.purpose != "main",
        sent=max(sent, fixed) if summary.broken is None else summary.broken,
        cached=cached,
        goal=params.goal,
        terms=terms,
        credit=summary.credit,
        threshold=settings.history.threshold,
        budget=budget and max(budget - preamble.size, 1),
        pinned=notes.pinned(service, params.session),
    )
    outcome = Outcome(
        transcript, redactor, preamble, policy, model, budget, shared * warm, sent, warm
    )
    before = conversation.history.forms()
    _shape(service, conversation, params, outcome)
    outcome.changed = conversation.note_rewrites(before)
    summary.credit += credit_earned(conversation.history, terms, outcome.shared, outcome.cached)

    pairs = zip(conversation.entries, transcript.messages, strict=True)
    messages = tuple(message for entry, original in pairs for message in entry.outgoing(original))
    outcome.outgoing = Transcript(messages, preamble.outgoing, transcript.model)
    return outcome


def _shape(
    service: Service, conversation: Conversation, params: BundleParams, outcome: Outcome
) -> None:
    """Fold and fit the history, and add what the goal calls for."""
    history, policy, summary = conversation.history, outcome.policy, conversation.summary
    goal = params.goal or history.goal
    if not summary.head and not policy.sent:
        additions.open_with(history, opening(service, goal))
    if params.purpose == "status":
        reduce_to_note(history, policy, notes.note(service, conversation, params.session))

    files, findings = additions.read_files(params.files, service.workspace.roots, outcome.redactor)
    if files and not additions.can_add(history):
        raise InputError("`files` need a request that ends with a user message or with all results")
    outcome.added_findings = tally(findings)
    new_goal = params.goal and summary.goal != service.store.fingerprint("goal", params.goal)
    wanted = additions.not_in_context(history, files)
    compose(history, policy, reserved=0.5 if wanted else 0.1 if new_goal else 0)
    # Folding may have taken an earlier copy away.
    wanted = additions.not_in_context(history, files)
    additions.add_files(history, wanted, goal, room_in(history, policy))
    if new_goal and params.recall and additions.can_add(history):
        additions.add_fragments(history, goal, room_in(history, policy))


def _parse(conversation: Conversation, params: BundleParams) -> Transcript:
    earlier = conversation.parsed.get(params.format)
    transcript = providers.parse_request(params.format, params.request, earlier)
    conversation.parsed = {params.format: transcript}
    return transcript


def _render(conversation: Conversation, params: BundleParams, outcome: Outcome) -> dict[str, Any]:
    request = providers.render_request(params.format, outcome.outgoing)
    outcome.cacheable = _worth_caching(outcome.outgoing)
    if params.format != "anthropic" or any(anthropic.cache_markers(params.request)):
        return request
    history = conversation.history
    # A write costs more than plain input, so only what will be sent again is marked.
    outcome.cacheable &= params.purpose == "main" and bool(history.steps or request.get("tools"))
    if not outcome.cacheable:
        return request
    fresh = zip(
        history.entries[outcome.cached :], outcome.incoming.messages[outcome.cached :], strict=True
    )
    count = sum(len(entry.outgoing(original)) for entry, original in fresh)
    return anthropic.with_cache_markers(request, max(len(request["messages"]) - count, 0))


def _worth_caching(transcript: Transcript) -> bool:
    parts = (part for m in (transcript.preamble, *transcript.messages) for part in m.parts)
    sizes = accumulate(tokens_by_length(part.text) for part in parts if part.kind is not Kind.MEDIA)
    return any(size >= _LEAST_CACHED for size in sizes)


def _bound(messages: tuple[Message, ...]) -> int | None:
    """How many messages the newest signed reasoning is bound to; None when there is none."""
    signed = [i for i, message in enumerate(messages) for part in message.parts if part.signed]
    if not signed:
        return None
    index = signed[-1]
    while index and messages[index - 1].role is Role.ASSISTANT:
        index -= 1
    return index


def _alive(requested: float, terms: CacheTerms) -> bool:
    return terms.lifetime is None or time.time() - requested < terms.lifetime


def _hour_cache(params: BundleParams) -> bool:
    markers = anthropic.cache_markers(params.request) if params.format == "anthropic" else ()
    return any(isinstance(marker, dict) and marker.get("ttl") == "1h" for marker in markers)
