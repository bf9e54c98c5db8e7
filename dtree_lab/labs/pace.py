"""How long a lab's steps take, which decides how many of a slider's stops it draws ahead."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dtree_lab.labs.controls import Control

Slider = str | int  # a top slider's name, or the line of a row's slider

BUDGET = 0.12  # seconds of drawing ahead around a slider's position
SLICE = 0.008  # seconds of it for one request, which is as long as an edit has to wait
MOST_REACH = 16  # stops on either side


class Pace(dict[object, float]):
    """Seconds for a step of each top slider, of the rows' sliders, and for a fit (None)."""

    @contextmanager
    def timing(self, slider: Slider | None) -> Iterator[None]:
        started, n_modules, kind = time.thread_time(), len(sys.modules), _kind(slider)
        yield
        if len(sys.modules) == n_modules:  # an import is paid for only once
            fading = 1 if slider is None else 0.5  # a slow step is soon forgotten, a slow fit never
            self[kind] = max(time.thread_time() - started, fading * self.get(kind, 0))

    def within_reach(self, slider: Slider, control: Control) -> list[int]:
        """The stops that there is time to draw, nearest first."""
        cost, position = self.get(_kind(slider), self.get(None, 0)), control.position
        reach = min(int(BUDGET / 2 / max(cost, 1e-4)), MOST_REACH)
        near = range(max(position - reach, 0), min(position + reach + 1, len(control.stops)))
        return sorted(near, key=lambda stop: abs(stop - position)) if reach else []


def _kind(slider: Slider | None) -> object:
    """The rows' sliders all cost alike."""
    return int if isinstance(slider, int) else slider
