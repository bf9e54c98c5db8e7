"""What goes into a lab, an event, and what comes out, a scene."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from dtree_lab.views.markup import Picture, join, still, tag

Panel: TypeAlias = tuple[Any, Any]  # a heading and a body: text, Markup or a Picture
Links: TypeAlias = dict[str, list[str]]  # a mark, such as "node 3", and the ids of its rows

STILL_NOTE = "This is a still picture. To use the lab, choose Run All Cells in the Run menu."


@dataclass(frozen=True)
class Set:
    """A control has a new value. A button has none."""

    name: str
    value: Any = None


@dataclass(frozen=True)
class Click:
    """A click on the mark with `data-KIND="MARK"`. Digits come as an int, except in a row's id."""

    kind: str
    mark: Any


@dataclass(frozen=True)
class Drag:
    """A mark with `data-drag="NAME"` is dragged to a place on its plot's axes."""

    name: str
    x: float
    y: float
    row: str = ""  # its `data-row`
    key: int = 0  # 1 or -1 if an arrow key moved it, for a mark that jumps from stop to stop


@dataclass(frozen=True)
class Copies:
    line: int
    count: int


@dataclass(frozen=True)
class Cell:
    line: int
    column: int  # a feature's index, or -1 for the class
    value: Any


Event: TypeAlias = Set | Click | Drag | Copies | Cell


@dataclass(frozen=True, kw_only=True)
class State:
    """All that a lab's picture depends on. Every field of a subclass must be hashable."""

    picked: int | None = None  # the node that was clicked
    unfolded: frozenset[int] = frozenset()  # folded nodes that were clicked open


@dataclass(frozen=True)
class Scene:
    """One frame. Its panels are the areas a, b, c... of a CSS grid, and "bc" is two tabs."""

    caption: Any  # text or Markup
    summary: str  # its numbers as plain text, for tests and for places without pictures
    panels: Sequence[Panel] = ()
    grid: str = "'a' 1fr / 1fr"
    narrow_grid: str = ""  # for a picture under 52 ems wide, if it needs another
    hint: str = ""  # the gestures that this scene takes
    clicks: Sequence[str] = ()  # the kinds of mark that can be clicked, such as "node"
    links: Links = field(default_factory=dict)  # what pointing lights
    held: Collection[int] | None = None  # the table's lines at the node in hand; the rest fade
    followed: int | None = None  # one line to pick out
    shows_table: bool = True

    def to_frame(self) -> dict[str, Any]:
        """As the browser takes it."""
        return {
            "caption": join([self.caption]),
            "panels": [[join([heading]), join([body])] for heading, body in self.panels],
            "grids": [self.grid, self.narrow_grid or self.grid],
            "hint": self.hint,
            "clicks": list(self.clicks),
            "links": self.links,
        }

    def to_still(self, news: str = "") -> str:
        """HTML for a saved notebook, which needs no script and no style sheet."""
        block = "display:inline-block;vertical-align:top;max-width:100%;overflow:auto;margin:8px"
        panels = (
            tag("div", tag("div", tag("b", heading)), _as_still(body), style=block)
            for heading, body in self.panels
        )
        note = tag("p", tag("i", STILL_NOTE), class_="dl-still-lab")
        return still(tag("p", self.caption, " ", news), join(panels), note)


@dataclass(frozen=True)
class News:
    """What the latest edit changed."""

    text: str = ""
    nodes: Collection[int] = ()


def _as_still(body: Any) -> Any:
    return body.still() if isinstance(body, Picture) else body
