"""A tree as a `graphviz.Digraph`, and from there as DOT, PNG and PDF."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import graphviz

from dtree_lab.views import engine, words
from dtree_lab.views.outline import Box
from dtree_lab.views.theme import colour, ems, one_line

FONT_SIZE = 13
WIDEST_PNG = 200  # inches; at our resolution, what a bitmap can hold


class Drawing(graphviz.Digraph):
    """A Digraph that displays itself without the `dot` program."""

    def _repr_mimebundle_(self, *_: Any, **__: Any) -> dict[str, str]:
        return {"image/svg+xml": engine.render(self.source, "svg").decode()}


def digraph(boxes: list[Box], classes: Sequence[Any], font: str = "sans-serif") -> Drawing:
    lettering = {"fontname": font, "fontsize": str(FONT_SIZE)}
    graph = Drawing(
        graph_attr={"ordering": "out"},
        node_attr={"shape": "box", "style": "filled,rounded", "fillcolor": "white", **lettering},
        edge_attr={"arrowhead": "none", **lettering},
    )
    for place, box in enumerate(boxes):
        title = box.title + (" (tie)" if box.tie else "")
        counts = words.class_counts(box.counts, classes)
        lines = [title, counts, f"entropy {box.entropy:.3f}", *filter(None, [box.note])]
        width = (max(map(ems, lines)) * FONT_SIZE + 16) / engine.POINTS_AN_INCH
        label = graphviz.nohtml("\\n".join(map(_literal, lines)))
        graph.node(str(place), label, width=f"{width:.2f}", **_colours(box))
        if box.parent >= 0:
            graph.edge(str(box.parent), str(place), graphviz.nohtml(_literal(box.branch)))
    return graph


def picture(boxes: list[Box], classes: Sequence[Any], kind: str) -> bytes:
    """PNG or PDF. Unlike SVG these carry their letters, so this computer needs a font for them."""
    letters = {char for char in digraph(boxes, classes).source if not char.isascii()}
    visible = frozenset(c for c in letters if unicodedata.category(c)[0] not in "CZM")
    graph = digraph(boxes, classes, _font_for(visible) if visible else "sans-serif")
    if kind == "png":
        graph.attr(dpi="144", size=f"{WIDEST_PNG},{WIDEST_PNG}")
    return engine.render(graph.source, kind)


def _literal(label: str) -> str:
    """Graphviz reads backslashes and HTML entities even in a plain label."""
    return re.sub(r"&(?=#?\w+;)", "&amp;", one_line(label)).replace("\\", "\\\\")


def _colours(box: Box) -> dict[str, str]:
    """A leaf is tinted with its class's colour."""
    if box.label is None:
        return {}
    return {"color": colour(box.label), "fillcolor": f"{colour(box.label)}40", "penwidth": "2"}


@lru_cache(maxsize=8)
def _font_for(letters: frozenset[str]) -> str:
    """The installed font with most of these letters. Others must have the rest."""
    from matplotlib import font_manager, ft2font

    has: dict[str, set[str]] = {}
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(RuntimeError, OSError):  # a file that FreeType cannot read draws nothing
            font = ft2font.FT2Font(path)
            has[font.family_name] = {char for char in letters if font.get_char_index(ord(char))}
    if lacking := letters.difference(*has.values()):
        raise ValueError(
            f"No font on this computer can draw {''.join(sorted(lacking)[:8])!r}. Install one, "
            "such as Noto Sans CJK for Chinese, or save as .svg, which uses its viewer's fonts."
        )
    return max(has, key=lambda name: (len(has[name]), "Sans" in name or "YaHei" in name))
