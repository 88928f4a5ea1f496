"""Redacts a body that has no messages, but may have images, as a request to edit one does."""

from typing import Any

from ctxsieve.errors import InputError
from ctxsieve.privacy.redact import Redactor
from ctxsieve.providers.wire import Json
from ctxsieve.transcript import Kind, Part


def redacted_around_images(body: Json, redactor: Redactor) -> Json:
    """An image is judged whole. Taken for text, a stretch of it could pass for a secret."""

    def without_images(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_images(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(without_images, value))
        if not _is_image(value):
            return value
        if redactor.part(Part(Kind.MEDIA, value)).findings:
            raise InputError("an image in this request is private, or holds a secret")
        return ""

    redacted: Json = _with_images(redactor.json(without_images(body))[0], body)
    return redacted


def _with_images(redacted: Any, original: Any) -> Any:
    if isinstance(original, dict):
        pairs = redacted.items()
        return {key: _with_images(inner, original.get(key)) for key, inner in pairs}
    if isinstance(original, list):
        return list(map(_with_images, redacted, original))
    return original if _is_image(original) else redacted


def _is_image(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("data:image/") and ";base64," in value[:50]
