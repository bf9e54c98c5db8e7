"""Type a text, and see how far its letters fall short of the most they could carry."""

import math
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural
from dtree_lab.labs.controls import Controls, slider, text_area
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.scene import Scene, State
from dtree_lab.measures import impurity
from dtree_lab.views.charts import bar, bar_table
from dtree_lab.views.formula import UNROUNDED
from dtree_lab.views.markup import Picture, tag
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT

SAMPLE = (
    "Some letters are common and others are rare, so the next letter surprises you less than it "
    "could. That is why you can still read a sentence when a few letters are missing."
)
MOST_BARS = 30


@dataclass(frozen=True, kw_only=True)
class RedundancyState(State):
    text: str
    share: int = 100  # per cent of the letters


@public
class RedundancyLab(Lab[RedundancyState]):
    """The entropy of a text's letters, taken one at a time, against the most that they allow.

    Args:
        text: The text to start with, in any language. Letters, vowel signs and digits count.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.redundancy("Banana")
        6 letters, 3 different
        entropy = 1.459 bits a letter
        maximum = log₂ 3 = 1.585
        redundancy = 1 − 1.459/1.585 = 7.9%
    """

    MAIN = "share"

    def __init__(self, text: str = SAMPLE) -> None:
        if not isinstance(text, str):
            raise ValueError('This lab takes a text, as in redundancy("Some words").')
        super().__init__(RedundancyState(text=text))

    def controls(self, state: RedundancyState) -> Controls:
        return {
            "text": text_area("text", state.text, live=True),
            "share": slider("% of it to read", state.share, 1, 100),
        }

    def draw(self, state: RedundancyState) -> Scene:
        letters = self.recall(_letters, state.text)
        counts = Counter(letters[: math.ceil(len(letters) * state.share / 100)])
        if not counts:
            return Scene("Type a few letters or digits, in any language.", "no letters")
        entropy = float(impurity(np.array(list(counts.values()), float)))
        # One letter again and again tells you nothing at all, so all of it is redundant.
        most, redundancy, last = math.log2(len(counts)), 1.0, "redundancy = 100.0%"
        if most:
            redundancy, by_hand = max(1 - entropy / most, 0), 1 - round(entropy, 3) / round(most, 3)
            last = f"redundancy = 1 − {entropy:.3f}/{most:.3f} = {redundancy:.1%}"
            last += "" if f"{by_hand:.1%}" == f"{redundancy:.1%}" else f" {UNROUNDED}"
        lines = [
            f"{plural(counts.total(), 'letter')}, {len(counts)} different",
            f"entropy = {entropy:.3f} bits a letter",
            f"maximum = log₂ {len(counts)} = {most:.3f}",
            last,
        ]
        parts = [("information", 1 - redundancy, ACCENT), ("redundancy", redundancy, FAINT)]
        gauge = bar_table((name, bar(share, fill), f"{share:.1%}") for name, share, fill in parts)
        heading = "How often each letter appears"
        if len(counts) > MOST_BARS:
            heading = f"How often the {MOST_BARS} most common letters appear"
        sums = tag("div", (tag("div", line) for line in lines), gauge, class_="dl-big")
        return Scene(
            tag("b", f"A letter carries {entropy:.3f} bits. The redundancy is {redundancy:.1%}."),
            "\n".join(lines),
            [(heading, _bars(counts)), ("The arithmetic", sums)],
            "'a b' 1fr / 1fr 26em",
            hint="A and a count as one letter. Spaces and punctuation do not count.",
        )


def _letters(text: str) -> list[str]:
    """Letters, digits and vowel signs, each lowered by itself so that none becomes two."""
    return [
        letter.lower()
        for letter in unicodedata.normalize("NFC", text)
        if letter.isalnum()
        or (unicodedata.category(letter) in ("Mn", "Mc") and not "\ufe00" <= letter <= "\ufe0f")
    ]  # U+FE00 to U+FE0F are marks like the vowel signs, but only choose the style of an emoji


def _bars(counts: Counter[str]) -> Picture:
    common, total = counts.most_common(MOST_BARS), counts.total()
    places = 10 * math.ceil(len(common) / 10)
    top = next(limit for limit in (0.25, 0.5, 1.1) if common[0][1] / total < limit)
    plot = Plot(Axes((0, places), (0, top), 600, 380, x_ticks=(), percent=True), "", "share")
    for place, (letter, count) in enumerate(common):
        plot.box((place + 0.1, place + 0.9), (0, count / total), ACCENT, 0.8)
        plot.label(place + 0.5, 0, letter if letter[0].isalnum() else f"◌{letter}", lift=-18)
    plot.level(1 / len(counts), "if all were equally common")
    return plot.picture(f"The share of each letter. The most common is {common[0][0]}")
