"""What a provider says of one model: what its reasoning is bound to, and how it caches."""

from enum import Enum, auto
from typing import NamedTuple

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.transcript import Role

Neighbours = frozenset[tuple[Role, Role]]  # the role of a message, and that of the next


class Binding(Enum):
    NONE = auto()  # the request holds no reasoning that the provider checks
    TOOL_ROUND = auto()  # anything may change, but the open tool round keeps its reasoning
    TURN = auto()  # all since the user last spoke must go back untouched
    PREFIX = auto()  # a change voids all reasoning behind it, which an open turn cannot lose


class ModelRules(NamedTuple):
    binding: Binding  # of its reasoning, when a request holds any
    cache: CacheTerms
