"""Finds credentials in text: by their shape, or by the name or syntax that carries them."""

from ctxsieve.privacy.secrets.base import Secret
from ctxsieve.privacy.secrets.detector import Detector, looks_secret

__all__ = ["Detector", "Secret", "looks_secret"]
