"""A lab's top controls: described from its state, and shown as ordinary ipywidgets."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets as widgets

from dtree_lab.data.dataset import Schema
from dtree_lab.labs.scene import Set


@dataclass(frozen=True)
class Control:
    kind: Any  # a class of ipywidgets
    label: str
    traits: Mapping[str, Any]
    stops: Sequence[Any] = ()  # a slider's values
    role: str = ""  # a CSS class

    @property
    def position(self) -> int:
        return self.position_of(self.traits["value"])

    def position_of(self, value: Any) -> int:
        """A slider's stop, counted as the browser counts it."""
        if "options" in self.traits:
            return self.stops.index(value)
        return int(round((value - self.traits["min"]) / self.traits["step"]))

    def name_of(self, position: int) -> str:
        options = self.traits.get("options")
        return str(options[position][0] if options else self.stops[position])


Controls = dict[str, Control]


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Control:
    """Whole numbers, unless the step is a float."""
    traits: dict[str, Any] = {"min": low, "max": high, "step": step, "value": value}
    if isinstance(step, int):
        return Control(widgets.IntSlider, label, traits, range(int(low), int(high) + 1, step))
    stops = [round(low + n * step, 10) for n in range(round((high - low) / step) + 1)]
    traits["readout_format"] = f".{len(f'{step:f}'.rstrip('0').partition('.')[2])}f"
    return Control(widgets.FloatSlider, label, traits, stops)


def scale(label: str, value: Any, options: Iterable[tuple[Any, Any]]) -> Control:
    """A slider whose stops are (label, value) pairs."""
    traits = _options(value, options)
    return Control(widgets.SelectionSlider, label, traits, [v for _, v in traits["options"]])


def dropdown(label: str, value: Any, options: Iterable[tuple[Any, Any]]) -> Control:
    """A choice among (label, value) pairs. No value may be None."""
    return Control(widgets.Dropdown, label, _options(value, options))


def toggles(label: str, value: Any, options: Iterable[tuple[Any, Any]]) -> Control:
    return Control(widgets.ToggleButtons, label, _options(value, options))


def switch(label: str, value: bool) -> Control:
    return Control(widgets.Checkbox, label, {"indent": False, "value": value})


def button(label: str, enabled: bool = True) -> Control:
    return Control(widgets.Button, label, {"disabled": not enabled})


def text_box(label: str, value: str, example: str = "", live: bool = False) -> Control:
    """One line of text. It reports on Enter or on leaving, or at every key if it is live."""
    traits = {"placeholder": example, "continuous_update": live, "value": value}
    return Control(widgets.Text, label, traits)


def text_area(label: str, value: str, example: str = "", live: bool = False) -> Control:
    return Control(widgets.Textarea, label, text_box(label, value, example, live).traits)


def play(value: int, high: int) -> Control:
    traits = {"interval": 1500, "show_repeat": False, "min": 0, "max": high, "value": value}
    return Control(widgets.Play, "play", traits)


def upload(label: str) -> Control:
    """A button whose event has the value (the file's name, its bytes)."""
    return Control(widgets.Button, label, {"icon": "upload"}, role="dl-upload")


def feature_options(schema: Schema) -> list[tuple[Hashable, int]]:
    return [(name, index) for index, name in enumerate(schema.names)]


class ControlBar(widgets.HBox):
    """Keeps a widget for each control, and reports only the moves that it did not make."""

    def __init__(
        self,
        report: Callable[[Set], None],
        lock: Any,
        layout: Any,
        main: object,
        controls: Controls,
    ) -> None:
        self.by_name: dict[str, Any] = {}
        self._report, self._lock, self._is_showing = report, lock, False
        self._styles: dict[Any, Any] = {}
        self._shared_layout, self._main = layout, main
        children = [self.widget(name, control) for name, control in controls.items()]
        super().__init__(children, layout=layout, _dom_classes=["dl-controls"])

    def widget(self, name: str, control: Control) -> Any:
        if name not in self.by_name:
            # A layout or a style is one more widget for the browser to build, so they are shared.
            style = control.kind.style.klass
            self._styles[style] = self._styles.get(style) or style()
            role = "dl-main" if name == self._main else control.role
            made = self.by_name[name] = control.kind(
                **_traits(control),
                layout=self._shared_layout,
                style=self._styles[style],
                _dom_classes=[f"dl-control-{name}", *role.split()],
            )
            if control.kind is not widgets.Button:
                made.observe(partial(self._moved, name), "value")
            elif not control.role:  # the frame's script handles uploads
                made.on_click(lambda _: self._report(Set(name)))
        return self.by_name[name]

    def show(self, controls: Controls) -> None:
        self._is_showing = True
        try:
            self.children = [self.widget(name, control) for name, control in controls.items()]
            for widget, control in zip(self.children, controls.values(), strict=True):
                traits = _traits(control)
                if "max" in traits:  # widen first, so that the old range never holds the value back
                    widget.max = max(widget.max, traits["max"])
                    widget.min = min(widget.min, traits["min"])
                    widget.value = traits["value"]
                for trait, value in traits.items():
                    if getattr(widget, trait) != value:
                        setattr(widget, trait, value)
        finally:
            self._is_showing = False

    def pause(self) -> None:
        for widget in self.by_name.values():
            for trait in "playing", "_playing":  # in ipywidgets 8 and 7
                if widget.has_trait(trait):
                    widget.set_trait(trait, False)

    def close(self) -> None:
        for part in [*self.by_name.values(), *self._styles.values()]:
            part.close()
        super().close()

    def _moved(self, name: str, change: Any) -> None:
        with self._lock:  # a move on another thread waits, and is then not taken for our own
            if not self._is_showing:
                value = change["new"]
                self._report(Set(name, round(value, 10) if isinstance(value, float) else value))


def _options(value: Any, options: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """The browser tells options apart by their labels, so a repeated one gets an unseen mark."""
    labelled: dict[str, Any] = {}
    for label, option in options:
        text = str(label)
        while text in labelled:
            text += "\N{ZERO WIDTH SPACE}"
        labelled[text] = option
    return {"options": tuple(labelled.items()), "value": value}


def _traits(control: Control) -> dict[str, Any]:
    # MathJax typesets a description, and would read the text between two dollars as a formula.
    return {"description": control.label.replace("$", "＄"), **control.traits}
