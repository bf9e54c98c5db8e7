"""A slider a class: entropy as the area under each class's surprise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from markupsafe import Markup

from dtree_lab.api import arguments
from dtree_lab.api.measuring import information
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.labs.controls import Controls, slider
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.scene import Event, Scene, Set, State
from dtree_lab.measures import Array, impurity
from dtree_lab.views import words
from dtree_lab.views.charts import most_entropy
from dtree_lab.views.formula import UNROUNDED
from dtree_lab.views.markup import Picture, html_table, table_row, tag
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, chip, clip, colour, shape

# A name for each class. F, N, T and Y are left out: they would take the colours of no and yes.
NAMES = [*"ABCDEGHIJKLMOPQRSUVWXZ", *map(str, range(23, 31))]
FEWEST_SLIDERS, MOST_ROWS, MOST_SHAPES = 6, 10**9, 120


@dataclass(frozen=True, kw_only=True)
class EntropyState(State):
    classes: int
    counts: tuple[int, ...]  # of every slider, in use or not


@public
class EntropyLab(Lab[EntropyState]):
    """The entropy of some counts, or of a table's classes, term by term.

    Args:
        table: A table whose classes give the counts.
        counts: The number of rows in each class, if there is no table.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.entropy(counts=[9, 5])
        9 A, 5 B: entropy 0.940
    """

    MAIN = "count_0"

    def __init__(
        self,
        table: Table | None = None,
        counts: Sequence[int] = (9, 5),
        **options: Unpack[ColumnOptions],
    ) -> None:
        given, names = arguments.count_array(counts, 1), []
        if table is not None:
            rows = arguments.rows_of(table, **options)
            given, names = rows.counts, [str(name) for name in rows.data.schema.classes]
        if (given % 1).any() or given.max() > MOST_ROWS:
            raise ValueError(
                f"This lab counts rows, so it needs whole numbers up to {MOST_ROWS:,}."
            )
        if len(given) > len(NAMES):
            raise ValueError(f"This lab has room for {len(NAMES)} classes, not {len(given)}.")
        self.names = list(dict.fromkeys([*names, *NAMES[len(names) :], *NAMES]))
        starts = [*map(int, given), *([0] if len(given) == 1 else [])]
        spare = [3] * (FEWEST_SLIDERS - len(starts))
        self._top = max(20, 2 * max(starts))
        super().__init__(EntropyState(classes=len(starts), counts=(*starts, *spare)))

    @property
    def counts(self) -> list[int]:
        return list(self.state.counts[: self.state.classes])

    def controls(self, state: EntropyState) -> Controls:
        names = self.names[: state.classes]
        return {"classes": slider("classes", state.classes, 2, len(state.counts))} | {
            f"count_{n}": slider(
                f"{shape(n, names)} {clip(name, 7)}", state.counts[n], 0, self._top
            )
            for n, name in enumerate(names)
        }

    def update(self, state: EntropyState, event: Event) -> EntropyState:
        if isinstance(event, Set) and event.name.startswith("count_"):
            counts = list(state.counts)
            counts[int(event.name.removeprefix("count_"))] = event.value
            return replace(state, counts=tuple(counts))
        return super().update(state, event)

    def draw(self, state: EntropyState) -> Scene:
        counts, names = np.array(state.counts[: state.classes], float), self.names[: state.classes]
        if not counts.any():
            return Scene("There are no rows. Move a slider to the right.", "no rows")
        entropy, most = float(impurity(counts)), most_entropy(len(counts))
        caption = Markup(
            "<b>The entropy is {0:.3f} bits.</b> The most that {1} classes can have is "
            "log₂ {1} = {2:.3f}."
        ).format(entropy, len(counts), most)
        panels = [
            ("Each class's share, times its surprise", _terms(counts, names, entropy)),
            ("The coloured area is the entropy", _areas(counts, names, entropy)),
            (
                Markup("As the share of {} changes").format(chip(0, names)),
                _curve(counts, names, entropy),
            ),
        ]
        summary = f"{words.class_counts(counts, names)}: entropy {entropy:.3f}"
        hint = "Point at a line of the table to light its block and its rows."
        grid = "'a b c' 1fr / 7fr 6fr 6fr"
        return Scene(
            caption,
            summary,
            panels,
            grid,
            hint=hint,
            links={f"term {n}": [] for n in range(len(names))},
        )


def _terms(counts: Array, names: list[str], entropy: float) -> Markup:
    lines, shapes, total, by_hand = [], [], int(counts.sum()), 0.0
    for n, count in enumerate(map(int, counts)):
        surprise = information(count / total) if count else 0
        by_hand += round(product := count / total * surprise, 4)
        terms = [f"{count}/{total}", f"{surprise:.4f}" if count else "∞", f"{product:.4f}"]
        lines.append(table_row([chip(n, names), *terms], data_term=n))
        own = [f"{shape(n, names)}\N{ZERO WIDTH SPACE}"] * (count if total <= MOST_SHAPES else 0)
        shapes.append(tag("span", own, style=f"color:{colour(n, names)}", data_term=n))
    lines.append(table_row([tag("b", "entropy"), "", "", tag("b", f"{entropy:.4f}")]))
    note = None if f"{by_hand:.4f}" == f"{entropy:.4f}" else tag("i", UNROUNDED)
    table = html_table(["class", "p", "−log₂ p", "product"], lines)
    return tag("div", table, note, tag("div", shapes), class_="dl-big")


def _areas(counts: Array, names: list[str], entropy: float) -> Picture:
    shares = counts / counts.sum()
    top = 2 * np.ceil((information(shares[shares > 0].min()) + 0.4) / 2)
    plot = Plot(Axes((0, 1), (0, top), 300, 340), "share of the rows", "surprise (bits)")
    edges = np.append(0, shares.cumsum())
    for n in np.flatnonzero(counts).tolist():
        surprise, fill = information(shares[n]), colour(n, names)
        plot.box((edges[n], edges[n + 1]), (0, surprise), fill, 0.85, data_term=n)
        plot.label((edges[n] + edges[n + 1]) / 2, surprise, shape(n, names), colour=fill)
    plot.line((0, 1), (entropy, entropy), width=1.5, dashed=True)
    plot.label(1, entropy, f"average height {entropy:.3f}", "end")
    return plot.picture(f"A block a class, whose areas add up to {entropy:.3f}")


def _curve(counts: Array, names: list[str], entropy: float) -> Picture:
    most = most_entropy(len(counts))
    plot = Plot(Axes((0, 1), (0, 1.15 * most), 300, 340), f"share of {names[0]}", "entropy (bits)")
    others = counts[1:] if counts[1:].any() else np.ones(len(counts) - 1)
    shares = (1 - np.cos(np.linspace(0, np.pi, 50))) / 2
    plot.line(shares, impurity(np.vstack([shares, np.outer(others / others.sum(), 1 - shares)])))
    plot.level(most, f"log₂ {len(counts)}")
    plot.dot(counts[0] / counts.sum(), entropy, ACCENT, data_key="now")
    return plot.picture(f"Entropy against the first class's share, now {entropy:.3f}")
