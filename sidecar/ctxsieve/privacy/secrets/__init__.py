"""Finds credentials in text: by their shape, or by the name or syntax that carries them."""

from ctxsieve.privacy.secrets.detector import Detector, looks_secret
from ctxsieve.privacy.secrets.rule import Secret

__all__ = ["Detector", "Secret", "looks_secret"]
