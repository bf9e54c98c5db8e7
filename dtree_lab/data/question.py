"""The keywords of `read`, and the question that it raises when it needs one of them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from dtree_lab.data.frames import Names

Name = str | int


class ReadOptions(TypedDict, total=False):
    """A keyword that is left out is decided from the file."""

    target: Name
    weights: Name
    ignore: Names
    categorical: Names
    numeric: Names
    row_names: Name | Literal[False]
    header: bool | int
    cells: str
    sheet: str | int
    encoding: str
    sep: str
    decimal: Literal[".", ","]
    ditto: bool
    merge: bool


class Choice(NamedTuple):
    """One answer: what it means, and the keywords of `read` that give it."""

    label: str
    keywords: dict[str, Any]


class Question(ValueError):
    """A doubt and its place. Reading again with a choice's keywords added settles it."""

    def __init__(self, doubt: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(doubt)
        self.doubt, self.choices = doubt, list(choices)

    def __str__(self) -> str:
        lines = [self.doubt]
        for label, keywords in self.choices:
            call = ", ".join(f"{keyword}={value!r}" for keyword, value in keywords.items())
            lines.append(f"  {label}: {call}")
        return "\n".join(lines)
