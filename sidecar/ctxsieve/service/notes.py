"""A session's progress note, and the messages that its harness has pinned."""

from ctxsieve.core.progress import Progress
from ctxsieve.service import Service
from ctxsieve.service.conversation import Conversation


def pinned(service: Service, name: str) -> set[int]:
    return set(service.store.get(service.keys.session(name).data + "pinned") or ())


def note(service: Service, conversation: Conversation, name: str) -> str:
    return conversation.derived(Progress).note()
