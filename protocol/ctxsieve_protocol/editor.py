"""What an editor extension needs beyond standard LSP."""

from ctxsieve_protocol.base import Method, Model, NoParams, Params
from ctxsieve_protocol.privacy import RedactResult


class PreviewParams(Params):
    text: str
    """The document, with its unsaved edits."""
    path: str | None = None
    """Where it is saved, which decides whether it is private."""


class DescribeResult(Model):
    store: str
    """A folder whose files change whenever any sidecar serves a request. It may be made anew."""
    rule_files: str
    """A glob for the workspace files that hold privacy rules or settings."""


class PricedModel(Model):
    name: str
    price: float
    """US dollars for a million uncached input tokens."""


class ModelsResult(Model):
    default: str
    """The model that hints are priced for unless the editor names one."""
    models: list[PricedModel]


PREVIEW = Method(
    "ctxsieve/editor/preview",
    PreviewParams,
    RedactResult,
    "Show a document as an agent that read it would get it.",
)
DESCRIBE = Method(
    "ctxsieve/editor/describe", NoParams, DescribeResult, "Say what an editor should watch."
)
MODELS = Method("ctxsieve/editor/models", NoParams, ModelsResult, "List models with known prices.")
