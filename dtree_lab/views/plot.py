"""Plots in two layers: matplotlib draws the axes once, and each frame lays its marks on top."""

import copy
import io
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dtree_lab.measures import Array
from dtree_lab.views import theme
from dtree_lab.views.theme import FAINT, INK, PAPER

LEFT, RIGHT, TOP, BOTTOM = 52, 14, 12, 40
_INK_STAND_IN = "#010203"  # matplotlib has no "currentColor"
# The shapes of theme.SHAPES as outlines around a point, for a radius of 1.
_OUTLINES = [
    [],  # a circle
    [(0, -1.2), (1.15, 0.9), (-1.15, 0.9)],
    [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    [(0, -1.25), (1.1, 0), (0, 1.25), (-1.1, 0)],
    [(0, 1.2), (1.15, -0.9), (-1.15, -0.9)],
    [(r * np.sin(n * np.pi / 5), -r * np.cos(n * np.pi / 5)) for n, r in enumerate([1.4, 0.6] * 5)],
    [(x * turn, y * turn) for turn in (1, -1) for x, y in
     [(-0.4, -1.1), (0.4, -1.1), (0.4, -0.4), (1.1, -0.4), (1.1, 0.4), (0.4, 0.4)]],
]  # fmt: skip


@dataclass(frozen=True)
class Axes:
    """Keep these steady from frame to frame: each new one costs a matplotlib drawing."""

    x: tuple[float, float]
    y: tuple[float, float]
    width: int = 400
    height: int = 260
    x_ticks: tuple[float, ...] | None = None
    y_ticks: tuple[float, ...] | None = None
    percent: bool = False  # of the y axis


@lru_cache(maxsize=64)
def _backdrop(axes: Axes) -> str:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    style: Any = {**matplotlib.rcParamsDefault, "svg.fonttype": "none"}
    del style["backend"]
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(axes.width / 72, axes.height / 72), frameon=False)
        width, height = axes.width - LEFT - RIGHT, axes.height - TOP - BOTTOM
        box = (LEFT / axes.width, BOTTOM / axes.height, width / axes.width, height / axes.height)
        plot = figure.add_axes(box, facecolor="none")
        for axis, ticks, room in (
            (plot.xaxis, axes.x_ticks, width / 60),
            (plot.yaxis, axes.y_ticks, height / 36),
        ):
            axis.set_major_formatter("{x:.0%}" if axes.percent and axis is plot.yaxis else "{x:g}")
            axis.set_major_locator(MaxNLocator(max(int(room), 2), steps=[1, 2, 5, 10]))
            if ticks is not None:
                axis.set_ticks(ticks)
        plot.set(xlim=axes.x, ylim=axes.y)
        plot.spines[["top", "right"]].set_visible(False)
        plot.spines[:].set_color(FAINT)
        plot.tick_params(length=0, pad=5, labelsize=13, labelcolor=_INK_STAND_IN)
        plot.grid(axis="y", color=FAINT, alpha=0.25, clip_on=False)
        figure.savefig(out := io.StringIO(), format="svg")
    # Only the drawing: matplotlib's <style> would restyle the page, and its ids would repeat.
    drawing = out.getvalue().partition('<g id="figure_1">')[2].rpartition("</g>")[0]
    drawing = re.sub(r'</?g\b[^>]*>| clip-path="[^"]*"|font-family:[^;"]*;?', "", drawing)
    return re.sub(r"\s+", " ", drawing).replace(_INK_STAND_IN, INK)


class Plot:
    def __init__(self, axes: Axes, x_label: Any = "", y_label: Any = "") -> None:
        self.axes = axes
        middle_x, middle_y = (LEFT + axes.width - RIGHT) / 2, (TOP + axes.height - BOTTOM) / 2
        self.marks = [
            _backdrop(axes),
            theme.text(
                middle_x, axes.height - (20 if axes.x_ticks == () else 5), theme.clip(x_label, 26)
            ),
            theme.text(
                -middle_y,
                12,
                theme.clip(y_label, axes.height / 15),
                extra='transform="rotate(-90)"',
            ),
        ]

    def copy(self) -> "Plot":
        twin = copy.copy(self)
        twin.marks = [*self.marks]
        return twin

    def at(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Data as pixels."""
        (x0, x1), (y0, y1), axes = self.axes.x, self.axes.y, self.axes
        across = (x - x0) / (x1 - x0) * (axes.width - LEFT - RIGHT)
        up = (y - y0) / (y1 - y0) * (axes.height - TOP - BOTTOM)
        return LEFT + across, axes.height - BOTTOM - up

    def line(
        self, x: Any, y: Any, colour: str = INK, width: float = 2.5, dashed: bool = False
    ) -> None:
        across, up = self.at(np.asarray(x, float), np.asarray(y, float))
        points = " ".join(map("{:.1f},{:.1f}".format, across.tolist(), up.tolist()))
        dashes = ' stroke-dasharray="6 4"' * dashed
        self.marks.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" '
            f'stroke-width="{width}"{dashes}/>'
        )

    def level(self, y: float, words: str, colour: str = INK) -> None:
        """A dashed line across the plot, named at its right end."""
        self.line(self.axes.x, (y, y), colour, 1.5, dashed=True)
        self.label(self.axes.x[1], y, words, "end", colour=colour)

    def dot(self, x: float, y: float, colour: str, radius: int = 6) -> None:
        across, up = self.at(x, y)
        self.marks.append(f'<circle cx="{across:.1f}" cy="{up:.1f}" r="{radius}" fill="{colour}"/>')

    def rows(self, x: Array, y: Array, labels: Array, radius: Array | float = 5) -> None:
        """A mark a row, in its class's shape and colour."""
        across, up = self.at(x, y)
        self.marks.append(class_marks(across, up, labels, radius))

    def box(
        self, x: tuple[float, float], y: tuple[float, float], fill: str, opacity: float = 1
    ) -> None:
        (left, bottom), (right, top) = self.at(x[0], y[0]), self.at(x[1], y[1])
        self.marks.append(
            theme.rect(left, top, right - left, bottom - top, fill, f'opacity="{opacity}"')
        )

    def label(
        self,
        x: float,
        y: float,
        words: Any,
        anchor: str = "middle",
        lift: float = 6,
        colour: str = INK,
    ) -> None:
        across, up = self.at(x, y)
        halo = f'fill="{colour}" style="stroke:{PAPER};stroke-width:3;paint-order:stroke"'
        self.marks.append(theme.text(across, max(up - lift, 12), words, 14, anchor, halo))

    def svg(self, description: str) -> str:
        return theme.svg(self.axes.width, self.axes.height, "".join(self.marks), description)


def class_marks(x: Array, y: Array, labels: Array, radius: Array | float) -> str:
    """One path a class, since a browser paints that far sooner than an element a row."""
    radii, paths = np.round(np.broadcast_to(radius, len(x)) * 2) / 2, []
    for label in np.unique(labels).tolist():
        own = labels == label
        spots = zip(x[own].tolist(), y[own].tolist(), radii[own].tolist(), strict=True)
        outline = "".join(f"M{a:.0f} {b:.0f}{_outline(label, r)}" for a, b, r in spots)
        paths.append(f'<path d="{outline}" fill="{theme.colour(label)}" fill-opacity=".85"/>')
    return "".join(paths)


def padded(values: Array) -> tuple[float, float]:
    """Limits that hold the known values, with a little room."""
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    room = 0.06 * (high - low) or 0.5 * abs(high) or 0.5
    return low - room, high + room


@lru_cache(maxsize=512)
def _outline(label: int, radius: float) -> str:
    if not _OUTLINES[label % len(_OUTLINES)]:
        return f"m{-radius:g} 0a1 1 0 0 0 {2 * radius:g} 0a1 1 0 0 0 {-2 * radius:g} 0"
    corners = np.array(_OUTLINES[label % len(_OUTLINES)]) * radius
    first, *moves = np.diff(corners.round(1), axis=0, prepend=0).tolist()
    return "m{:.3g} {:.3g}".format(*first) + "".join(f"l{x:.3g} {y:.3g}" for x, y in moves) + "z"
