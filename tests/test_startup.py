"""What the commands that are started most often must not load, since each takes long to."""

import re
import sys

import pytest

from tests import fakes
from tests.benchmarks.bench_startup import first_bundle, mcp_tools, run_true, starter

HEAVY = {"lsprotocol", "mcp", "aiohttp", "rich", "numpy", "opentelemetry", "ctxsieve.cover.plan"}
ENGINE = {"ctxsieve.pipeline", "ctxsieve.compaction.shorteners", "genai_prices", "tiktoken"}


@pytest.mark.parametrize(
    ("job", "needed", "needless"),
    [
        (run_true, "ctxsieve.privacy.guard", HEAVY | ENGINE | {"pydantic", "asyncio"}),
        (first_bundle, "ctxsieve.pipeline", HEAVY | {"ctxsieve.compaction.shorteners"}),
        (mcp_tools, "ctxsieve.mcp.tools", ENGINE),
    ],
)
def test_a_start_loads_nothing_heavy_that_it_can_do_without(tmp_path, job, needed, needless):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / ".env").write_text(f"DB_PASSWORD={fakes.noise(20)}\n")
    with (tmp_path / "log").open("wb") as log:
        job(starter([sys.executable, "-v"], tmp_path, log))
    loaded = set(re.findall(r"^import '([\w.]+)'", (tmp_path / "log").read_text("utf-8"), re.M))
    assert needed in loaded and not loaded & needless
