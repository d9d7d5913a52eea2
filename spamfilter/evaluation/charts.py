"""Line and step charts as inline SVG, styled by the report's style sheet."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from math import ceil, floor, log10
from typing import NamedTuple

from spamfilter.message.printable import printable

_WIDTH, _HEIGHT = 520, 330
# The plot's edges. They leave room for the larger letters that a phone gets.
_LEFT, _RIGHT, _TOP, _BOTTOM = 84, 488, 14, 272
COLOURS = 8  # the style sheet has .c0 to .c7


class Axis(NamedTuple):
    title: str
    ticks: Sequence[float]  # the first and the last are its ends
    scale: Callable[[float], float] = float
    unit: str = ""

    def share(self, value: float) -> float:
        """How far along `value` is. What lies beyond an end is drawn at that end."""
        low, high = self.ticks[0], self.ticks[-1]
        start = self.scale(low)
        return (self.scale(min(max(value, low), high)) - start) / (self.scale(high) - start)


class Series(NamedTuple):
    name: str
    points: Sequence[tuple[float, float]]
    style: str = "line"  # or dotted (a line with its points marked), area, marker or rule


def linear_axis(title: str, values: Iterable[float], unit: str = "") -> Axis:
    """Round ticks that take in zero and all `values`."""
    values = [0.0, *values]
    low, high = min(values), max(values)
    span = high - low or 1.0
    power = 10.0 ** floor(log10(span / 6))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= span / 6)
    first = floor(low / step)
    last = max(ceil(high / step), first + 1)
    return Axis(title, [i * step for i in range(first, last + 1)], unit=unit)


def chart(title: str, caption: str, x: Axis, y: Axis, series: Sequence[Series]) -> str:
    """A <figure>."""

    def across(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * x.share(value), 1)

    def down(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * y.share(value), 1)

    shapes = [
        f'<path class="grid" d="M{across(tick)} {_TOP}V{_BOTTOM}"/>'
        f'<text x="{across(tick)}" y="{_BOTTOM + 24}">{tick:,g}{x.unit}</text>'
        for tick in x.ticks
    ]
    shapes += (
        f'<path class="grid" d="M{_LEFT} {down(tick)}H{_RIGHT}"/>'
        f'<text class="y" x="{_LEFT - 6}" y="{down(tick) + 4}">{tick:,g}{y.unit}</text>'
        for tick in y.ticks
    )
    shapes.append(
        f'<text x="{(_LEFT + _RIGHT) // 2}" y="{_HEIGHT - 8}">{x.title}</text>'
        f'<text transform="rotate(-90)" x="{-(_TOP + _BOTTOM) // 2}" y="18">{y.title}</text>'
    )
    legend = []
    for number, (name, points, style) in enumerate(series):
        colour = "ink" if style in ("marker", "rule") else f"c{number % COLOURS}"
        # Points that fall on one pixel are drawn once, so the file does not grow with the mail.
        places = dict.fromkeys((across(px), down(py)) for px, py in points)
        line = " ".join(f"{px},{py}" for px, py in places)
        shapes.append(f'<polyline class="{style} {colour}" points="{line}"/>')
        if style in ("dotted", "marker"):
            radius = 3 if style == "dotted" else 5
            shapes += (
                f'<circle class="{colour}" cx="{px}" cy="{py}" r="{radius}"/>' for px, py in places
            )
        legend.append(f'<li><i class="{colour}"></i>{escape(printable(name))}</li>')
    return (
        f'<figure><h2>{title}</h2><ul class="legend">{"".join(legend)}</ul>'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join(shapes)}</svg><figcaption>{caption}</figcaption></figure>"
    )
