"""Plots in two layers: matplotlib draws the axes once, and each frame lays its marks on top."""

import copy
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from markupsafe import Markup

from dtree_lab.measures import Array
from dtree_lab.views import theme
from dtree_lab.views.markup import INK, PAPER, Picture, join, row_id, tag
from dtree_lab.views.theme import ACCENT, FAINT

Span = tuple[float, float]  # from low to high, along an axis

LEFT, RIGHT, TOP, BOTTOM = 52, 14, 12, 40
_INK_STAND_IN = "#010203"  # matplotlib has no "currentColor"
_UPRIGHT = "rotate(-90)"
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

    x: Span
    y: Span
    width: int = 400
    height: int = 260
    x_ticks: tuple[float, ...] | None = None
    y_ticks: tuple[float, ...] | None = None
    percent: bool = False  # of the y axis


@lru_cache(maxsize=64)
def _backdrop(axes: Axes) -> Markup:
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
        sides = (plot.xaxis, axes.x_ticks, width / 60), (plot.yaxis, axes.y_ticks, height / 36)
        for axis, ticks, room in sides:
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
    return Markup(re.sub(r"\s+", " ", drawing).replace(_INK_STAND_IN, INK))


class Plot:
    """Marks in the data's own units. Further keywords become a mark's SVG attributes."""

    def __init__(self, axes: Axes, x_label: Any = "", y_label: Any = "") -> None:
        self.axes = axes
        middle_x, middle_y = (LEFT + axes.width - RIGHT) / 2, (TOP + axes.height - BOTTOM) / 2
        foot = axes.height - (20 if axes.x_ticks == () else 5)
        across = theme.text(middle_x, foot, theme.clip(x_label, axes.width / 16))
        up = theme.text(-middle_y, 12, theme.clip(y_label, axes.height / 15), transform=_UPRIGHT)
        self.marks = [_backdrop(axes), across, up]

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
        self,
        x: Any,
        y: Any,
        colour: str = INK,
        width: float = 2.5,
        dashed: bool = False,
        **more: Any,
    ) -> None:
        across, up = self.at(np.asarray(x, float), np.asarray(y, float))
        points = " ".join(map("{:.1f},{:.1f}".format, across.tolist(), up.tolist()))
        more |= {"stroke_width": width, "stroke_dasharray": "6 4" if dashed else None}
        self.marks.append(tag("polyline", points=points, fill="none", stroke=colour, **more))

    def level(self, y: float, words: str, colour: str = INK) -> None:
        """A dashed line across the plot, named at its right end."""
        self.line(self.axes.x, (y, y), colour, 1.5, dashed=True)
        self.label(self.axes.x[1], y, words, "end", colour=colour)

    def dot(self, x: float, y: float, colour: str, radius: int = 6, **more: Any) -> None:
        place = theme.translate(*self.at(x, y))
        self.marks.append(tag("circle", r=radius, transform=place, fill=colour, **more))

    def rows(
        self,
        x: Array,
        y: Array,
        labels: Array,
        classes: Sequence[Any],
        radius: Array | float = 5,
        names: Sequence[Any] | Array | None = None,
        drag: str | None = None,
        along: str = "xy",
    ) -> None:
        """One mark per row, in its class's shape and colour. Named rows can be lit and dragged."""
        across, up = self.at(x, y)
        if names is None:
            self.marks.append(class_marks(across, up, labels, classes, radius))
            return
        for n, (name, size) in enumerate(zip(names, np.broadcast_to(radius, len(x)), strict=True)):
            grip = _grip(drag, along, x[n], y[n]) if drag else {}
            self.marks.append(row_mark(across[n], up[n], name, labels[n], classes, size, **grip))

    def handle(self, name: str, x: float, title: str) -> None:
        """An upright line across the plot, which can be dragged sideways."""
        at, height = (x, self.axes.y[0]), self.axes.height - TOP - BOTTOM
        way = f"M0 0v{-height}"
        parts = [
            tag("title", title),
            tag("path", d=way, stroke=ACCENT, stroke_width=2.5),
            tag("path", d=way, stroke="transparent", stroke_width=24),
            tag("circle", r=7, fill=ACCENT, cy=-height),
        ]
        place = theme.translate(*self.at(*at))
        self.marks.append(tag("g", parts, transform=place, **_grip(name, "x", *at)))

    def box(self, x: Span, y: Span, fill: str, opacity: float = 1, **more: Any) -> None:
        (left, bottom), (right, top) = self.at(x[0], y[0]), self.at(x[1], y[1])
        width, height = right - left, bottom - top
        self.marks.append(theme.rect(left, top, width, height, fill, opacity=opacity, **more))

    def label(
        self,
        x: float,
        y: float,
        words: Any,
        anchor: str = "middle",
        lift: float = 6,
        colour: str = INK,
        **more: Any,
    ) -> None:
        across, up = self.at(x, y)
        halo = f"stroke:{PAPER};stroke-width:3;paint-order:stroke;pointer-events:none"
        more |= {"fill": colour, "style": halo}
        self.marks.append(theme.text(across, max(up - lift, 12), words, 14, anchor, **more))

    def picture(self, description: str) -> Picture:
        axes = self.axes
        edges = (*axes.x, *axes.y, LEFT, axes.width - RIGHT, TOP, axes.height - BOTTOM)
        limits = {"data_axes": " ".join(str(float(edge)) for edge in edges)}
        return Picture(axes.width, axes.height, join(self.marks), description, limits)


def _grip(name: str, along: str, x: float, y: float) -> dict[str, str]:
    return {"data_drag": name, "data_along": along, "data_at": f"{float(x)} {float(y)}"}


def row_mark(
    x: float, y: float, name: Any, label: int, classes: Sequence[Any], radius: float, **more: Any
) -> Markup:
    """One row, which keeps its key from frame to frame. A clear rim makes it easier to hit."""
    rim = 14 if "data_drag" in more else 1
    inside = _row_shape(str(name), theme.look(label, classes), round(2 * radius) / 2, rim)
    ids = {"data_row": row_id(name), "data_key": f"row {name}"}
    return tag("g", inside, transform=theme.translate(x, y), **ids | more)


@lru_cache(maxsize=2048)
def _row_shape(name: str, look: int, radius: float, rim: int) -> Markup:
    paint = {"fill": _colour(look), "stroke": "transparent", "stroke_width": rim}
    return tag("title", f"row {name}") + tag("path", d=f"M0 0{_outline(look, radius)}", **paint)


def class_marks(
    x: Array, y: Array, labels: Array, classes: Sequence[Any], radius: Array | float
) -> Markup:
    """One path per class, since a browser paints that far sooner than one element per row."""
    radii, paths = np.round(np.broadcast_to(radius, len(x)) * 2) / 2, []
    for label in np.unique(labels).tolist():
        own, look = labels == label, theme.look(label, classes)
        spots = zip(x[own].tolist(), y[own].tolist(), radii[own].tolist(), strict=True)
        outline = "".join(f"M{a:.0f} {b:.0f}{_outline(look, r)}" for a, b, r in spots)
        paths.append(tag("path", d=outline, fill=_colour(look), fill_opacity=0.85))
    return join(paths)


def _colour(look: int) -> str:
    return theme.COLOURS[look % len(theme.COLOURS)]


def padded(values: Array) -> Span:
    """Limits that hold the known values, with a little room."""
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    room = 0.06 * (high - low) or 0.5 * abs(high) or 0.5
    return low - room, high + room


@lru_cache(maxsize=512)
def _outline(look: int, radius: float) -> str:
    if not _OUTLINES[look % len(_OUTLINES)]:
        return f"m{-radius:g} 0a1 1 0 0 0 {2 * radius:g} 0a1 1 0 0 0 {-2 * radius:g} 0"
    corners = np.array(_OUTLINES[look % len(_OUTLINES)]) * radius
    first, *moves = np.diff(corners.round(1), axis=0, prepend=0).tolist()
    return "m{:.3g} {:.3g}".format(*first) + "".join(f"l{x:.3g} {y:.3g}" for x, y in moves) + "z"
