"""Sheets, keys and reports are lists of blocks. This shows them as text or HTML, and saves them."""

import base64
import re
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from markupsafe import Markup

from dtree_lab.api.reports import Report
from dtree_lab.api.tree import Tree
from dtree_lab.views.formula import Working
from dtree_lab.views.markup import FONT, flush_left, html_table, join, still, tag

# A str is a paragraph, and a list is a table of sentences with its headings first.
Block: TypeAlias = str | Markup | list[list[Any]] | pd.DataFrame | Working | Tree | Report
STYLE = Markup(f"""
@page {{margin: 16mm}}
body {{font: 10.5pt/1.45 {FONT}; max-width: 48em; margin: auto; color: #000; background: #fff}}
h2 {{font-size: 17pt; margin: 0 0 .4em}}
h4 {{margin: 1.2em 0 .5em}}
p {{margin: .5em 0}}
table {{border-collapse: collapse; margin: .6em 0; break-inside: avoid}}
th, td {{border: 1px solid #888; padding: 1px 10px; text-align: left}}
article + article {{break-before: page}}
h4, .dl-say, .dl-title {{break-after: avoid}}
h4, .dl-sheet section, .dl-working, img {{break-inside: avoid}}
.dl-working {{font-size: 9.5pt; line-height: 1.25; margin: .7em 0 .7em 1em}}
.dl-sheet h2::after {{content: "Name: ________________"; float: right; font: 10.5pt/2.2 {FONT}}}
img {{max-width: 100%}}
.dl-room {{height: calc(var(--lines) * 7mm)}}
""")


class Page:
    """Anything that displays itself as its blocks."""

    def blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def to_html(self) -> Markup:
        return tag("article", map(as_html, self.blocks()))

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self.blocks()))

    def _repr_html_(self) -> Markup:
        return still(self.to_html())


def as_html(block: Block) -> Markup:
    match block:
        case Markup():
            return block
        case list():
            head, *rows = (map(flush_left, row) for row in block)
            return html_table(head, rows)
        case pd.DataFrame():
            return html_table([block.index.name, *map(str, block)], block.itertuples(name=None))
        case Working():
            title = tag("div", tag("i", block.title), class_="dl-title")
            return tag("div", title, block.to_html(), class_="dl-working")
        case Tree():
            source = f"data:image/svg+xml;base64,{base64.b64encode(block.export('.svg')).decode()}"
            return tag("p", tag("img", alt=f"The tree: {'; '.join(block.rules())}", src=source))
        case Report():
            return block.to_html()
    return tag("p", block)


def _as_text(block: Block) -> str:
    match block:
        case Markup():
            return block.striptags()
        case list():
            return "\n".join(join(row, " | ").striptags().removesuffix(" |") for row in block)
        case pd.DataFrame():
            return block.rename_axis(None).to_string()
    return str(block)


def html_file(title: str, articles: Iterable[Markup]) -> str:
    """A file that needs nothing else to show or print."""
    head = tag("head", tag("meta", charset="utf-8"), tag("title", title), tag("style", STYLE))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', articles), lang='en')}\n"


def file_stems(names: list[str]) -> list[str]:
    """People's names as file names. A number in front defuses those that Windows keeps, as Aux."""
    safe = (re.sub(r'[<>:"/\\|?*.\s\0-\x1f]+', " ", name).strip()[:40] for name in names)
    return [f"{n:0{len(str(len(names)))}} {name}".strip() for n, name in enumerate(safe, 1)]


def write_new(folder: str | Path, files: Mapping[str, str | bytes]) -> list[Path]:
    """If any name is taken, all get the same new number, so that they still belong together."""
    folder = Path(folder).expanduser()
    if folder.is_file():
        raise ValueError(f"{str(folder)!r} is a file. Give a folder to save in.")
    for copy in count(1):
        number = f" ({copy})" if copy > 1 else ""
        paths = [(folder / name).with_stem(Path(name).stem + number) for name in files]
        if not any(path.exists() for path in paths):
            break
    for path, content in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
    return paths
