"""What every lab shares: controls on top, and one HTML widget that holds the whole picture.

One widget means one message a move, so the plots, the arithmetic and the tree never part company.
"""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import ipywidgets as widgets

from dtree_lab.labs import lifetime
from dtree_lab.learn import progress
from dtree_lab.views.formula import Working
from dtree_lab.views.theme import ems, escape, still

_CSS, _SCRIPT = (files(__package__).joinpath(n).read_text("utf-8") for n in ("lab.css", "lab.js"))
# A <script> in an HTML widget never runs, but a <style>'s onload does.
_STYLE = f'<style onload="{html.escape(_SCRIPT)}">{_CSS}</style>'


@dataclass(frozen=True)
class Scene:
    """One frame of a lab. Its panels fill the areas a, b, c... of a CSS `grid` template."""

    caption: str  # HTML
    summary: str  # its numbers as plain text, for tests and for places without pictures
    panels: Sequence[tuple[str, str]] = ()  # (heading, content), both HTML
    grid: str = "'a' 1fr / 1fr"
    overlay: str = ""  # marks that lie over the table editor
    narrow_grid: str = ""  # the template for a narrow frame, if it needs another

    def to_html(self) -> str:
        panels = "".join(
            f'<div class="dl-panel" style="grid-area:{chr(ord("a") + n)}">'
            + f'<div class="dl-heading">{heading}</div>' * bool(heading)
            + f'<div class="dl-content">{content}</div></div>'
            for n, (heading, content) in enumerate(self.panels)
        )
        long = " dl-long" * (ems(re.sub("<.*?>", "", self.caption)) > 92)
        grids = f"--dl-wide:{self.grid};--dl-narrow:{self.narrow_grid or self.grid}"
        return (
            '<div class="dl-scene mathjax_ignore">'
            f'<div class="dl-caption{long}">{self.caption}</div>'
            f'<div class="dl-grid" style="{grids}">{panels}</div></div>' + self.overlay
        )

    def to_still(self) -> str:
        block = "display:inline-block;vertical-align:top;max-width:100%;overflow:auto;margin:8px"
        panels = "".join(
            f'<div style="{block}"><div><b>{h}</b></div>{c}</div>' for h, c in self.panels
        )
        note = "<p><i>A still picture of the lab. Run the cell to use its controls.</i></p>"
        return still(f"<p>{self.caption}</p>{panels}{note}")


class Lab(widgets.VBox):
    """A subclass makes its controls, wires them with `on`, calls `start` and defines `draw`."""

    main: Any  # the slider to reach for first

    def __init__(self) -> None:
        super().__init__()
        self.add_class("dl-lab")
        self.frame = widgets.HTML().add_class("dl-frame")
        self.scene = Scene("", "")
        self.error: Exception | None = None
        self.unlisted: list[Any] = []  # widgets that may be out of `children`, yet must be closed
        self._busy = True
        lifetime.created(self)

    def draw(self) -> Scene:
        raise NotImplementedError

    def start(self, main: Any, *rows: Iterable[Any], beside: Any = None) -> None:
        """Lay out rows of controls over the picture, and draw the first frame."""
        self.main = main.add_class("dl-main")
        style = widgets.HTML(_STYLE).add_class("dl-style")
        body = widgets.HBox([*filter(None, [beside]), self.frame]).add_class("dl-body")
        self.children: Sequence[Any] = [style, *(row_of(row) for row in rows), body]
        self._busy = False
        self.act()

    def on(self, control: Any, action: Callable[[], object] | None = None) -> Any:
        """Redraw when the control moves, after doing `action`."""
        if isinstance(control, widgets.Button):
            control.on_click(lambda _: self.act(action))
        else:
            control.observe(lambda _: self.act(action), "value")
        return control

    def act(self, action: Callable[[], object] | None = None) -> None:
        """Do something and redraw. Controls that move meanwhile were moved by us: no news."""
        if self._busy:
            return
        self._busy, self.error, notice = True, None, ""
        try:
            with progress.watching(self.say):
                try:
                    if action:
                        action()
                finally:
                    self.scene = self.draw()
        except (Exception, KeyboardInterrupt) as error:
            # JupyterLab hides what an observer raises, so the frame shows it over the last picture.
            self.error = error if isinstance(error, Exception) else ValueError("Interrupted.")
            is_mistake = isinstance(self.error, ValueError | OSError)
            message = self.error if is_mistake else f"{type(error).__name__}: {error}"
            notice = f'<div class="dl-error mathjax_ignore" role="alert">{escape(message)}</div>'
            if not is_mistake:
                raise
        finally:
            self._busy = False
            self.frame.value = self.scene.to_html() + notice

    def say(self, stage: str) -> None:
        """Show how far slow work has come."""
        if stage:
            status = f'<div class="dl-status" role="status">Working: {escape(stage)}</div>'
            self.frame.value = self.scene.to_html() + status

    def close(self) -> None:
        """Free its widgets. Its table and tree stay readable."""
        parts, self.unlisted = [*self.children, *getattr(self, "unlisted", ())], []
        super().close()
        self.children = ()
        lifetime.close_all([*parts, self.layout])

    def __repr__(self) -> str:
        return self.scene.summary if self.error is None else str(self.error)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        lifetime.shown(self)
        live = super()._repr_mimebundle_(**options) if self.comm else {}
        return {**live, "text/plain": repr(self), "text/html": self.scene.to_still()}


def row_of(controls: Iterable[Any]) -> Any:
    return widgets.HBox(list(controls)).add_class("dl-controls")


def slider(description: str, value: int, low: int, high: int, step: int = 1) -> Any:
    return widgets.IntSlider(value, low, high, step, description=description)


def dropdown(description: str, options: Iterable[tuple[Any, Any]], value: Any = None) -> Any:
    """A choice among (label, value) pairs, the first unless `value` says otherwise."""
    control = widgets.Dropdown(options=labelled(options), description=description)
    if value is not None:
        control.value = value
    return control


def labelled(options: Iterable[tuple[Any, Any]]) -> list[tuple[str, Any]]:
    return [(str(label), value) for label, value in options]


def switch(description: str, value: bool = False) -> Any:
    return widgets.Checkbox(value, description=description, indent=False)


def button(description: str) -> Any:
    return widgets.Button(description=description)


def working_panel(working: Working, terse: bool = False) -> tuple[str, str]:
    """The arithmetic, scrolled to its conclusion. A terse panel leaves out the sentences."""
    # Two columns save height, but only while nothing has to be scrolled.
    is_short = sum(len(line) for line in repr(working).splitlines() if line[:1] == " ") < 330
    style = "dl-working" + " dl-terse" * terse + " dl-columns" * (terse and is_short)
    return escape(working.title), f'<div class="{style}"><div>{working.to_html()}</div></div>'
