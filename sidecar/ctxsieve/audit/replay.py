"""Runs a recorded transcript through the engine, request by request, storing nothing."""

import secrets
from collections.abc import Iterator

from ctxsieve.pipeline import prepare
from ctxsieve.service import Service
from ctxsieve.session.state import Conversation
from ctxsieve.session.summary import SessionSummary
from ctxsieve.transcript import Role, Transcript
from ctxsieve_protocol.context import BundleParams, History


def replay(service: Service, transcript: Transcript, history: History) -> Iterator[Transcript]:
    """What would be sent before each turn of the model, with the cache taken to be warm."""
    name, messages = secrets.token_hex(), transcript.messages
    params = BundleParams(session=name, format="openai-chat", request={}, history=history)
    conversation = Conversation(service, service.keys.session(name), SessionSummary(name=name))
    summary = conversation.summary
    for index, message in enumerate(messages):
        if (
            index
            and message.role is Role.ASSISTANT
            and messages[index - 1].role is not message.role
        ):
            request = Transcript(messages[:index], transcript.preamble, transcript.model)
            outcome = prepare(service, conversation, request, params)
            summary.head = conversation.entries[-1].name
            summary.requested, summary.preamble = float("inf"), outcome.preamble.record.name
            yield outcome.outgoing
