"""`editor/…`: what an editor extension needs beyond standard LSP."""

import re

from ctxsieve.cost.listed import GAPS
from ctxsieve.cost.pricing import Pricing
from ctxsieve.editor.document import RULE_FILES, default_model
from ctxsieve.privacy.guard import Guard
from ctxsieve.store import Store
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.editor import DescribeResult, ModelsResult, PreviewParams, PricedModel
from ctxsieve_protocol.privacy import RedactResult

_PROVIDERS = ("anthropic", "openai", "google", "deepseek")
_CHAT_MODEL = re.compile(
    r"(?:claude|gpt-[4-9]|o\d|codex|gemini|deepseek)"
    r"(?!.*(?:/|audio|embedding|image|live|realtime|robotics|search|transcribe|tts))"
)


def preview(guard: Guard, params: PreviewParams) -> RedactResult:
    redacted = guard.snapshot().file(params.path or "", params.text)
    return RedactResult(text=redacted.text, findings=guard.findings(redacted.findings))


def describe(store: Store, params: NoParams) -> DescribeResult:
    return DescribeResult(store=str(store.database), rule_files=RULE_FILES)


def models(workspace: Workspace, pricing: Pricing, params: NoParams) -> ModelsResult:
    from genai_prices.data_snapshot import get_snapshot

    providers = [provider for provider in get_snapshot().providers if provider.id in _PROVIDERS]
    listed = {m.id for provider in providers for m in provider.models if _CHAT_MODEL.match(m.id)}
    listed |= {name for name in GAPS if ":" not in name}
    names = dict.fromkeys([*workspace.settings().prices, *sorted(listed)])
    prices = {name: pricing.price(name) for name in names}
    return ModelsResult(
        default=default_model(workspace),
        models=[PricedModel(name=n, price=price.input) for n, price in prices.items() if price],
    )
