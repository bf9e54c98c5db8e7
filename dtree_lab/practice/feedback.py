"""What a learner is told about an answer. Help is folded away until it is asked for."""

import html
import re
from dataclasses import dataclass
from typing import Literal

from dtree_lab.views.theme import CHANGED, COLOURS, FAINT, escape, still

State = Literal["not attempted", "wrong", "right"]
LOOKS = {"not attempted": ("○", FAINT), "wrong": ("✗", CHANGED), "right": ("✓", COLOURS[2])}


@dataclass(frozen=True, repr=False)
class Feedback:
    """A verdict. `mistake` is the short name of the slip behind a wrong answer, if it is known."""

    state: State
    message: str
    hints: tuple[str, ...] = ()
    solution: str = ""
    mistake: str = ""
    has_code: bool = True  # whether `backticks` mark code, or may be part of a user's own words

    def __post_init__(self) -> None:
        if self.state not in LOOKS:
            raise ValueError(f"state must be one of {list(LOOKS)}, not {self.state!r}.")

    @property
    def correct(self) -> bool:
        return self.state == "right"

    def __bool__(self) -> bool:
        """So that `assert dl.check(...)` fails on a wrong answer."""
        return self.correct

    def __repr__(self) -> str:
        return f"{self.state.capitalize()}. {self.message}".strip()

    def _repr_html_(self) -> str:
        symbol, colour = LOOKS[self.state]
        folded = _folded("Solution", self._solution()) if self.solution else ""
        for number, hint in reversed(list(enumerate(self.hints, 1))):
            title = f"Hint {number} of {len(self.hints)}"
            body = f'<div style="margin:2px 0 6px">{self._prose(hint)}</div>'
            folded = _folded(title, body + folded)
        return still(
            f'<div style="border-left:4px solid {colour};padding:4px 12px;line-height:1.5">'
            f'<b><span style="color:{colour}">{symbol}</span> {self.state.capitalize()}.</b> '
            f"{self._prose(self.message)}{folded}</div>"
        )

    def _prose(self, text: str) -> str:
        markup = "<br>".join(map(escape, text.split("\n")))
        return re.sub("`([^`]+)`", r"<code>\1</code>", markup) if self.has_code else markup

    def _solution(self) -> str:
        if self.solution.startswith("def ") and "\n" in self.solution:
            return f'<pre style="margin:6px 0"><code>{html.escape(self.solution)}</code></pre>'
        return f"<div>{self._prose(self.solution)}</div>"


def _folded(title: str, body: str) -> str:
    return f'<details><summary style="cursor:pointer"><b>{title}</b></summary>{body}</details>'
