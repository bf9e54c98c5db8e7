"""What every lab shares. An event makes a new state, and the controls and the picture show it.

controls, clicks, drags --event--> update --> State --> draw --> Scene --> the frame widget
"""

import math
import operator
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar, Generic, TypeVar
from uuid import uuid4

import ipywidgets as widgets

from dtree_lab.data.keywords import public
from dtree_lab.labs import lifetime, pace, page
from dtree_lab.labs.controls import Control, ControlBar, Controls
from dtree_lab.labs.history import AnyState, History
from dtree_lab.labs.pace import Pace, Slider
from dtree_lab.labs.scene import Cell, Click, Copies, Drag, Event, News, Scene, Set
from dtree_lab.learn import status

Value = TypeVar("Value")
Cause = tuple[Slider | None, int | None]  # the slider that an event moved, and to which stop

MOST_REMEMBERED = 32
MOST_SAVED_STOPS = 200
UNDO, RESET = Set("undo"), Set("reset")
NO_CHANGE = Set("")  # only shows the present state again


class Lab(widgets.VBox, Generic[AnyState]):
    """A subclass defines `controls` and `draw`, and often `update`. All of them are pure."""

    MAIN: Slider = 0  # the slider to reach for first, and the one that a saved page has
    EDITS: ClassVar[tuple[str, ...]] = ()  # the fields of the state that Undo puts back
    SHAPE: ClassVar[tuple[str, ...]] = ()  # those that decide the tree, and so what its nodes mean

    def __init__(self, state: AnyState) -> None:
        self._memory: Any = lru_cache(MOST_REMEMBERED)(operator.call)
        self._drawn = lru_cache(2 * pace.MOST_REACH + 2)(self._draw)
        self._pace, self._serial, self._lock = Pace(), 0, RLock()
        self.state = self.opening = state = self.settle(state, state)
        self.error: Exception | None = None
        self.news = News()
        self._history = History(state, self.EDITS)
        self._last_slider: Slider | None = None
        self._before_slide = state  # as it was when that slider began to move
        self.scene = self._drawn(state)[0]  # before any widget exists, since it may be refused
        layout = widgets.Layout()
        self.bar = ControlBar(self.handle, self._lock, layout, self.MAIN, self.controls(state))
        self._id = uuid4().hex  # of its widget, by which the browser finds its outputs
        self.frame = page.Frame(self._hear, layout=layout, shown=self._message())
        parts = [self.bar, self.frame]
        super().__init__(parts, layout=layout, model_id=self._id, _dom_classes=["dl-lab"])
        lifetime.created(self)

    def controls(self, state: AnyState) -> Controls:
        """The top controls. One that is named after a field of the state sets that field."""
        return {}

    def update(self, state: AnyState, event: Event) -> AnyState:
        """The state after an event. A ValueError refuses it, and is shown to the learner."""
        match event:
            case Set("back" | "next" as way) if main := self.controls(state).get("step"):
                place = main.position + (1 if way == "next" else -1)
                return self.update(state, Set("step", min(max(place, 0), main.stops[-1])))
            case Click("node", node):
                return replace(state, picked=None if node == state.picked else node)
            case Set(name, value) | Click("feature" as name, value) if hasattr(state, name):
                return replace(state, **{name: value})
            case Click("folded", node):
                return replace(state, unfolded=state.unfolded | {node})
        return state

    def settle(self, old: AnyState, new: AnyState) -> AnyState:
        """The new state, with each field within the range that the others now allow.

        The opening state is settled too, and is then both `old` and `new`.
        """
        is_same_tree = all(getattr(old, name) == getattr(new, name) for name in self.SHAPE)
        return new if is_same_tree else replace(new, picked=None, unfolded=frozenset())

    def draw(self, state: AnyState) -> Scene:
        raise NotImplementedError

    def compare(self, before: AnyState, state: AnyState) -> News:
        """What the latest edit changed. The two states differ only in their EDITS."""
        return News()

    def file(self, state: AnyState, name: str) -> tuple[str, bytes]:
        """The name and content of a download."""
        raise ValueError("This lab has nothing to download.")

    def recall(self, function: Callable[..., Value], *given: Any) -> Value:
        """`function(*given)`, remembered, so that a frame redoes only what its move changed."""
        with self._pace.timing(None):
            result: Value = self._memory(function, *given)
        return result

    def handle(self, event: Event, gesture: object = None) -> None:
        """Take an event and show the result. Events of one gesture make one Undo."""
        with self._lock:
            if event == RESET or isinstance(event, Click):
                self.bar.pause()  # or the next tick would replace what was asked for
            slider, position = self._cause(event)
            with self._showing_result((slider, position)), self._pace.timing(slider):
                origin, old = self._origin(slider), self.state
                if event == RESET:
                    new = self.opening
                elif event == UNDO:
                    new = self.settle(old, self._history.undone(old))
                else:
                    new = self.settle(origin, self.update(origin, event))
                self.scene = self._drawn(new)[0]
                self.state, self._last_slider, self._before_slide = new, slider, origin
                gesture = slider if isinstance(slider, str) else gesture  # a top slider sends none
                self._history.record(old, new, gesture, is_undo=event == UNDO)
                if event == RESET:
                    self._history.latest = new
                before = self._history.with_edits(new, self._history.latest)
                self.news = News() if before == new else self.compare(before, new)

    def undo(self) -> None:
        """Take back the latest edit."""
        self.handle(UNDO)

    def reset(self) -> None:
        """Go back to how the lab opened."""
        self.handle(RESET)

    @public
    def save(self, path: str | Path) -> None:
        """Write the lab to a file.

        Args:
            path: Ending in .html, a page whose main slider works with no Python and no network.
                Ending in .svg, .png or .pdf, a picture of the frame that is on screen.

        Example:
            >>> import dtree_lab as dl
            >>> dl.labs.gain().save("gain.html")
        """
        path = Path(path).expanduser()
        with self._lock:
            is_page = path.suffix.lower() in (".html", ".htm")
            path.write_bytes(self._page() if is_page else page.picture(self.scene, path.suffix))

    def close(self) -> None:
        """Free its widgets. Its table and tree stay readable."""
        if "frame" in vars(self):  # a lab that refused its arguments has no widgets
            for part in self.bar, self.frame, self.frame.layout:
                part.close()
            self._drawn.cache_clear()
            self._memory.cache_clear()
            self._history.states.clear()
            super().close()

    def _origin(self, slider: Slider | None) -> AnyState:
        """Every stop of a slider is reached from one state, so a frame drawn ahead is true."""
        is_sliding = slider is not None and slider == self._last_slider
        return self._before_slide if is_sliding else self.state

    @contextmanager
    def _showing_result(self, cause: Cause = (None, None)) -> Iterator[None]:
        """JupyterLab hides what a callback raises, so the frame shows it over the last picture."""
        self.error = None
        try:
            with status.watching(lambda stage: self.frame.send({"working": stage})):
                yield
        except (ValueError, OSError) as refusal:
            self.error = refusal
        except KeyboardInterrupt:
            self.error = ValueError("You interrupted the kernel, so nothing has changed.")
        except Exception as fault:
            self.error = RuntimeError(f"{type(fault).__name__}: {fault}")
            raise
        finally:
            if self.frame.comm:
                self.frame.shown = self._message(cause)
                self.bar.show(self.controls(self.state))

    def _draw(self, state: AnyState) -> tuple[Scene, dict[str, Any]]:
        scene = self.draw(state)
        return scene, scene.to_frame()

    def _message(self, cause: Cause = (None, None)) -> dict[str, Any]:
        """The present frame, with what a frame drawn ahead lacks: news, errors and Undo."""
        self._serial += 1
        controls = self.controls(self.state)
        ids = {name: self.bar.widget(name, control).model_id for name, control in controls.items()}
        sliders = {name: [ids[name], c.position] for name, c in controls.items() if c.stops}
        return {
            **self._drawn(self.state)[1],
            "lab": self._id,
            "serial": self._serial,
            "cause": list(cause),
            "sliders": sliders,
            "main": self.MAIN,
            "undo": bool(self._history.states) if self.EDITS else None,
            "news": [self.news.text, sorted(map(int, self.news.nodes))],
            "error": str(self.error or ""),
            "saved": self._saved_output(),
        }

    def _hear(self, message: dict[str, Any]) -> None:
        """A gesture or a request from the browser."""
        with self._lock:
            match message:
                case {"ahead": slider, "have": have, "ticket": ticket}:
                    self.frame.send({"ticket": ticket, **self._ahead(slider, set(have))})
                case {"download": name}:
                    with self._showing_result():
                        name, content = self.file(self.state, name)
                        self.frame.send({"file": name}, [content])
                case {"click": [kind, mark]}:
                    # A second click can arrive after the first has removed its mark.
                    attribute = f'data-{"node" if kind == "folded" else kind}="{mark}"'
                    is_there = any(attribute in body for _, body in self.frame.shown["panels"])
                    mark = int(mark) if kind != "row" and mark.lstrip("-").isdecimal() else mark
                    self.handle(Click(kind, mark) if is_there or kind == "row" else NO_CHANGE)
                case {"event": [kind, *given]}:
                    kinds = {"set": Set, "drag": Drag, "copies": Copies, "cell": Cell}
                    self.handle(kinds[kind](*given), message.get("gesture"))

    def _slider(self, slider: Slider) -> Control | None:
        control = self.controls(self.state).get(str(slider))
        return control if control and control.stops else None

    def _cause(self, event: Event) -> Cause:
        if isinstance(event, Set) and (control := self._slider(event.name)):
            return event.name, control.position_of(event.value)
        return (event.line, event.count) if isinstance(event, Copies) else (None, None)

    def _frame_at(self, slider: Slider, value: Any) -> dict[str, Any] | None:
        event = Set(slider, value) if isinstance(slider, str) else Copies(slider, value)
        try:
            with self._pace.timing(slider):
                origin = self._origin(slider)
                return self._drawn(self.settle(origin, self.update(origin, event)))[1]
        except ValueError:
            return None

    def _ahead(self, slider: Slider, have: set[int]) -> dict[str, Any]:
        """Frames for a slider's nearest stops. The browser asks again while there are more."""
        control, frames, deadline = self._slider(slider), {}, time.monotonic() + pace.SLICE
        if control is None or not (near := self._pace.within_reach(slider, control)):
            return {"frames": {}, "more": False}
        wanted = [stop for stop in near if stop not in have]
        while wanted and time.monotonic() < deadline:
            stop = wanted.pop(0)
            frames[str(stop)] = self._frame_at(slider, control.stops[stop])
        return {"frames": frames, "more": bool(wanted), "stops": len(control.stops)}

    def _page(self) -> bytes:
        if (main := self._slider(self.MAIN)) is None:
            return page.html_page("", [("", self._drawn(self.state)[1])], 0)
        spacing = math.ceil(len(main.stops) / MOST_SAVED_STOPS)
        chosen = sorted({*range(0, len(main.stops), spacing), main.position})
        frames = [(main.name_of(n), self._frame_at(self.MAIN, main.stops[n])) for n in chosen]
        start = chosen.index(main.position)
        frames[start] = frames[start][0], self._drawn(self.state)[1]  # with what was clicked
        return page.html_page(main.label, frames, start)

    def _saved_output(self) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": str(self.scene.to_still(self.news.text))}

    def __getattr__(self, name: str) -> Any:
        """A control's widget, by its name."""
        if "bar" in vars(self) and name in self.bar.by_name:
            return self.bar.by_name[name]
        raise AttributeError(f"This lab has no attribute {name!r}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.bar.by_name] if "bar" in vars(self) else dir(type(self))

    def __repr__(self) -> str:
        return self.scene.summary if self.error is None else str(self.error)

    _ipython_display_ = None  # ipywidgets 7 would use this, and leave out the still

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        lifetime.shown(self)
        view = {"version_major": 2, "version_minor": 0, "model_id": self._id}
        return {**({page.WIDGET_VIEW: view} if self.comm else {}), **self._saved_output()}
