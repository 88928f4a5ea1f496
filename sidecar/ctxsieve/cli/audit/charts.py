"""A session's two charts, as inline SVG that takes its colours from the style sheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from math import ceil, floor, log10

from ctxsieve.audit.analysis import Point
from ctxsieve.audit.pieces import Category
from ctxsieve.cli.audit import phrases as say
from ctxsieve.cli.audit.markup import Content, Markup, tag
from ctxsieve.cost.prices import dollars
from ctxsieve.text.figures import brief

_WIDTH, _HEIGHT, _LEFT, _TOP, _RIGHT, _BOTTOM = 520, 230, 52, 10, 510, 206
_MOST_POINTS = 250


class _Plot:
    """Steps along the bottom, from 1, and an amount up the side."""

    def __init__(self, steps: int, highest: float, label: Callable[[float], str]) -> None:
        self.steps, self._label = steps, label
        self._tick = _round_step((highest or 1) / 4)
        self._ticks = ceil((highest or 1) / self._tick)
        self.shown = sorted({*range(0, steps, ceil(steps / _MOST_POINTS)), steps - 1})

    def x(self, edge: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * edge / self.steps, 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / (self._tick * self._ticks), 1)

    def spans(self) -> Iterator[tuple[int, float, float]]:
        """Each shown step, with its left and right edge."""
        for step, following in zip(self.shown, [*self.shown[1:], self.steps], strict=True):
            yield step, self.x(step), self.x(following)

    def draw(self, title: str, shapes: Content, tip: Callable[[int], str]) -> Markup:
        grid: list[Markup] = []
        for value in (tick * self._tick for tick in range(self._ticks + 1)):
            y = self.y(value)
            grid.append(tag("line.grid", x1=_LEFT, x2=_RIGHT, y1=y, y2=y))
            grid.append(tag("text", self._label(value), x=_LEFT - 6, y=y + 4, text_anchor="end"))
        every = int(_round_step(max(self.steps / 8, 1)))
        for step in sorted({1, *range(every, self.steps + 1, every)}):
            at = {"x": self.x(step - 0.5), "y": _BOTTOM + 17}
            grid.append(tag("text", str(step), text_anchor="middle", **at))
        tips = (
            tag(
                "rect.tip",
                tag("title", f"Step {step + 1}\n{tip(step)}"),
                x=left,
                y=_TOP,
                width=round(right - left, 1),
                height=_BOTTOM - _TOP,
            )
            for step, left, right in self.spans()
        )
        box = f"0 0 {_WIDTH} {_HEIGHT}"
        return tag("svg", grid, shapes, tips, viewBox=box, role="img", aria_label=title)


def context_chart(points: Sequence[Point]) -> Markup:
    title = "Context at each step, in tokens"
    highest = max(sum(point.context.values()) for point in points)
    plot = _Plot(len(points), highest, lambda tick: brief(tick).replace(".0", ""))
    present = [each for each in Category if any(point.context.get(each) for point in points)]
    areas = []
    for number, category in enumerate(present, 1):
        outline = [(plot.x(0), plot.y(0))]
        for step, left, right in plot.spans():
            y = plot.y(sum(points[step].context.get(each, 0) for each in present[:number]))
            outline += (left, y), (right, y)
        outline.append((plot.x(plot.steps), plot.y(0)))
        areas.append(tag(f"polygon.{category}", points=_path(outline)))

    def tip(step: int) -> str:
        sizes = ((each, points[step].context.get(each, 0)) for each in reversed(present))
        return "\n".join(f"{say.NAMES[each]}: ~{size:,}" for each, size in sizes if size)

    key = legend((each, say.NAMES[each]) for each in present)
    return tag("figure", tag("figcaption", title), plot.draw(title, areas[::-1], tip), key)


def cost_chart(points: Sequence[Point], priced: bool) -> Markup:
    recorded = list(accumulate(point.replayed.step.cost for point in points))
    sieved = list(accumulate(point.replayed.cost for point in points))
    if not priced:
        recorded, sieved = ([100 * n / (recorded[-1] or 1) for n in s] for s in (recorded, sieved))
    title = "Cumulative cost" if priced else "Cumulative cost, relative (unpriced model)"
    plot = _Plot(
        len(points), max(recorded[-1], sieved[-1]), ("${:g}" if priced else "{:g}%").format
    )

    def line(name: str, sums: list[float]) -> Markup:
        corners = [(plot.x(step + 1), plot.y(sums[step])) for step in plot.shown]
        return tag(f"polyline.{name}", points=_path([(plot.x(0), plot.y(0)), *corners]))

    def labels(step: int) -> tuple[str, str]:
        before, after = (
            dollars(sums[step], True) if priced else f"~{sums[step]:.0f}%"
            for sums in (recorded, sieved)
        )
        return f"As recorded: {before}", f"With ctxsieve: {after}"

    lines = line("recorded", recorded), line("sieved", sieved)
    chart = plot.draw(title, lines, lambda step: "\n".join(labels(step)))
    key = legend(zip(("recorded", "sieved"), labels(-1), strict=True))
    return tag("figure", tag("figcaption", title), chart, key)


def legend(entries: Iterable[tuple[str, str]]) -> Markup:
    return tag("p.legend", (tag("span", tag(f"i.{name}"), label) for name, label in entries))


def _path(corners: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in corners)


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
