"""Runs a recorded transcript through the engine, request by request, storing nothing."""

import secrets
from collections.abc import Iterator

from ctxsieve.pipeline import Pipeline
from ctxsieve.providers import DEFAULT
from ctxsieve.session.summary import SessionSummary
from ctxsieve.transcript import Role, Transcript
from ctxsieve_protocol.context import BundleParams, History


def replay(pipeline: Pipeline, transcript: Transcript, history: History) -> Iterator[Transcript]:
    """What would be sent before each turn of the model, with the cache taken to be warm."""
    name, messages = secrets.token_hex(), transcript.messages
    params = BundleParams(session=name, format=DEFAULT.format, request={}, history=history)
    keys = pipeline.sessions.keys.session(name)
    state = pipeline.sessions.load(keys, SessionSummary(name=name), scratch=True)
    for index in range(1, len(messages)):
        role = messages[index].role
        if role is Role.ASSISTANT and messages[index - 1].role is not role:
            request = Transcript(messages[:index], transcript.preamble, transcript.model)
            plan = pipeline.plan(state, request, params)
            state.note_sent(float("inf"), plan.model, None, plan.credit)
            yield plan.outgoing
