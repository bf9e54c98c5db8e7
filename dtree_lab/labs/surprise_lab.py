"""Slide a probability, and see how much its event would tell you."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dtree_lab.api import arguments
from dtree_lab.api.measuring import information
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.labs.controls import Controls, dropdown, scale, slider
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.scene import Drag, Event, Scene, State
from dtree_lab.views import theme
from dtree_lab.views.formula import UNROUNDED
from dtree_lab.views.markup import INK, Picture, join, tag
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT

UNITS = {2: ("bits", "log₂"), round(math.e, 10): ("nats", "ln"), 10: ("digits", "log₁₀")}
RAREST = 0.005
# Few stops, so that a mouse finds each one: halvings, dice and round numbers.
STOPS = "0.005 0.01 1/64 1/32 1/16 0.1 0.125 1/6 0.2 0.25 1/3 0.4 0.5 0.6 0.75 0.8 0.9 0.99 1"


@dataclass(frozen=True, kw_only=True)
class SurpriseState(State):
    p: float
    times: int = 1
    base: float = 2


@public
class SurpriseLab(Lab[SurpriseState]):
    """The information in an event of probability p, and in several such events together.

    Args:
        p: The probability to start with, from 0.005 to 1.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.surprise(0.25)
        I = −log₂(0.25) = 2.000 bits
    """

    MAIN = "p"

    def __init__(self, p: float = 0.5) -> None:
        arguments.number("The probability p", p, RAREST, 1)
        p = round(float(p), 10)
        self._labels = {p: f"{p:g}"} | {round(float(Fraction(s)), 10): s for s in STOPS.split()}
        super().__init__(SurpriseState(p=p))

    def controls(self, state: SurpriseState) -> Controls:
        return {
            "p": scale(
                "probability p", state.p, [(self._labels[p], p) for p in sorted(self._labels)]
            ),
            "times": slider("times it happens", state.times, 1, 5),
            "base": dropdown("unit", state.base, [(unit, b) for b, (unit, _) in UNITS.items()]),
        }

    def update(self, state: SurpriseState, event: Event) -> SurpriseState:
        if isinstance(event, Drag):
            stops = np.array(sorted(self._labels))
            place = abs(stops - (state.p if event.key else event.x)).argmin() + event.key
            return replace(state, p=float(stops.take(place, mode="clip")))
        return super().update(state, event)

    def draw(self, state: SurpriseState) -> Scene:
        p, times, label = state.p, state.times, self._labels[state.p]
        (unit, log), surprise = UNITS[state.base], information(p, state.base)
        lines = [f"I = −{log}({label}) = {surprise:.3f} {unit}"]
        if times > 1:
            together = f"{times * surprise:.3f}"
            joint = np.format_float_positional(p**times, 3, fractional=False, trim="-")
            note = "" if together == f"{times * round(surprise, 3):.3f}" else f" {UNROUNDED}"
            lines.append(f"{times} times: p = {' × '.join([label] * times)} = {joint}")
            lines.append(f"I = {' + '.join([f'{surprise:.3f}'] * times)} = {together} {unit}{note}")
        caption = (
            f"An event that happens 1 time in {show_weight(1 / p)} tells you {surprise:.3f} {unit}."
        )
        if p == 1:
            caption = f"A certain event tells you nothing new: 0 {unit}."
        panels = [
            ("A rarer event tells you more", _curve(state, surprise, unit)),
            ("Each halving of the probability adds one bit", _halvings(p, label)),
            ("The arithmetic", tag("div", (tag("div", line) for line in lines), class_="dl-big")),
        ]
        grid, hint = "'a b' 1fr 'a c' 11.5em / 1fr 1fr", "Drag the purple line to change p."
        return Scene(tag("b", caption), "\n".join(lines), panels, grid, hint=hint)


def _curve(state: SurpriseState, surprise: float, unit: str) -> Picture:
    plot = Plot(Axes((0, 1), (0, 8), 440, 400), "probability p", f"information ({unit})")
    chances, p = np.geomspace(RAREST, 1, 60), state.p
    plot.line(chances, -np.log(chances) / math.log(state.base))
    plot.line((0, p), (surprise, surprise), ACCENT, 1.5, dashed=True)
    plot.handle("p", x=p, title="probability p")
    plot.dot(p, surprise, ACCENT)
    side, x = ("start", p + 0.03) if p < 0.8 else ("end", p - 0.03)
    plot.label(x, surprise, f"{surprise:.3f} {unit}", side, 14, ACCENT)
    return plot.picture(f"Information against probability: {surprise:.3f} {unit} at p = {p:g}")


def _halvings(p: float, label: str) -> Picture:
    """Bars that halve, with p laid across them."""
    left, width, marks = 120, 310, []
    for halvings in range(8):
        y, share = 26 + 30 * halvings, 0.5**halvings
        fill, opacity = (ACCENT, 0.55) if share >= p else (FAINT, 0.3)
        marks += [
            theme.rect(left, y, width * share, 23, fill, opacity=opacity),
            theme.text(4, y + 17, plural(halvings, "bit"), 15, "start"),
            theme.text(left - 8, y + 17, str(Fraction(share)), 15, "end"),
        ]
    marks.append(theme.rect(left + width * p - 1, 20, 2, 246, INK))
    marks.append(theme.text(min(left + width * p, 400), 14, f"p = {label}", 15))
    return Picture(440, 270, join(marks), f"{information(p):.3f} halvings lead from 1 to {label}")
