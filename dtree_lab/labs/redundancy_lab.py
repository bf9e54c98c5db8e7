"""Type a text, and see how far its letters fall short of the most they could carry."""

import math
from collections import Counter

import ipywidgets as widgets
import numpy as np

from dtree_lab.labs.frame import Lab, Scene
from dtree_lab.measures import impurity
from dtree_lab.views import theme
from dtree_lab.views.charts import bar, bar_table
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT

SAMPLE = (
    "Some letters turn up all the time and others hardly ever, so the next letter is less of a "
    "surprise than it might be. That slack is why you can still read a smudged sentence."
)
MOST_BARS = 30


class RedundancyLab(Lab):
    """The entropy of a text's letters, taken one at a time, against the most that they allow."""

    def __init__(self, text: str = SAMPLE) -> None:
        super().__init__()
        self.text = self.on(
            widgets.Textarea(text, rows=2, description="text", layout={"width": "60%"})
        )
        self.share = self.on(widgets.IntSlider(100, 1, 100, description="% of it to read"))
        self.frame.add_class("dl-short")
        self.start(self.share, [self.text, self.share])

    def draw(self) -> Scene:
        letters = [char for char in self.text.value.casefold() if char.isalnum()]
        tally = Counter(letters[: math.ceil(len(letters) * self.share.value / 100)])
        if not tally:
            return Scene("Type a few letters or digits, in any language.", "no letters")
        entropy, most = (
            float(impurity(np.array(list(tally.values()), float))),
            math.log2(len(tally)),
        )
        # One letter over and over tells you nothing at all, so all of it is redundant.
        redundancy = max(1 - entropy / most, 0) if most else 1.0
        lines = [
            f"{theme.plural(tally.total(), 'letter')}, {len(tally)} different",
            f"entropy = {entropy:.3f} bits a letter",
            f"maximum = log₂ {len(tally)} = {most:.3f}",
            f"redundancy = {f'1 − {entropy:.3f}/{most:.3f} = ' if most else ''}{redundancy:.1%}",
        ]
        gauge = bar_table(
            (name, bar(share, fill), f"{share:.0%}", "")
            for name, share, fill in [
                ("news", 1 - redundancy, ACCENT),
                ("slack", redundancy, FAINT),
            ]
        )
        caption = (
            f"Each letter carries <b>{entropy:.3f} bits</b>. "
            f"The redundancy is <b>{redundancy:.1%}</b>."
        )
        panels = [
            (
                "How often each letter appears (capitals, spaces and punctuation aside)",
                _bars(tally),
            ),
            ("The arithmetic", f'<div class="dl-big">{"<br>".join(lines)}{gauge}</div>'),
        ]
        return Scene(caption, "\n".join(lines), panels, "'a b' 1fr / 2fr 1fr")


def _bars(tally: Counter[str]) -> str:
    common = tally.most_common(MOST_BARS)
    places = 10 * math.ceil(len(common) / 10)
    top = next(limit for limit in (0.25, 0.5, 1.05) if common[0][1] / tally.total() < limit)
    plot = Plot(Axes((0, places), (0, top), 640, 350, x_ticks=(), percent=True), "", "share")
    for place, (letter, count) in enumerate(common):
        plot.box((place + 0.1, place + 0.9), (0, count / tally.total()), ACCENT, 0.8)
        plot.label(place + 0.5, 0, letter, lift=-18)
    plot.level(1 / len(tally), "if all were equally common")
    return plot.svg(f"The shares of the commonest letters, led by {common[0][0]}")
