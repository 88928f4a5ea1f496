"""Gemini 3 refuses a call of the open turn that has no thought signature.

Where one has been dropped, the value that Google gives for that purpose takes its place.
"""

from base64 import b64encode

STAND_IN = "skip_thought_signature_validator"
_SPELLINGS = (STAND_IN, b64encode(STAND_IN.encode()).decode())


def is_stand_in(signature: object) -> bool:
    return signature in _SPELLINGS
