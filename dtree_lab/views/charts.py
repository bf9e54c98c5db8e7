"""The pictures that several labs share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from dtree_lab import measures
from dtree_lab.data.dataset import Dataset, Schema
from dtree_lab.data.wording import plural
from dtree_lab.learn.algorithm import Algorithm, Decision
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.subset import Split
from dtree_lab.measures import MIN_WEIGHT, Array, Impurity
from dtree_lab.views import reasons, words
from dtree_lab.views.markup import INK, Picture, html_table, join, row_id, table_row, tag
from dtree_lab.views.plot import Axes, Plot, padded
from dtree_lab.views.theme import ACCENT, FAINT, chip, clip, colour

MOST_MARKS = 400  # rows in a scatter; more would hide each other and slow the frame


def most_entropy(n_classes: int) -> float:
    return math.log2(max(n_classes, 2))


def most_impurity(measure: Impurity, n_classes: int) -> float:
    is_entropy = measure is measures.total_entropy
    return most_entropy(n_classes) if is_entropy else 1 - 1 / max(n_classes, 2)


def steady(top: float) -> float:
    """The next power of two: a limit that seldom moves, so that what it holds is seen to."""
    return 2.0 ** math.ceil(math.log2(top)) if top > 0 else 1.0


def bar(share: float, fill: str) -> Markup:
    style = f"width:{share:.1%};height:14px;background-color:{fill}"
    return tag("div", class_="dl-bar", style=style)


def bar_line(name: Any, length: Any, figure: Any, badge: Any = "", **attributes: Any) -> Markup:
    stretched = tag("td", length, style="width:100%;min-width:60px")
    return tag("tr", tag("td", name), stretched, tag("td", figure), tag("td", badge), **attributes)


def bar_table(lines: Iterable[tuple[Any, ...] | Markup]) -> Markup:
    """Lines of (name, bar, figure, badge), or finished ones from `bar_line`."""
    rows = (line if isinstance(line, Markup) else bar_line(*line) for line in lines)
    return tag("table", rows, class_="dl-bars", style="white-space:nowrap")


def ranking(
    decision: Decision, schema: Schema, algorithm: Algorithm, shown: int, most: int = 8
) -> Markup:
    """A bar per feature. Of many, only the best show; a few stay in order, to grow in place."""
    assert decision.candidates is not None
    scores, tied = decision.candidates.score, decision.tied(algorithm.tie)
    order = list(range(len(scores)))
    if len(order) > most:
        order = sorted(order, key=lambda f: (f not in (shown, decision.favourite), -scores[f]))
        order = sorted(order[: most - 1], key=lambda f: -scores[f].round(9))
    full = steady(decision.gain_unit if schema.target.is_numeric else scores.max(initial=0.5))
    lines = []
    for feature in order:
        name = clip(schema.names[feature], 11)
        why = reasons.why_ruled_out(decision, feature, algorithm)
        fill = ACCENT if feature == shown else FAINT
        badge = ["★" if feature == decision.favourite else ""]
        badge += [" tie"] if len(tied) > 1 and feature in tied else []
        length = tag("i", why, title=why) if why else bar(scores[feature] / full, fill)
        figure = words.score(scores[feature], decision.gain_unit)
        named = tag("b" if feature == shown else "span", name, title=schema.names[feature])
        lines.append(bar_line(named, length, figure, badge, data_feature=feature))
    return bar_table(lines) + _and_more(len(scores) - len(order), "more feature")


def _and_more(count: int, noun: str) -> Markup:
    return tag("div", tag("i", f"and {plural(count, noun)}")) if count > 0 else Markup()


def mosaic(split: Split, measure: Impurity, noun: str) -> Picture:
    """One block per branch, as wide as its share and as tall as its impurity.

    The area of the band between "before" and "after" is the gain, with missing values too.
    """
    scores, top = split.scores(measure), most_impurity(measure, split.counts.shape[1])
    before, after, sizes = scores.before, scores.remainder, split.sizes
    plot = Plot(Axes((0, 1), (0, 1.3 * top), 320, 220, x_ticks=()), "share of the rows", noun)
    edges = np.append(0, sizes.cumsum()) / max(sizes.sum() + split.unknown, MIN_WEIGHT)
    known, names = edges[-1], []
    plot.box((0, known), (after, before), ACCENT, 0.3)
    for n in np.flatnonzero(np.diff(edges) > 0.004):
        left, right, height = edges[n], edges[n + 1], max(scores.branches[n], 0.012 * top)
        plot.box((left + 0.003, right - 0.003), (0, height), FAINT, 0.45, data_term=f"{n},*")
        name = words.answer(split.feature, split.branches[n], short=True)
        names.append((left, right, f"= {name}" if name[:1].isdigit() else name))  # not a tick
    if split.unknown > MIN_WEIGHT:
        names.append((known, 1, "missing" if known < 0.78 else "?"))
        gain = f"gain {scores.gain:.3f} ({known:.0%} known)"
        plot.label(0.01, 1.3 * top, gain, "start", -2, ACCENT)
    for left, right, name in names:
        if right - left > 0.12 or name == "?":
            plot.label((left + right) / 2, 0, clip(name, (right - left) * 15), lift=8)
    plot.line((0, known), (before, before), INK, 1.5, dashed=True)
    plot.label(1, before, f"before {before:.3f}", "end")
    plot.line((0, known), (after, after), ACCENT)
    plot.label(0.01, after, f"after {after:.3f}", "start", -16 if after > 0.3 * top else 26)
    return plot.picture(f"The {noun} is {before:.3f} before the split, and {after:.3f} after it")


def row_list(data: Dataset, rows: Array, features: Sequence[int], most: int = 10) -> Markup:
    """Some rows, with these features and their class."""
    schema, lines = data.schema, []
    for row in rows[:most]:
        name = data.row_names[row]
        cells = [clip(schema.features[f].show(data.cells[f, row]), 9) for f in features]
        label = data.labels[row]
        answer = chip(label, schema.classes) if schema.classes else f"{label:.7g}"
        line = [tag("i", str(name)), *cells, answer]
        lines.append(table_row(line, data_row=row_id(name)))
    head = ["", *(clip(schema.names[f], 9) for f in features), clip(schema.target.name, 9)]
    return html_table(head, lines) + _and_more(len(rows) - most, "more row")


def plane(data: Dataset, width: int, height: int) -> Plot:
    """Empty axes for a table of two numeric features."""
    across, up = map(padded, data.cells)
    return Plot(Axes(across, up, width, height), *data.schema.names)


def shade_regions(plot: Plot, fit: FittedTree) -> None:
    """Tint each leaf's box of the plane with its class."""
    nodes, labels = fit.nodes, fit.labels()
    waiting = [(0, (plot.axes.x, plot.axes.y))]
    while waiting:
        node, (x, y) = waiting.pop()
        if nodes.feature[node] == LEAF:
            plot.box(x, y, colour(labels[node], fit.schema.classes), 0.2)
            continue
        cut, (low, high) = float(nodes.threshold[node]), (x, y)[nodes.feature[node]]
        cut = min(max(cut, low), high)
        for child, side in zip(nodes.children_of(node), [(low, cut), (cut, high)], strict=True):
            waiting.append((child, (x, side) if nodes.feature[node] else (side, y)))
        plot.line(*((x, (cut, cut)) if nodes.feature[node] else ((cut, cut), y)), FAINT, 1)


def plotted_rows(data: Dataset, *features: int) -> Array:
    """An even spread of the rows that have these features."""
    rows = np.flatnonzero(~np.isnan(data.cells[list(features)]).any(axis=0))
    return rows[:: math.ceil(len(rows) / MOST_MARKS) or 1]


def silhouette(fit: FittedTree, width: int, height: int, focus: int | None = None) -> Picture:
    """The whole of a tree as bare lines, with one dot per leaf: its size at a glance."""
    nodes, levels = fit.nodes, list(fit.nodes.levels())
    left, leaves = nodes.spans()
    x, y = 6 + (width - 12) * (left + leaves / 2) / leaves[0], np.zeros(len(nodes))
    for depth, ids in enumerate(levels):
        y[ids] = 6 + (height - 12) * depth / max(len(levels) - 1, 4)
    down, parent = nodes.children(ids := np.concatenate(levels))
    up, down = ids[parent[: MOST_MARKS * 2]], down[: MOST_MARKS * 2]
    ends = (part.round().astype(int).tolist() for part in (x[up], y[up], x[down], y[down]))
    body = [tag("path", d="".join(map("M{} {}L{} {}".format, *ends)), stroke=FAINT)]
    tips = down[nodes.feature[down] == LEAF] if len(down) else levels[0]
    dots = "".join(map("M{:.0f} {:.0f}h0".format, x[tips], y[tips]))
    size = 6 if len(tips) < 60 else 4
    body.append(tag("path", d=dots, stroke=INK, stroke_width=size, stroke_linecap="round"))
    if focus is not None:
        body.append(tag("circle", cx=round(x[focus]), cy=round(y[focus]), r=6, fill=ACCENT))
    description = f"The outline of a tree of {plural(len(ids), 'node')}"
    return Picture(width, height, join(body), description)
