"""Opt-in export of the counters to a team's own collector, over OTLP.

A request only puts its figures in a queue. `export.py` takes them from there in a thread of its
own, and `metrics.py` says what each becomes. Without an endpoint nothing is loaded or started.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ctxsieve.errors import ConfigError

if TYPE_CHECKING:
    from ctxsieve.telemetry.export import Exporter
    from ctxsieve.telemetry.metrics import Event
    from ctxsieve.workspace.settings import Settings

# The collector is the user's and not a workspace's, so all of a process's workspaces share one.
_exporters: list["Exporter"] = []  # the one in use is the last
_lock = threading.Lock()


class Telemetry:
    def __init__(self, settings: Callable[[], "Settings"]) -> None:
        self._settings = settings

    def record(self, event: "Event") -> None:
        with suppress(ConfigError):  # the request itself reports broken settings
            chosen = self._settings().telemetry
            with _lock:
                if _exporters and _exporters[-1].settings != chosen:
                    _exporters[-1].stop()
                if not chosen.endpoint:
                    return
                if not _exporters or _exporters[-1].stopped:
                    from ctxsieve.telemetry.export import Exporter

                    _exporters.append(Exporter(chosen))
                _exporters[-1].add(event)


def flush() -> None:
    """Before the process ends: sends what is left, and says so if that fails."""
    with _lock:
        exporters = _exporters.copy()
        _exporters.clear()
    for exporter in exporters:
        exporter.stop()
        exporter.wait()
