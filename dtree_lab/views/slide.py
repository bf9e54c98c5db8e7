"""A caption and some panels as one picture, for a teacher's slides."""

from collections.abc import Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import groupby, zip_longest

from markupsafe import Markup

from dtree_lab.views.markup import Picture, join, tag
from dtree_lab.views.theme import ems, rect, text, translate

SIZE, LINE, SPACE, BAR = 15, 23, 20, 120
WIDEST = 1300  # panels go side by side until they pass this
WIDEST_TEXT = 46  # ems


def slide(caption: str, panels: Sequence[tuple[str, Picture | Markup]]) -> Picture:
    """Each panel is a heading, over a picture or over HTML that is drawn as lines of text."""
    head = as_picture(tag("b", caption), 72)
    parts = [tag("g", head.body, transform=translate(SPACE, SPACE))]
    x, y = float(SPACE), SPACE + head.height + (SPACE if caption else 0)
    right, bottom = x + head.width, y
    for heading, content in panels:
        title = as_picture(tag("b", heading))
        picture = content if isinstance(content, Picture) else as_picture(content)
        width = max(picture.width, title.width)
        if x > SPACE and x + width > WIDEST:
            x, y = SPACE, bottom + SPACE
        parts.append(tag("g", title.body, transform=translate(x, y)))
        parts.append(tag("g", picture.body, transform=translate(x, y + title.height)))
        right, bottom = max(right, x + width), max(bottom, y + title.height + picture.height)
        x += width + SPACE
    return Picture(right + SPACE, bottom + SPACE, join(parts), head.description)


@dataclass
class _Cell:
    words: list[tuple[str, dict[str, str]]]  # pieces of text, each with its SVG attributes
    bar: tuple[float, str] | None = None  # its length as a share, and its colour

    @property
    def width(self) -> float:
        return BAR if self.bar else SIZE * 1.06 * sum(ems(piece) for piece, _ in self.words)


class _Lines(HTMLParser):
    """HTML as lines of cells. Only a table's lines have more than one."""

    BLOCKS = frozenset({"div", "p", "br", "tr", "li", "table"})

    def __init__(self, most_ems: float) -> None:
        super().__init__()
        self.lines, self.most_ems = [[_Cell([])]], most_ems
        self.open: list[tuple[str, dict[str, str]]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        style = dict(rule.partition(":")[::2] for rule in given.get("style", "").split(";"))
        if given.get("class") == "dl-bar":
            self.lines[-1][-1].bar = float(style["width"][:-1]) / 100, style["background-color"]
        elif tag in self.BLOCKS:
            self.lines.append([_Cell([])])
        elif tag in ("td", "th"):
            self.lines[-1].append(_Cell([]))
        look = {"fill": style["color"]} if "color" in style else {}
        look |= {"font_weight": "700"} if tag in ("b", "th") else {}
        look |= {"baseline_shift": "sub", "font_size": "11"} if tag == "sub" else {}
        if look:
            self.open.append((tag, look))

    def handle_endtag(self, tag: str) -> None:
        if self.open and self.open[-1][0] == tag:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        look = {name: value for _, each in self.open for name, value in each.items()}
        for n, word in enumerate(data.split(" ")):
            if len(self.lines[-1]) == 1 and n and self.lines[-1][0].width > self.most_ems * SIZE:
                self.lines.append([_Cell([])])
            self.lines[-1][-1].words.append((f" {word}" if n else word, look))


def as_picture(html: Markup, most_ems: float = WIDEST_TEXT) -> Picture:
    parser = _Lines(most_ems)
    parser.feed(html)
    parser.close()
    lines = [line for line in parser.lines if any(cell.width for cell in line)]
    table = ([cell.width for cell in line] for line in lines if len(line) > 1)
    columns = [max(widths) and max(widths) + 10 for widths in zip_longest(*table, fillvalue=0)]
    parts, width = [], sum(columns)
    for n, line in enumerate(lines):
        for column, cell in enumerate(line):
            x, width = sum(columns[:column]), max(width, cell.width)
            if cell.bar:
                parts.append(rect(x, LINE * n + 4, BAR * cell.bar[0], 14, cell.bar[1]))
            runs = groupby(cell.words, lambda word: word[1])
            spans = [tag("tspan", (piece for piece, _ in run), **look) for look, run in runs]
            parts.append(text(x, LINE * n + SIZE + 1, spans, SIZE, "start"))
    return Picture(width, LINE * len(lines), join(parts), html.striptags())
