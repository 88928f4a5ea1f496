"""The thread that adds up the counters and sends them. Only it loads the OpenTelemetry SDK."""

import http.client
import queue
import ssl
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

from ctxsieve import __version__
from ctxsieve.errors import SieveError, log, log_internal
from ctxsieve.telemetry.metrics import TOKEN_BUCKETS, Event, Measurement, Metric, measurements
from ctxsieve.workspace.settings import TelemetrySettings

INTERVAL_SECONDS = 30
SEND_SECONDS = 2  # the most that a silent collector adds to the end of a run
_ADDING_UP_SECONDS = 30
_PATH = "/v1/metrics"


class ExportError(SieveError):
    """The counters did not reach the collector."""


class Exporter:
    def __init__(self, settings: TelemetrySettings) -> None:
        self.settings, self.stopped = settings, False
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._added_up = threading.Event()
        self._failure: str | None = None
        self._thread = threading.Thread(target=self._run, name="telemetry", daemon=True)
        self._thread.start()

    def add(self, event: Event) -> None:
        if self._thread.is_alive():
            self._events.put(event)

    def stop(self) -> None:
        self.stopped = True
        self._events.put(None)

    def wait(self) -> None:
        self._added_up.wait(_ADDING_UP_SECONDS)
        self._thread.join(SEND_SECONDS)
        if failure := "no answer in time" if self._thread.is_alive() else self._failure:
            log(f"the counters were not exported: {failure}")

    def _run(self) -> None:
        try:
            self._export(_Sums(self.settings))
        except ExportError as error:
            self._failure = str(error)
        except Exception as error:
            self._failure = log_internal(error)
        finally:
            self._added_up.set()

    def _export(self, sums: "_Sums") -> None:
        """The sums are cumulative, so the next export makes up for one that failed."""
        due = time.monotonic() + INTERVAL_SECONDS
        while True:
            with suppress(queue.Empty):
                if (event := self._events.get(timeout=max(due - time.monotonic(), 0))) is None:
                    break
                for measurement in measurements(event):
                    sums.add(measurement)
            if time.monotonic() >= due:
                with suppress(ExportError):
                    send(self.settings, sums.encoded())
                due = time.monotonic() + INTERVAL_SECONDS
        last = sums.encoded()
        self._added_up.set()
        send(self.settings, last)


class _Sums:
    def __init__(self, settings: TelemetrySettings) -> None:
        try:
            from opentelemetry.exporter.otlp.proto.common.metrics_encoder import encode_metrics
            from opentelemetry.sdk.metrics import AlwaysOffExemplarFilter, MeterProvider
            from opentelemetry.sdk.metrics.export import InMemoryMetricReader
            from opentelemetry.sdk.resources import Resource
        except ImportError:
            raise ExportError("install ctxsieve with its `otlp` extra") from None

        process = {"service.version": __version__, "service.instance.id": str(uuid.uuid4())}
        # `Resource.create` would add whatever the environment names.
        resource = Resource({"service.name": "ctxsieve", **settings.labels, **process})
        self._reader, self._encode = InMemoryMetricReader(), encode_metrics
        provider = MeterProvider(
            [self._reader], resource, AlwaysOffExemplarFilter(), shutdown_on_exit=False
        )
        provider._disabled = False  # OTEL_SDK_DISABLED is for the user's own programs
        self._meter, self._labels = provider.get_meter("ctxsieve", __version__), settings.labels
        self._instruments: dict[Metric, Callable[[float, dict[str, str]], None]] = {}

    def add(self, measurement: Measurement) -> None:
        metric, value, attributes = measurement
        if metric not in self._instruments:
            self._instruments[metric] = self._instrument(metric)
        # On each point too, since Prometheus keeps a resource's attributes apart from its series.
        self._instruments[metric](value, self._labels | attributes)

    def encoded(self) -> bytes:
        data = self._reader.get_metrics_data()
        return bytes(self._encode(data).SerializeToString()) if data else b""

    def _instrument(self, metric: Metric) -> Callable[[float, dict[str, str]], None]:
        about = metric.name, metric.unit, metric.description
        if metric.kind == "histogram":
            return self._meter.create_histogram(
                *about, explicit_bucket_boundaries_advisory=TOKEN_BUCKETS
            ).record
        if metric.kind == "up-down":
            return self._meter.create_up_down_counter(*about).add
        return self._meter.create_counter(*about).add


def check(settings: TelemetrySettings) -> None:
    """Raises unless the SDK is installed and the collector takes an empty export."""
    send(settings, _Sums(settings).encoded())


def send(settings: TelemetrySettings, body: bytes) -> None:
    """The SDK's own exporter would take headers and a proxy from variables that a project sets."""
    import truststore

    url = urlsplit(settings.endpoint or "")
    path = url.path.rstrip("/").removesuffix(_PATH) + _PATH
    headers = settings.headers | {"Content-Type": "application/x-protobuf"}
    try:
        connection = http.client.HTTPConnection(url.netloc, timeout=SEND_SECONDS)
        if url.scheme == "https":
            trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            connection = http.client.HTTPSConnection(
                url.netloc, timeout=SEND_SECONDS, context=trust
            )
        with closing(connection):
            connection.request("POST", path, body, headers)
            status = connection.getresponse().status
    except (OSError, OverflowError, UnicodeError, http.client.HTTPException) as error:
        raise ExportError(f"no answer from {url.netloc} ({type(error).__name__})") from None
    if status // 100 != 2:
        raise ExportError(f"{url.netloc} answered {status}")
