"""Runs a recorded transcript through the engine, request by request, storing nothing."""

from collections.abc import Iterator
from dataclasses import replace

from ctxsieve import providers
from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.waste import HOUR
from ctxsieve.pipeline import Pipeline
from ctxsieve.providers.models import Binding, ModelRules
from ctxsieve.session.summary import SessionSummary
from ctxsieve.transcript import Message, Role, Transcript
from ctxsieve_protocol.context import BundleParams, History

_SESSION = "replay"
_HOUR_WRITE = 2  # times the input price


def replay(pipeline: Pipeline, run: Run, history: History) -> Iterator[Transcript]:
    """What would be sent before each turn of the model, at its recorded time and to its model."""
    params = BundleParams(
        session=_SESSION, format=providers.DEFAULT.format, request={}, history=history
    )
    keys = pipeline.sessions.keys.session(_SESSION)
    state = pipeline.sessions.load(keys, SessionSummary(name=_SESSION), scratch=True)
    billed = {request.reply: request for request in run.requests}
    model = next((request.model for request in run.requests if request.model), run.model)
    messages = _as_sent(run, _rules(run, model, hour=False).binding)
    now, hour = 0.0, False  # without times, the cache stays warm
    for index in range(1, len(messages)):
        role = messages[index].role
        if role is not Role.ASSISTANT or messages[index - 1].role is role:
            continue
        if request := billed.get(index):
            now, model = request.time or now, request.model or model
            if request.usage.cache_write_tokens:
                hour = bool(request.usage.cache_write_hour_tokens)
        sent = Transcript(messages[:index], run.preamble, model)
        plan = pipeline.plan(state, sent, params, now=now, rules=_rules(run, model, hour=hour))
        state.note_sent(now, plan.model, None, plan.credit)
        yield plan.outgoing


def _rules(run: Run, model: str | None, *, hour: bool) -> ModelRules:
    """A log does not keep the request's options, but its usage shows which cache it used."""
    rules = providers.model_rules(providers.DEFAULT.format, model, {}, run.transcript)
    longer = replace(rules.cache, write=_HOUR_WRITE, lifetime=HOUR, long_lived=True)
    return rules._replace(cache=longer) if hour else rules


def _as_sent(run: Run, binding: Binding) -> tuple[Message, ...]:
    """Claude gets results in the user's name, so a reminder beside them begins no new turn."""
    if binding not in (Binding.TOOL_ROUND, Binding.PREFIX):
        return tuple(run.messages)
    return tuple(replace(m, role=Role.USER) if m.role is Role.TOOL else m for m in run.messages)
