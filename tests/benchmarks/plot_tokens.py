"""Draws the tokens of each request of one run, as it was and in both history modes.

Usage: python -m tests.benchmarks.plot_tokens RUN.json > docs/tokens.svg
"""

import json
import sys
from pathlib import Path

from tests.benchmarks.bench_growth import fresh
from tests.runs import bundle

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 320, 60, 640, 20, 280
COLOURS = {"unchanged": "#767676", "frozen": "#0969da", "rewrite": "#1a7f37"}


def tokens_by_request(run):
    ends = [n for n, message in enumerate(run) if n and message["role"] == "assistant"]
    series = {}
    with fresh() as server:
        for mode in ("frozen", "rewrite"):
            counts = [bundle(server, run[:end], mode, history=mode)[1]["tokens"] for end in ends]
            series["unchanged"] = [count["before"] for count in counts]
            series[mode] = [count["after"] for count in counts]
    return series


def draw(series):
    steps, most = len(series["unchanged"]), max(series["unchanged"])

    def x(step):
        return round(LEFT + (RIGHT - LEFT) * step / steps, 1)

    def y(tokens):
        return round(BOTTOM - (BOTTOM - TOP) * tokens / most, 1)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    yield 'font-family="sans-serif" font-size="13">'
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    for tokens in range(0, most, 25_000):
        yield f'<path d="M{LEFT} {y(tokens)}H{RIGHT}" stroke="#ddd"/>'
        yield f'<text x="{LEFT - 8}" y="{y(tokens) + 4}" text-anchor="end">{tokens // 1000}k</text>'
    for step in range(0, steps, 50):
        yield f'<text x="{x(step)}" y="{BOTTOM + 18}" text-anchor="middle">{step}</text>'
    yield f'<text x="{x(steps / 2)}" y="{HEIGHT - 4}" text-anchor="middle">request</text>'
    for name, counts in series.items():
        points = " ".join(f"{x(step)},{y(tokens)}" for step, tokens in enumerate(counts, 1))
        yield f'<polyline points="{points}" fill="none" stroke="{COLOURS[name]}" stroke-width="2"/>'
        yield f'<text x="{RIGHT + 8}" y="{y(counts[-1]) + 4}" fill="{COLOURS[name]}">{name}</text>'
    yield "</svg>"


if __name__ == "__main__":
    print(
        "\n".join(draw(tokens_by_request(json.loads(Path(sys.argv[1]).read_bytes())["messages"])))
    )
