"""How many tokens a model bills for each that the o200k vocabulary counts."""

from collections.abc import Callable
from statistics import median

from ctxsieve.cost.counting import has_own_vocabulary
from ctxsieve.cost.names import bare, release_of, split_tier
from ctxsieve.store import Store
from ctxsieve.store.keys import TOKENIZERS

# Measured on recorded sessions: docs/figures.md has the method.
_CLAUDE, _CLAUDE_SINCE_4_7 = 1.18, 1.5

_LEAST_GROWTH = 1500  # tokens; in a smaller step, the provider's framing outweighs the text
_LEAST_SAMPLES, _KEPT_SAMPLES = 5, 31
_PLAUSIBLE = 0.6, 1.6  # times the fixed factor; beyond that, more than the text has changed


def fixed_factor(model: str | None) -> float:
    """The same on every machine, so budgets use it. An unknown Claude is taken for the newest."""
    if "claude" not in (model or "").lower():
        return 1
    release = release_of(split_tier(model or "")[0])
    return _CLAUDE if release and release.version < (4, 7) else _CLAUDE_SINCE_4_7


def in_counted_tokens(budget: int, model: str | None) -> int:
    """A budget in the model's tokens, as the o200k tokens by which text is fitted."""
    return max(int(budget / fixed_factor(model)), 1)


class Tokenizers:
    """Refines the fixed factors, for reports alone, from what providers bill this user."""

    def __init__(self, store: Callable[[], Store]) -> None:
        self._store = store

    def factor(self, model: str | None) -> float:
        if not model or has_own_vocabulary(model):
            return 1
        samples = self._store().get(self._key(model)) or []
        return round(median(samples), 2) if len(samples) >= _LEAST_SAMPLES else fixed_factor(model)

    def learn(self, model: str, counted: float, billed: int, output: int) -> None:
        """From how much one step grew the prompt. `output` is what the model wrote in it."""
        # Its output may hold hidden reasoning, which is billed again as input but not counted.
        if counted < _LEAST_GROWTH or output > counted / 4 or has_own_vocabulary(model):
            return
        low, high = (bound * fixed_factor(model) for bound in _PLAUSIBLE)
        if low <= billed / counted <= high:
            store, key = self._store(), self._key(model)
            store.put(key, [*(store.get(key) or []), round(billed / counted, 3)][-_KEPT_SAMPLES:])

    def _key(self, model: str) -> str:
        return TOKENIZERS + self._store().fingerprint("model", bare(model))[:16]
