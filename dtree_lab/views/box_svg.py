"""A tree's boxes and branches as SVG, each drawn around the middle of its box's top edge.

They are cached, since most of them are the same in the next frame.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from dtree_lab.data.wording import plural, show_weight
from dtree_lab.measures import MIN_WEIGHT
from dtree_lab.views import theme, words
from dtree_lab.views.markup import NBSP, PAPER, join, tag
from dtree_lab.views.outline import Box
from dtree_lab.views.theme import ACCENT, CHANGED, FAINT, clip, ems, rect, text

HEIGHT, PITCH = 46, 86  # of a box, and from one level to the next
TITLE, BRANCH, DETAIL, BRIEF = 15, 14, 12, 22  # font sizes
SQUEEZE = 1.35  # a brief label may be this much too wide, and is then drawn with narrower letters


@lru_cache(maxsize=4096)
def width_of(box: Box) -> float:
    counts = "".join(f"●{count} " for _, count in _counts(box))
    details = [f"{counts} {box.impurity}", box.folded] if box.classes else _amounts(box)
    title = ems(clip(box.title, box.longest)) * TITLE * 1.08  # bold letters are wider
    label = ems(f"{clip(box.branch, box.longest)} {box.lit or ''}") * BRANCH
    detail = max(map(ems, details)) * DETAIL
    widest = max(title + 12, 1.12 * label if box.lit else label, detail + 10)
    return 8.0 * math.ceil(widest / 8)  # in steps, so that most edits keep the same layout


@lru_cache(maxsize=2048)
def branch(box: Box, parent_x: float, parent_y: float, room: float) -> Markup:
    """From the parent's foot to the label. With any `room`, it has a brief twin and a grip."""
    label, top = box.branch, round(parent_y + HEIGHT)
    bend = round(-0.35 * top)
    curve = f"M{parent_x:.1f} {top}C{parent_x:.1f} {top + bend} 0 {-20 - bend} 0 -20"
    way = {"d": curve, "fill": "none"}
    colour, thickness, weight = (FAINT, 1.3, None) if box.lit is None else (ACCENT, 3, 700)
    full = [clip(label, box.longest), box.lit and tag("tspan", " ", box.lit, fill=ACCENT)]
    parts = [
        tag("title", label),
        tag("path", stroke=colour, stroke_width=thickness, **way),
        text(0, -6, full, BRANCH, class_="dl-full", font_weight=weight),
    ]
    if room:
        is_cut = box.step != box.branch  # whose sign can do without its space
        short = _brief(-4, label.replace(" ", "", 1) if is_cut else label, room - 10)
        parts.append(tag("g", short, class_="dl-brief", display="none"))
        parts.append(tag("path", stroke="transparent", stroke_width=22, **way))
    return join(parts)


@lru_cache(maxsize=2048)
def node(box: Box, width: float, room: float) -> Markup:
    """With any `room`, its title has a short, large twin, to show when the tree is small."""
    tip = [box.branch, box.title, words.class_counts(box.counts, box.classes), box.impurity]
    title = text(0, 18 if box.classes else 15, clip(box.title, box.longest), TITLE, font_weight=600)
    star = text(width / 2 - 2, 5, "✱", TITLE, fill=CHANGED) if box.is_changed else None
    full = tag("g", title, tag("g", _details(box), class_="dl-fine"), star, class_="dl-full")
    parts = [tag("title", " · ".join(filter(None, tip))), *_frame(box, width, 23, 5), full]
    if room:
        frame = _frame(box, max(width, min(ems(box.title) * BRIEF + 12, room)), 33, 7)
        short = _brief(25 if box.classes else 31, box.title, room - 6)
        parts.append(tag("g", frame, short, class_="dl-brief", display="none"))
    return join(parts)


def _brief(y: float, label: str, room: float) -> Markup:
    """Large letters for a small tree. They are narrowed first, and cut short only after that."""
    short = clip(label, SQUEEZE * room / BRIEF)
    length = round(room) if ems(short) * BRIEF > room else None
    return text(0, y, short, BRIEF, textLength=length, lengthAdjust="spacingAndGlyphs")


def _frame(box: Box, width: float, bar_y: float, bar_height: float) -> list[Markup]:
    """The box, tinted if it is a leaf, with its classes' shares as a bar."""
    own, corner = (FAINT, 4) if box.question else (theme.colour(box.label or 0, box.classes), 12)
    picked = ACCENT if box.is_focus else CHANGED if box.is_changed else None
    edge: dict[str, Any] = {"stroke": picked or own, "stroke_width": 3.5 if picked else 1.5}
    dashes, area = "5 3" if box.is_waiting or box.folded else None, (-width / 2, 0, width, HEIGHT)
    parts = [rect(*area, PAPER, rx=corner, stroke_dasharray=dashes, **edge)]
    if not box.question:
        parts.append(rect(*area, own, rx=corner, opacity=0.22))
    if box.classes:
        parts.append(_class_bar(box, bar_y, width - 12, bar_height))
    return parts


def _class_bar(box: Box, y: float, width: float, height: float) -> Markup:
    """The classes' shares, side by side."""
    x, total, parts = -width / 2, sum(box.counts), []
    for label, count in enumerate(box.counts):
        if count > MIN_WEIGHT:
            length = width * count / total
            parts.append(rect(x, y, length, height, theme.colour(label, box.classes)))
            x += length
    return join(parts) or rect(x, y, width, height, FAINT, opacity=0.25)


def _details(box: Box) -> list[Markup]:
    if not box.classes:
        rows, impurity = _amounts(box)
        return [text(0, 29, rows, DETAIL), text(0, 42, impurity, DETAIL)]
    counts = [[shape, count, " "] for shape, count in _counts(box)]
    return [text(0, 41, box.folded or [counts, NBSP, box.impurity], DETAIL)]


def _counts(box: Box) -> list[tuple[Markup | None, str]]:
    """The shape and count of each class present or, of many classes, the count of all the rows."""
    present = [label for label in range(len(box.classes)) if box.counts[label] > MIN_WEIGHT]
    if not 0 < len(present) <= 3:
        return [(None, plural(sum(box.counts), "row"))]
    return [(_shape(label, box.classes), show_weight(box.counts[label])) for label in present]


def _shape(label: int, classes: Sequence[Any]) -> Markup:
    return tag("tspan", theme.shape(label, classes), fill=theme.colour(label, classes))


def _amounts(box: Box) -> list[str]:
    """A regression node's two lines. A leaf's title is its mean already."""
    rows = plural(sum(box.counts), "row")
    first = f"{rows}, mean {box.answer}" if box.question and box.answer else rows
    return [first, box.folded or box.impurity]
