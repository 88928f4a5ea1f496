"""The handlers of the RPC methods, a module for each area. `service.py` has their table."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctxsieve.methods import agents as agents
    from ctxsieve.methods import context as context
    from ctxsieve.methods import editor as editor
    from ctxsieve.methods import ledger as ledger
    from ctxsieve.methods import output as output
    from ctxsieve.methods import privacy as privacy
    from ctxsieve.methods import reply as reply
    from ctxsieve.methods import session as session
    from ctxsieve.methods import text as text
    from ctxsieve.methods import timeline as timeline
    from ctxsieve.methods import web as web
else:

    def __getattr__(area: str) -> ModuleType:
        """`methods.web` loads that area when one of its methods is first called."""
        if area.startswith("_"):
            raise AttributeError(area)
        return import_module(f"{__name__}.{area}")
