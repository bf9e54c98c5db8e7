"""One look for every picture: colours, shapes and the widths of text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from dtree_lab.views.markup import NBSP, join, tag

# Okabe and Ito's colour-blind-safe palette. A class also has a shape, so colour is never alone.
COLOURS = ("#2b8cd0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a900", "#8c8c8c")
SHAPES = "●▲■◆▼★✚"
FAINT = "#8a8a8a"
ACCENT = "#a05cf0"  # whatever is in hand; no class has this colour
CHANGED = "#e5484d"

# The classes that always take the first, second and third look, whatever others a table has.
_USUAL_CLASSES = (
    "yes|y|true|t|1|+|positive|good|pass|play|是|好|好瓜|有|通过|及格|ja|oui|sí|a|soft|adelie"
    "|setosa|benign",
    "no|n|false|f|0|-1|-|negative|bad|fail|don't play|否|坏|坏瓜|无|不及格|nein|non|b|hard"
    "|chinstrap|versicolor|malignant",
    "maybe|2|c|none|gentoo|virginica",
)
_USUAL_LOOK = {name: n for n, names in enumerate(_USUAL_CLASSES) for name in names.split("|")}
_EARLIER_LOOK: dict[str, int] = {}  # of each other class, from when it was first drawn
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ufffe\uffff]")


def look(label: int, classes: Sequence[Any]) -> int:
    """Which colour and shape a class has. It keeps them in any order or subset of the rows."""
    return _looks(tuple(map(str, classes)))[label] if len(classes) else 0  # amounts look alike


@lru_cache(maxsize=64)
def _looks(names: tuple[str, ...]) -> list[int]:
    """A class takes its usual or earlier look if that is free, and otherwise the first spare."""
    looks: dict[str, int] = {}
    usual = {name: _USUAL_LOOK.get(name.lower().removesuffix(".0")) for name in names}
    for wishes in usual, _EARLIER_LOOK:
        for name in sorted(usual):
            if (wish := wishes.get(name)) is not None and wish not in looks.values():
                looks.setdefault(name, wish)
    spare = sorted(set(range(len(names))) - set(looks.values()))
    looks.update(zip(sorted(usual.keys() - looks), spare, strict=False))
    for name, given in looks.items():
        if given < len(COLOURS):  # a later look repeats a colour
            _EARLIER_LOOK.setdefault(name, given)
    return [looks[name] for name in names]


def colour(label: int, classes: Sequence[Any]) -> str:
    return COLOURS[look(label, classes) % len(COLOURS)]


def shape(label: int, classes: Sequence[Any]) -> str:
    return SHAPES[look(label, classes) % len(SHAPES)]


def symbol(label: int, classes: Sequence[Any]) -> Markup:
    """A class's shape, in its colour, for running HTML."""
    return tag("span", shape(label, classes), style=f"color:{colour(label, classes)}")


def chip(label: int, classes: Sequence[Any]) -> Markup:
    return join([symbol(label, classes), NBSP, str(classes[label])])


def legend(classes: Sequence[Any]) -> Markup:
    """Every class, in the order of a node's counts. It wraps between names."""
    chips = join((chip(label, classes) for label in range(len(classes))), f" {NBSP} ")
    return tag("span", chips, class_="dl-legend", style="white-space:normal;word-break:keep-all")


def one_line(value: Any) -> str:
    return _CONTROL.sub(" ", str(value))


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    """A text's width in any font, near enough."""
    return sum(map(_em, text))


def _em(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW%@…●":
        return 1.0
    return 0.36 if letter in "fijlrtI.,:;'!|() " else 0.74 if letter.isupper() else 0.62


def clip(value: Any, most_ems: float) -> str:
    """The text, cut short with an ellipsis where it would be wider than that."""
    text = one_line(value)
    if ems(text[:200]) <= most_ems:
        return text
    room = most_ems - _em("…")
    return "".join(letter for letter in text[:200] if (room := room - _em(letter)) >= 0) + "…"


def text(
    x: float, y: float, words: Any, size: float = 14, anchor: str = "middle", **attributes: Any
) -> Markup:
    place = {"x": round(x, 1), "y": round(y, 1)}
    return tag("text", words, **place, font_size=size, text_anchor=anchor, **attributes)


def rect(x: float, y: float, width: float, height: float, fill: str, **attributes: Any) -> Markup:
    place = {"x": round(x, 1), "y": round(y, 1)}
    size = {"width": round(max(width, 0), 1), "height": round(max(height, 0), 1)}
    return tag("rect", **place, **size, style=f"fill:{fill}", **attributes)


def translate(x: float, y: float) -> str:
    return f"translate({x:.1f} {y:.1f})"
