"""The one painter of trees. Graphviz places the boxes; painting them here is quick and themed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from dtree_lab.data.wording import plural
from dtree_lab.views import box_svg, engine, theme
from dtree_lab.views.box_svg import BRIEF, DETAIL, HEIGHT, PITCH
from dtree_lab.views.markup import NBSP, Picture, join, tag
from dtree_lab.views.outline import Box
from dtree_lab.views.plot import row_mark
from dtree_lab.views.slide import as_picture
from dtree_lab.views.theme import text, translate

MARGIN = 6
SMALLEST_TEXT = 11  # pixels on the screen
LONGEST_IN_A_LAB, LONGEST_IN_A_STILL = 22, 80  # ems of a label; a still has no tooltip for the rest
ROW_MARKS_A_LINE = 9
FLAT, EXTRA_PITCH = 2.6, 30  # a flat tree's width over its height, and what each level may add
NARROWEST_OUTPUT = 850  # pixels for a cell's output on a screen 1024 wide


@dataclass(frozen=True)
class Highlights:
    """What to pick out in a drawing, by node."""

    focus: int | None = None
    lit: Mapping[int, str] = field(default_factory=dict)  # on the way, with a tag for its branch
    waiting: Collection[int] = ()  # not yet decided: drawn blank, with nothing below
    changed: Collection[int] = ()
    dim_others: bool = False
    cut: Collection[int] = ()  # pruned: drawn as a leaf, with what was below it faint
    rows: Mapping[int, Sequence[tuple[Any, int]]] = field(default_factory=dict)  # name and class
    number: int = 0  # of a tree among several, so that no node glides in from another tree


@dataclass(frozen=True)
class Spot:
    """Where a box goes: the middle of its top edge."""

    x: float
    y: float
    width: float
    room: float  # how wide it could be without touching a neighbour, or 0 in a still
    route: str  # the same in every tree that has this node, so that it can glide between frames


def tree_svg(
    boxes: list[Box], classes: Sequence[Any], marks: Highlights | None = None, live: bool = True
) -> Picture:
    """The boxes drawn. Hidden ones keep their room, so a growing tree never shifts.

    A live drawing gives `data-least`: the least scales for its full and its brief labels.
    """
    marks, names = marks or Highlights(), tuple(map(str, classes))
    longest = LONGEST_IN_A_LAB if live else LONGEST_IN_A_STILL
    boxes = [_marked(box if live else _numbered(box), names, longest, marks) for box in boxes]
    spots = _spots(boxes, live, marks.number)
    hidden, faint = _below(boxes, marks.waiting), _below(boxes, marks.cut)
    branches, nodes, rows = [], [], []
    for place in sorted(set(range(len(boxes))) - hidden):
        box, spot = boxes[place], spots[place]
        if box.is_waiting or box.node in marks.cut:  # only now, so that it keeps its width
            box = replace(box, question="…" if box.is_waiting else "", folded="")
        is_dim = place in faint or (marks.dim_others and box.node not in marks.lit)
        at = {"transform": translate(spot.x, spot.y), "opacity": 0.35 if is_dim else None}
        if place:
            parent = spots[box.parent]
            line = box_svg.branch(box, parent.x - spot.x, parent.y - spot.y, spot.room)
            branches.append(tag("g", line, data_branch=box.node, data_key=f"to{spot.route}", **at))
        at |= {"data_folded": box.folded or None}
        shape = box_svg.node(box, spot.width, spot.room)
        nodes.append(tag("g", shape, data_node=box.node, data_key=spot.route, **at))
        rows += _rows(marks.rows.get(box.node, ()), spot, names)
    width = max(spot.x + spot.width / 2 for spot in spots) + MARGIN
    height = max(spot.y for spot in spots) + HEIGHT + MARGIN + (20 if marks.rows else 0)
    size = plural(len(nodes), "node")
    description = f"A decision tree of {size}, starting with {boxes[0].title}"
    if boxes[0].node in marks.waiting:
        description = f"A decision tree of {size}"
    least = f"{SMALLEST_TEXT / DETAIL:.3f} {SMALLEST_TEXT / BRIEF:.3f}"
    look = {"class_": "dl-tree", "data_least": least}
    return Picture(width, height, join([branches, nodes, rows]), description, look)


def with_key(boxes: list[Box], classes: Sequence[Any], marks: Highlights | None = None) -> Markup:
    """The drawing for a notebook's output, with a key, and a way to open what is folded."""
    key: list[Any] = [theme.legend(classes), boxes[0].measure.key]
    if folded := [box.node for box in boxes if box.folded and box.node >= 0]:
        hint = Markup("Dashed nodes are folded: <code>tree.show({})</code> opens one.")
        key.append(hint.format(folded[0]))
    picture = tree_svg(boxes, classes, marks, live=False)
    if picture.width > NARROWEST_OUTPUT:
        key.append("On a small screen, scroll sideways to see the whole tree.")
    scrolling = tag("div", picture.still(), style="overflow:auto;max-height:720px")
    return scrolling + tag("div", join(key, f" {NBSP} "))


def standalone(boxes: list[Box], classes: Sequence[Any]) -> Picture:
    """The drawing for a file, with its key inside it."""
    tree = tree_svg(boxes, classes, live=False)
    key = as_picture(theme.legend(classes) + tag("div", boxes[0].measure.key))
    body = tree.body + tag("g", key.body, transform=translate(MARGIN, tree.height))
    width = max(tree.width, key.width + 2 * MARGIN)
    return Picture(width, tree.height + key.height + MARGIN, body, tree.description)


def _numbered(box: Box) -> Box:
    """Where nothing can be clicked, a folded node gives the number that `show` takes."""
    has_number = box.folded and box.node >= 0
    return replace(box, folded=f"#{box.node}: {box.folded}") if has_number else box


def _spots(boxes: list[Box], live: bool, number: int) -> list[Spot]:
    widths = tuple(map(box_svg.width_of, boxes))
    x = [MARGIN + at for at in engine.centres(tuple(box.parent for box in boxes), widths)]
    depths, routes = [0], [f"{number}/" if number and live else "/"]
    for box in boxes[1:]:
        depths.append(depths[box.parent] + 1)
        routes.append(f"{routes[box.parent]}{box.step}/" if live else "")
    right = max(at + width / 2 for at, width in zip(x, widths, strict=True)) + MARGIN
    room = [2 * min(at, right - at) for at in x]
    for a, b in pairwise(sorted(range(len(boxes)), key=lambda place: (depths[place], x[place]))):
        if depths[a] == depths[b]:
            spare = x[b] - x[a] - (widths[a] + widths[b]) / 2 - 4
            room[a], room[b] = min(room[a], widths[a] + spare), min(room[b], widths[b] + spare)
    pitch = _pitch(right, max(depths)) if live else PITCH
    y = [MARGIN + pitch * depth for depth in depths]
    return list(map(Spot, x, y, widths, room if live else [0] * len(x), routes))


def _pitch(width: float, depth: int) -> int:
    """A flat tree has height to spare, which keeps its long branches clear of their labels."""
    spare = (width / FLAT - HEIGHT) / max(depth, 1) - PITCH
    return PITCH + (EXTRA_PITCH if spare >= EXTRA_PITCH else 0)


def _below(boxes: list[Box], nodes: Collection[int]) -> set[int]:
    """The places of all the boxes below these nodes."""
    places: set[int] = set()
    for place, box in enumerate(boxes[1:], 1):
        if box.parent in places or boxes[box.parent].node in nodes:
            places.add(place)
    return places


def _marked(box: Box, classes: tuple[str, ...], longest: float, marks: Highlights) -> Box:
    return replace(
        box,
        classes=classes,
        longest=longest,
        lit=marks.lit.get(box.node),
        is_focus=box.node == marks.focus,
        is_changed=box.node in marks.changed,
        is_waiting=box.node in marks.waiting,
    )


def _rows(rows: Sequence[tuple[Any, int]], spot: Spot, classes: Sequence[Any]) -> list[Markup]:
    """Marks for the rows at a node, in two lines below its box. If more follow, "…" ends them."""
    across = min(len(rows), ROW_MARKS_A_LINE)
    step, marks = min(11, spot.width / max(across, 1)), []
    for n, (name, label) in enumerate(rows[: 2 * across]):
        x = spot.x + step * (n % across - (across - 1) / 2)
        y = spot.y + HEIGHT + 8 + 10 * (n // across)
        marks.append(row_mark(x, y, name, label, classes, 4))
    if len(rows) > len(marks):
        marks[-1] = text(x + 3, y + 3, "…", DETAIL, class_="dl-full dl-fine")
    return marks
