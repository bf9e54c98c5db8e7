"""The browser's side of a lab: the widget that shows its frames, and the files that it saves as."""

import json
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

import anywidget
import traitlets
from markupsafe import Markup

from dtree_lab.data.read import MOST_BYTES
from dtree_lab.labs.scene import Scene
from dtree_lab.views.markup import tag

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def _source(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text("utf-8")


# A widget is one module, so the modules go end to end, without their imports of each other.
SCRIPT = "".join(
    re.sub(r"(?m)^import .*\n", "", _source(f"{name}.js"))
    for name in ("panel", "frame", "gestures", "kernel", "widget")
)
SCRIPT += f"addStyle({json.dumps(_source('lab.css'))});\n"


class Frame(anywidget.AnyWidget):
    """The picture and the table editor."""

    _esm = SCRIPT
    shown = traitlets.Dict().tag(sync=True)
    most_bytes = traitlets.Int(MOST_BYTES).tag(sync=True)

    def __init__(self, hear: Callable[[dict[str, Any]], None], **traits: Any) -> None:
        super().__init__(**traits, _dom_classes=["dl-holder"])
        self._hear, self._upload = hear, bytearray()
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[bytes]) -> None:
        """An upload comes in pieces, since a server closes its socket on a large message."""
        if "upload" not in message:
            self._hear(message)
            return
        self._upload[message["start"] :] = b"".join(buffers)
        if len(self._upload) >= message["size"]:
            content, self._upload = bytes(self._upload), bytearray()
            self._hear({"event": ["set", message["upload"], (message["name"], content)]})


def html_page(label: str, frames: Sequence[tuple[str, Any]], start: int) -> bytes:
    """A page with one slider, from its stops' names and frames."""
    given = json.dumps([label, frames, start], ensure_ascii=False).replace("<", "\\u003c")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", "A decision tree lab"),
    ]
    script = tag("script", Markup(f"{SCRIPT}\nstandalone(...{given});"), type="module")
    body = tag("body", tag("div", class_="dl-lab dl-alone"), script)
    return f"<!doctype html>{tag('html', tag('head', head), body, lang='en')}".encode()


def picture(scene: Scene, suffix: str) -> bytes:
    if suffix.lower() not in (".svg", ".png", ".pdf"):
        raise ValueError(f"A lab saves as .html, .svg, .png or .pdf, not as {suffix!r}.")
    from dtree_lab.views.files import export
    from dtree_lab.views.slide import slide

    return export(slide(scene.caption, scene.panels), suffix)
