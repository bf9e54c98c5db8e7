"""Slide a probability, and see how much its event would tell you."""

import math

import ipywidgets as widgets
import numpy as np

from dtree_lab.api import arguments
from dtree_lab.api.measuring import information
from dtree_lab.labs.frame import Lab, Scene, dropdown, slider
from dtree_lab.views import theme
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT

UNITS = {2: ("bits", "log₂"), math.e: ("nats", "ln"), 10: ("digits", "log₁₀")}
RAREST = 0.005


class SurpriseLab(Lab):
    """The information in an event of probability p, and in several such events in a row."""

    def __init__(self, p: float = 0.5) -> None:
        arguments.number("The probability p", p, RAREST, 1)
        super().__init__()
        self.p = self.on(
            widgets.FloatSlider(p, min=RAREST, max=1, step=RAREST, readout_format=".3f",
                                description="probability p", layout={"width": "420px"})
        )  # fmt: skip
        self.times = self.on(slider("times in a row", 1, 1, 5))
        self.base = self.on(dropdown("unit", [(unit, base) for base, (unit, _) in UNITS.items()]))
        self.start(self.p, [self.p, self.times, self.base])

    def draw(self) -> Scene:
        p, times, base = round(self.p.value, 6), self.times.value, self.base.value
        (unit, log), surprise = UNITS[base], information(p, base)
        lines = [f"I = −{log}({p:g}) = {surprise:.3f} {unit}"]
        if times > 1:
            together = information(p**times, base)
            lines.append(f"{times} in a row: p = {' × '.join([f'{p:g}'] * times)} = {p**times:.3g}")
            lines.append(f"I = {' + '.join([f'{surprise:.3f}'] * times)} = {together:.3f} {unit}")
        caption = f"An event that happens 1 time in {theme.amount(1 / p, 1)} tells you "
        caption += f"<b>{surprise:.3f} {unit}</b>."
        if p == 1:
            caption = "A certain event is no news at all: <b>0</b>."
        panels = [
            ("The rarer the event, the more it tells you", self._curve(p, surprise, unit)),
            ("How many halvings take you from certainty down to p?", _halvings(p)),
            ("The arithmetic", f'<div class="dl-big">{"<br>".join(lines)}</div>'),
        ]
        return Scene(caption, "\n".join(lines), panels, "'a b' 3fr 'a c' 1fr / 1fr 1fr")

    def _curve(self, p: float, surprise: float, unit: str) -> str:
        plot = Plot(Axes((0, 1), (0, 8), 440, 380), "probability p", f"information ({unit})")
        chances = np.geomspace(RAREST, 1, 60)
        plot.line(chances, [information(chance, self.base.value) for chance in chances])
        plot.line((0, p, p), (surprise, surprise, 0), ACCENT, 1.5, dashed=True)
        plot.dot(p, surprise, ACCENT)
        plot.label(min(p + 0.02, 0.8), surprise, f"{surprise:.2f} {unit}", "start", 12, ACCENT)
        return plot.svg(f"Information against probability: {surprise:.2f} {unit} at p = {p:g}")


def _halvings(p: float) -> str:
    """Bars that halve, with p laid across them."""
    left, width, marks = 120, 310, []
    for halvings in range(8):
        y, share = 26 + 32 * halvings, 0.5**halvings
        fill, opacity = (ACCENT, 0.55) if share >= p else (FAINT, 0.3)
        marks.append(theme.rect(left, y, width * share, 24, fill, f'opacity="{opacity}"'))
        marks.append(theme.text(4, y + 17, theme.plural(halvings, "bit"), 15, "start"))
        marks.append(
            theme.text(left - 8, y + 17, f"1/{2**halvings}" if halvings else "1", 15, "end")
        )
    marks.append(theme.rect(left + width * p - 1, 20, 2, 262, theme.INK))
    marks.append(theme.text(min(left + width * p, 400), 14, f"p = {p:g}", 15))
    return theme.svg(
        440, 286, "".join(marks), f"{information(p):.2f} halvings lead from 1 to {p:g}"
    )
