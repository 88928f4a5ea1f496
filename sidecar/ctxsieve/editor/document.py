"""What an open document would cost an agent, and what would be withheld from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from ctxsieve.cancel import checkpoint
from ctxsieve.cost.costly import Costly, costly
from ctxsieve.cost.counting import Counter
from ctxsieve.cost.prices import Price, Usage
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve.editor.sizes import LARGE, Meter, Sizes
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.placeholders import Finding
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.rules.anchored import anchored
from ctxsieve.privacy.rules.paths import PathPattern, Paths
from ctxsieve.privacy.rules.sources import IGNORE_FILE
from ctxsieve.privacy.rules.unmatched import unmatched_rules
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.settings import WORKSPACE_FILE

RULE_FILES = "**/{.*ignore,.aiexclude,.ctxsieve.toml,.env,.env.*,settings.json,settings.local.json}"
TYPICAL_RUN = 30  # requests
FALLBACK_MODEL = "claude-sonnet-5-5"

_WINDOW, _MARGIN = 200_000, 16_000  # characters


@dataclass(frozen=True)
class DocumentAnalysis:
    sizes: Sizes
    estimated: bool
    model: str
    factor: float  # the model's tokens for each counted one
    price: Price | None
    costly: Costly | None
    rule: PathPattern | None  # what makes the whole file private
    has_own_rule: bool  # whether that rule covers nothing else
    findings: Sequence[Finding]
    unmatched: Sequence[PathPattern]  # rules that this document states, and that match nothing
    epoch: str  # changes with the rules and prices, and then other documents are stale too

    @property
    def cost_estimated(self) -> bool:
        return self.estimated or bool(self.price and self.price.estimated_from)

    def once(self, tokens: int) -> float | None:
        return self._cost(Usage(input_tokens=tokens))

    def over_a_run(self, tokens: int) -> float | None:
        """Written to the cache by the first request, and read from it by the others."""
        reads = tokens * (TYPICAL_RUN - 1)
        return self._cost(Usage(cache_write_tokens=tokens, cache_read_tokens=reads))

    def _cost(self, usage: Usage) -> float | None:
        return self.price.cost(usage) if self.price else None


@dataclass(frozen=True)
class Analyser:
    """Nothing is stored or learnt, since half-typed text passes through here."""

    workspace: Workspace
    guard: Callable[[], Guard]  # opening it may fail, which the document should then show
    counter: Counter
    tokenizers: Tokenizers
    pricing: Pricing

    def analyse(
        self, meter: Meter, path: Path | None, text: str, lines: Sequence[str], model: str | None
    ) -> DocumentAnalysis:
        redactor = self.guard().snapshot()
        rule = redactor.paths.rule(str(path)) if path else None
        model = model or default_model(self.workspace)
        factor = self.tokenizers.factor(model)
        sizes = meter.measure(path or PurePath(), text, lines).times(factor)
        return DocumentAnalysis(
            sizes=sizes,
            estimated=self.counter.estimated(model, len(text)),
            model=model,
            factor=factor,
            price=self.pricing.price(model, sizes.file.tokens),
            costly=costly(path or PurePath(), text),
            rule=rule,
            has_own_rule=bool(rule and _names_only(rule, str(path), redactor.paths)),
            unmatched=_unmatched_in(path, redactor.paths),
            findings=() if rule else list(_findings(redactor, text)),
            epoch=f"{redactor.version} {model} {factor} {self.pricing.price(model)} "
            f"{self.counter.ready}",
        )


def _names_only(rule: PathPattern, path: str, paths: Paths) -> bool:
    base = next(rules.base for rules in paths.sets if rule in rules.rules)
    named = anchored(rule.pattern, base)
    return named is not None and named.names(paths.absolute(path))


def _unmatched_in(path: Path | None, paths: Paths) -> list[PathPattern]:
    if path is None or path.name not in (IGNORE_FILE, WORKSPACE_FILE):
        return []
    return [rule for rule in unmatched_rules(paths) if is_same_file(rule.file, path)]


def is_same_file(name: str | None, path: Path | None) -> bool:
    return bool(name and path and Path(name).resolve() == path.resolve())


def _findings(redactor: Redactor, text: str) -> Iterator[Finding]:
    """A large text goes in overlapping windows: one long match would hold up every thread."""
    step = _WINDOW if len(text) > LARGE else LARGE
    done = 0
    for start in range(0, len(text), step):
        checkpoint()
        top = max(start - _MARGIN, 0)
        for found in redactor.find(text[top : start + step + _MARGIN]):
            if top + found.end > max(start, done) and top + found.start < start + step:
                yield replace(found, start=max(top + found.start, done), end=top + found.end)
                done = top + found.end


def default_model(workspace: Workspace) -> str:
    return workspace.settings().model or FALLBACK_MODEL
