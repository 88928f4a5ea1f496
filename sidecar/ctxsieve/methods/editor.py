"""`editor/…`: what an editor extension needs beyond standard LSP."""

import re

from ctxsieve.editor.document import RULE_FILES, default_model
from ctxsieve.service import Service
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.editor import DescribeResult, ModelsResult, PreviewParams, PricedModel
from ctxsieve_protocol.privacy import RedactResult

_PROVIDERS = ("anthropic", "openai", "google", "deepseek")
_CHAT_MODEL = re.compile(
    r"(?:claude|gpt-[4-9]|o\d|codex|gemini|deepseek)"
    r"(?!.*(?:/|audio|embedding|image|live|realtime|robotics|search|transcribe|tts))"
)


def preview(service: Service, params: PreviewParams) -> RedactResult:
    redacted = service.guard.redactor().file(params.path or "", params.text)
    return RedactResult(text=redacted.text, findings=service.guard.findings(redacted.findings))


def describe(service: Service, params: NoParams) -> DescribeResult:
    return DescribeResult(store=str(service.store.database), rule_files=RULE_FILES)


def models(service: Service, params: NoParams) -> ModelsResult:
    from genai_prices.data_snapshot import get_snapshot

    providers = [provider for provider in get_snapshot().providers if provider.id in _PROVIDERS]
    listed = {m.id for provider in providers for m in provider.models if _CHAT_MODEL.match(m.id)}
    names = dict.fromkeys([*service.workspace.settings().prices, *sorted(listed)])
    prices = {name: service.pricing.price(name) for name in names}
    return ModelsResult(
        default=default_model(service.workspace),
        models=[PricedModel(name=n, price=price.input) for n, price in prices.items() if price],
    )
