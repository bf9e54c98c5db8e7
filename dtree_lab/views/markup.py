"""HTML and SVG that are safe by type: a `str` is always text, and only `Markup` is markup."""

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

FONT = "system-ui,'Segoe UI','Microsoft YaHei','Noto Sans CJK SC',sans-serif"
INK = "currentColor"
PAPER = "var(--jp-layout-color0,#fff)"
NBSP = "\N{NO-BREAK SPACE}"

_VOID = frozenset({"br", "hr", "img", "input", "meta"})
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAMESPACE = "http://www.w3.org/2000/svg"
# An image cannot see the notebook's variables, so it follows the colour scheme around it.
_DARK = "@media(prefers-color-scheme:dark){svg{--jp-layout-color0:#111;--jp-ui-font-color1:#eee}}"


def tag(element: str, /, *children: Any, **attributes: Any) -> Markup:
    """An element. Text is escaped, lists of children are opened, and None is left out.

    >>> tag("td", "a < b", class_="wide", data_row=3)
    Markup('<td class="wide" data-row="3">a &lt; b</td>')
    """
    start = element
    for name, value in attributes.items():
        if isinstance(value, float):
            start += f' {_attribute_name(name)}="{value:.6g}"'
        elif value is not None:
            start += f' {_attribute_name(name)}="{_escaped(str(value))}"'
    return Markup(f"<{start}>" if element in _VOID else f"<{start}>{_spelt(children)}</{element}>")


def join(children: Iterable[Any], separator: str = "") -> Markup:
    """Text and markup end to end, by the same rules as the children of a tag."""
    return Markup(_spelt(separator).join(_spelt(child) for child in children if child is not None))


def html_table(head: Iterable[Any], rows: Iterable[Iterable[Any] | Markup]) -> Markup:
    """A table. A row is its cells, or a finished <tr>."""
    top = tag("tr", (tag("th", cell) for cell in head))
    body = (row if isinstance(row, Markup) else table_row(row) for row in rows)
    return tag("table", tag("thead", top), tag("tbody", body), class_="dl-table")


def table_row(cells: Iterable[Any], **attributes: Any) -> Markup:
    return tag("tr", (tag("td", cell) for cell in cells), **attributes)


def flush_left(content: Any) -> Markup:
    """For a table's cell of words, which JupyterLab would push to the right."""
    return tag("div", content, style="text-align:left")


def row_id(name: object) -> str:
    """A row's name as one word, for `data-row`."""
    return re.sub(r"[\s%]", lambda found: quote(found[0]), str(name))


@dataclass(frozen=True)
class Picture:
    """An SVG drawing, with a description for screen readers. Inside a tag it shows live."""

    width: float
    height: float
    body: Markup
    description: str
    attributes: Mapping[str, Any] = field(default_factory=dict)  # of the live <svg>

    def __html__(self) -> Markup:
        return self.svg(self.body, **self.attributes)

    def still(self) -> Markup:
        """An <img>, which shows in a notebook that is neither running nor trusted."""
        data = base64.b64encode(self.svg(tag("style", _DARK), self.body).encode()).decode()
        source = f"data:image/svg+xml;base64,{data}"
        return tag("img", alt=self.description, style="max-width:none", src=source)

    def svg(self, *body: Any, **attributes: Any) -> Markup:
        width, height = round(self.width), round(self.height)
        look = f"color:var(--jp-ui-font-color1,#222);background:{PAPER};font-family:{FONT}"
        frame = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
        named = {"xmlns": _NAMESPACE, "role": "img", "aria_label": self.description}
        return tag("svg", body, **{**named, **frame, "fill": INK, "style": look, **attributes})


def still(*children: Any) -> Markup:
    """What `_repr_html_` returns. The class stops MathJax from reading dollar signs as formulas."""
    shown = (child.still() if isinstance(child, Picture) else child for child in children)
    return tag("div", shown, class_="mathjax_ignore dl-still")


def _spelt(child: Any) -> str:
    if isinstance(child, Markup):
        return child
    if isinstance(child, str):
        return _escaped(child)
    if child is None:
        return ""
    if hasattr(child, "__html__"):
        return str(child.__html__())
    return "".join(map(_spelt, child)) if isinstance(child, Iterable) else _escaped(str(child))


@lru_cache(maxsize=256)
def _attribute_name(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def _escaped(text: str) -> str:
    return str(escape(text if text.isprintable() else _NOT_IN_XML.sub(" ", text)))
