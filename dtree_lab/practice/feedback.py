"""What a learner is told about an answer. Help is folded away until it is asked for."""

import re
from dataclasses import dataclass
from enum import StrEnum

from markupsafe import Markup

from dtree_lab.views.theme import ACCENT, CHANGED, COLOURS, FAINT


class Judgement(StrEnum):
    NOT_ATTEMPTED = "not attempted"
    NOT_UNDERSTOOD = "not understood"  # no verdict: the message asks for another form
    WRONG = "wrong"
    RIGHT = "right"

    def __repr__(self) -> str:
        return repr(self.value)


INVITATION = "Put your answer in place of the three dots, and run the cell again."
LOOKS = {
    Judgement.NOT_ATTEMPTED: ("○", FAINT, "Not attempted."),
    Judgement.NOT_UNDERSTOOD: ("?", ACCENT, "Not understood."),
    Judgement.WRONG: ("✗", CHANGED, "Wrong."),
    Judgement.RIGHT: ("✓", COLOURS[2], "Right."),
}
# The class stops MathJax from reading a table's dollar signs as formulas. `progress` reads the
# state and the mistake back from a saved cell.
BOX = Markup(
    '<div class="mathjax_ignore" data-state="{state}" data-mistake="{mistake}" '
    'style="border-left:4px solid {colour};padding:4px 12px;line-height:1.5">'
    '<b><span style="color:{colour}">{symbol}</span> {verdict}</b> {message}{folded}</div>'
)
FOLD = Markup(
    '<details><summary style="cursor:pointer"><b>{}</b></summary>'
    '<div style="margin:2px 0 6px">{}</div>{}</details>'
)


@dataclass(frozen=True, repr=False)
class Feedback:
    """A verdict on one answer. It displays itself in a notebook."""

    state: Judgement
    message: str
    hints: tuple[str, ...] = ()
    solution: str = ""
    mistake: str = ""  # the short name of the wrong method, if it is known
    partly: float = 0.0  # the share of a wrong tree that is right
    has_code: bool = True  # whether `backticks` mark code, or may be part of a user's own words

    @property
    def correct(self) -> bool:
        return self.state is Judgement.RIGHT

    @property
    def share(self) -> float:
        """How much of the answer is right, from 0 to 1."""
        return 1.0 if self.correct else self.partly

    def __bool__(self) -> bool:
        """So that `assert dl.check(...)` fails on a wrong answer."""
        return self.correct

    def __repr__(self) -> str:
        return f"{LOOKS[self.state][2]} {self.message}".strip()

    def _repr_html_(self) -> str:
        symbol, colour, verdict = LOOKS[self.state]
        folded = FOLD.format("Solution", self._solution(), "") if self.solution else Markup()
        for number, hint in reversed(list(enumerate(self.hints, 1))):
            folded = FOLD.format(f"Hint {number} of {len(self.hints)}", self._prose(hint), folded)
        return BOX.format(
            state=self.state.value,
            mistake=self.mistake,
            colour=colour,
            symbol=symbol,
            verdict=verdict,
            message=self._prose(self.message),
            folded=folded,
        )

    def _prose(self, text: str) -> Markup:
        pieces = re.split("`([^`]+)`", text) if self.has_code else [text]
        pieces[1::2] = map(Markup("<code>{}</code>").format, pieces[1::2])
        return Markup('<span style="white-space:pre-wrap">{}</span>').format(Markup().join(pieces))

    def _solution(self) -> Markup:
        if self.has_code and self.solution.startswith(("def ", "from ", "import ")):
            return Markup('<pre style="overflow:auto"><code>{}</code></pre>').format(self.solution)
        return self._prose(self.solution)
