"""Lines of arithmetic, written once and spelt as text, HTML, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from dtree_lab.views.theme import escape, one_line, still


@dataclass(frozen=True)
class Word:
    """A user's text inside a formula."""

    text: str


@dataclass(frozen=True)
class Fraction:
    top: str
    bottom: str


@dataclass(frozen=True)
class Sub:
    of: "str | Word"


Token: TypeAlias = str | Word | Fraction | Sub


@dataclass(frozen=True)
class Step:
    """A sentence, then `subject = sum = result`. A step may be only the sentence."""

    say: str
    subject: tuple[Token, ...] = ()
    sum: tuple[Token, ...] = ()
    result: str = ""

    def spelt(self, spell: Callable[[Token], str], result: str = " {}") -> str:
        sides = ["".join(map(spell, side)) for side in (self.subject, self.sum) if side]
        return f"{' = '.join(sides)} ={result.format(spell(self.result))}" if sides else ""


@dataclass(frozen=True, repr=False)
class Working:
    """A calculation, step by step. It displays itself, and exports as Markdown or LaTeX."""

    title: str
    steps: tuple[Step, ...]

    def __repr__(self) -> str:
        lines = [self.title]
        for step in self.steps:
            lines += filter(None, [step.say, f"    {step.spelt(_text)}" * bool(step.subject)])
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return still(f"<p><b>{escape(self.title)}</b></p>{self.to_html()}")

    def to_html(self) -> str:
        say = '<div class="dl-say" style="margin-top:5px">{}</div>'
        line = '<div class="dl-sum" style="margin-left:24px">{}</div>'
        return "".join(
            say.format(escape(step.say)) * bool(step.say)
            + line.format(step.spelt(_html, "&nbsp;<b>{}</b>")) * bool(step.subject)
            for step in self.steps
        )

    def to_markdown(self) -> str:
        """Plain Markdown, with no formulas to typeset, so that it reads the same everywhere."""
        lines = [f"**{_markdown(self.title)}**"]
        for step in self.steps:
            formula = step.spelt(lambda token: _markdown(_text(token)), " **{}**")
            lines += filter(None, [_markdown(step.say), formula and f"> {formula}"])
        return "\n\n".join(lines) + "\n"

    def to_latex(self) -> str:
        """A fragment that needs amsmath, and for Chinese also ctex or xeCJK."""
        lines = [rf"\textbf{{{_latex_text(self.title)}}}"]
        for step in self.steps:
            formula = step.spelt(_latex)  # inline, so that a long sum can break across lines
            lines += filter(
                None, [_latex_text(step.say), formula and rf"\quad $\displaystyle {formula}$"]
            )
        return "\n\n".join(lines) + "\n"

    def export(self, suffix: str) -> str:
        spellings = {".md": self.to_markdown, ".tex": self.to_latex, ".txt": self.__repr__}
        if suffix.lower() not in spellings:
            raise ValueError(f"The working saves as {', '.join(spellings)}, not as {suffix!r}.")
        return spellings[suffix.lower()]()

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.export(Path(path).suffix), encoding="utf-8")


def joined(separator: str, terms: Iterable[tuple[Token, ...]]) -> tuple[Token, ...]:
    return tuple(token for term in terms for token in (separator, *term))[1:]


def _text(token: Token) -> str:
    match token:
        case Word(text):
            return one_line(text)
        case Fraction(top, bottom):
            return f"{top}/{bottom}"
        case Sub(of):
            return f"_{_text(of)}"
    return token


def _html(token: Token) -> str:
    return f"<sub>{_html(token.of)}</sub>" if isinstance(token, Sub) else escape(_text(token))


def _markdown(text: str) -> str:
    # An entity, because Jupyter and GitHub disagree on what a backslash does to a dollar sign.
    escaped = re.sub(r"[\\`*_\[\]<>&#~|!]|^[-+]", r"\\\g<0>", one_line(text))
    return escaped.replace("$", "<span>&#36;</span>")


_LATEX_TEXT: dict[Any, str] = {ord(char): "\\" + char for char in "&%$#_{}"} | {
    ord(char): rf"\text{name}{{}}"
    for char, name in zip(
        '\\~^<>|"…',
        [
            "backslash",
            "asciitilde",
            "asciicircum",
            "less",
            "greater",
            "bar",
            "quotedbl",
            "ellipsis",
        ],
        strict=True,
    )
}
_LATEX_MATHS = {
    "−": "-",
    "×": r"\times ",
    "log₂": r"\log_2",
    "²": "^2",
    "|": r"\mid ",
    "…": r"\dots ",
}


def _latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX_TEXT).replace("--", "-{}-")


def _latex(token: Token) -> str:
    match token:
        case Word(text):
            return rf"\text{{{_latex_text(text)}}}"
        case Fraction(top, bottom):
            return rf"\frac{{{top}}}{{{bottom}}}"
        case Sub(of):
            return f"_{{{_latex(of)}}}"
    pieces = re.compile(r"log₂|[−×²|…]|[A-Za-z_]{2,}")
    return pieces.sub(lambda m: _LATEX_MATHS.get(m[0], rf"\mathrm{{{_latex_text(m[0])}}}"), token)
