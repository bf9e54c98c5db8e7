"""The lessons' predictions, numbers and choices. Their content is in exercises.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from dtree_lab.data.columns import as_number
from dtree_lab.practice.feedback import Feedback
from dtree_lab.practice.precision import agrees


@cache
def bank() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("exercises.toml").read_text(encoding="utf-8"))


def exercise(name: str, answer: Any = ...) -> Feedback:
    """Feedback on your answer to a lesson's exercise. `...` means that you have not tried yet."""
    if name not in bank():
        raise ValueError(f"There is no exercise {name!r}. Each is named in its lesson's cell.")
    entry = bank()[name]
    hints, solution = tuple(entry["hints"]), f"{entry['answer']}. {entry['why']}"
    if answer is ... or answer is None:
        return Feedback("not attempted", "Put your answer in place of `...`.", hints, solution)
    if _matches(answer, entry["answer"]):
        return Feedback("right", entry["why"])
    for slip, message in entry.get("mistakes", {}).items():
        if _matches(answer, slip):
            return Feedback("wrong", message, hints, solution, mistake=slip)
    return Feedback("wrong", _nudge(answer, entry), hints, solution)


def _matches(answer: Any, wanted: Any) -> bool:
    number, exact = as_number(answer), as_number(wanted)
    if exact is None or number is None:
        return str(answer).strip(" ().?").casefold() == str(wanted).casefold()
    return abs(number - exact) < 1e-9 if exact.is_integer() else agrees(answer, exact)


def _nudge(answer: Any, entry: dict[str, Any]) -> str:
    if isinstance(entry["answer"], str):
        options = sorted([entry["answer"], *entry["mistakes"]])
        return "Answer with one of " + ", ".join(f'`"{option}"`' for option in options) + "."
    if as_number(answer) is None:
        return "This answer is a number."
    precision = " If you rounded, give three decimal places." * (
        not float(entry["answer"]).is_integer()
    )
    return f"Not yet.{precision} Try again, or open a hint."
