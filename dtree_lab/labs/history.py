"""A lab's earlier states, for Undo and for saying what an edit changed."""

from collections import deque
from dataclasses import replace
from typing import Generic, TypeVar

from dtree_lab.labs.scene import State

AnyState = TypeVar("AnyState", bound=State)
MOST_UNDOS = 100


class History(Generic[AnyState]):
    def __init__(self, opening: AnyState, edits: tuple[str, ...]) -> None:
        self.states: deque[AnyState] = deque(maxlen=MOST_UNDOS)  # one from before each gesture
        self.latest = opening  # the state before the latest gesture, or before the latest Undo
        self._edits = edits
        self._gesture: object = None

    def with_edits(self, state: AnyState, source: AnyState) -> AnyState:
        return replace(state, **{name: getattr(source, name) for name in self._edits})

    def undone(self, state: AnyState) -> AnyState:
        return self.with_edits(state, self.states[-1]) if self.states else state

    def record(self, old: AnyState, new: AnyState, gesture: object, is_undo: bool) -> None:
        """Keep `old` if this is the first edit of its gesture."""
        if is_undo and self.states:
            self.states.pop()
            self.latest, self._gesture = old, None
        elif self.with_edits(new, old) == new:
            return
        elif gesture is None or gesture != self._gesture:
            self.states.append(old)
            self.latest, self._gesture = old, gesture
        elif self.undone(new) == new:  # the gesture is back where it began
            self.states.pop()
            self._gesture = None
