"""The lessons' predictions, numbers and choices. exercises/README.md describes their files."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from dtree_lab.data.keywords import public
from dtree_lab.practice.feedback import INVITATION, Feedback, Judgement
from dtree_lab.practice.judging.rounding import UNDECIDED, is_close, mistake_in
from dtree_lab.practice.mistakes import ADVICE
from dtree_lab.practice.reading.typed_answers import Number, is_blank, read_choice, read_number


@cache
def bank() -> dict[str, Any]:
    """Every exercise by name, in the order of the course. Each has its `lesson`'s number."""
    found = {}
    for path in sorted(Path(__file__).with_name("exercises").glob("*.toml")):
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            mistakes = {
                wrong: {"name": wrong} | (told if isinstance(told, dict) else {"say": told})
                for wrong, told in entry.get("mistakes", {}).items()
            }
            lesson = entry["lesson"] if "lesson" in entry else int(path.stem)
            found[name] = entry | {"lesson": lesson, "mistakes": mistakes}
    return found


@public
def exercise(name: str, answer: Any = ...) -> Feedback:
    """Feedback on your answer to a lesson's exercise.

    Args:
        name: The exercise's name, as it stands in the lesson's cell.
        answer: A number, or a choice in quotes. `...` means that you have not tried yet.

    Example:
        >>> import dtree_lab as dl
        >>> dl.exercise("twelve-bits", "1/8").correct
        True
    """
    if name not in bank():
        raise ValueError(f"There is no exercise {name!r}. Each is named in its lesson's cell.")
    entry = bank()[name]
    if is_blank(answer):
        state, message, mistake = Judgement.NOT_ATTEMPTED, INVITATION, ""
    else:
        judge = _judge_choice if isinstance(entry["answer"], str) else _judge_number
        state, message, mistake = judge(answer, entry)
    if state is Judgement.RIGHT:
        return Feedback(state, message)
    shown = f"{entry['answer']:.3f}" if entry.get("rounded") else entry["answer"]
    solution = f"{shown}{'%' if entry.get('percent') else ''}. {entry['why']}"
    return Feedback(state, message, tuple(entry["hints"]), solution, mistake)


def _judge_choice(answer: Any, entry: dict[str, Any]) -> tuple[Judgement, str, str]:
    right = Judgement.RIGHT, entry["why"], ""
    verdicts = dict.fromkeys([entry["answer"], *entry.get("also", [])], right)
    for wrong, told in entry["mistakes"].items():
        verdict = Judgement.WRONG, told["say"], told["name"]
        verdicts |= dict.fromkeys([wrong, *told.get("also", [])], verdict)
    if (place := read_choice(answer, list(verdicts))) is not None:
        return list(verdicts.values())[place]
    options = ", ".join(f'`"{each}"`' for each in sorted([entry["answer"], *entry["mistakes"]]))
    return Judgement.NOT_UNDERSTOOD, f"Answer with one of {options}.", ""


def _judge_number(answer: Any, entry: dict[str, Any]) -> tuple[Judgement, str, str]:
    if (number := read_number(answer)) is None:
        return (
            Judgement.NOT_UNDERSTOOD,
            'Answer with one number, such as `3`, `0.75` or `"3/4"`.',
            "",
        )
    if entry.get("percent") and ("%" in str(answer) or number.value < 1):
        number = Number(number.value * 100, number.unit * 100)
    mistakes = [
        (wrong, float(each))
        for wrong, told in entry["mistakes"].items()
        for each in [wrong, *told.get("also", [])]
    ]
    rights, (low, high) = [entry["answer"], *entry.get("also", [])], entry.get("between", (0, 0))
    # As from `mistake_in`, None stands for a right answer, and a str names a mistake.
    if entry.get("rounded"):
        found = [mistake_in(number, right, mistakes) for right in rights]
    else:
        found = [name for name, value in mistakes if is_close(number, value, 1e-6)]
        found += [None for right in rights if abs(number.value - right) < 1e-6]
        found += [None] if low <= number.value < high and not found else []
    if None in found:
        return Judgement.RIGHT, entry["why"], ""
    if UNDECIDED in found:
        return Judgement.NOT_UNDERSTOOD, "Give three decimal places.", ""
    if found and (told := entry["mistakes"].get(found[0])):
        return Judgement.WRONG, told["say"], told["name"]
    if entry.get("rounded") and found[0] in ("too few digits", "rounding"):
        return Judgement.WRONG, ADVICE[found[0]], ""
    if 0 < entry["answer"] < 1 and is_close(
        Number(number.value / 100, number.unit / 100), entry["answer"]
    ):
        return (
            Judgement.NOT_UNDERSTOOD,
            f'If that is a percentage, write `"{number.value:g}%"`.',
            "",
        )
    if not entry.get("rounded") and is_close(number, entry["answer"]):
        return Judgement.WRONG, "That is close. Give the exact number, without rounding it.", ""
    return Judgement.WRONG, "Try again, or open a hint.", ""
