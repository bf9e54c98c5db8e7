"""Trying a learner's own function on many small tables, and showing the smallest that it fails."""

import inspect
import io
import re
import sys
import tomllib
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from dtree_lab import scratch
from dtree_lab.data.keywords import public
from dtree_lab.practice.feedback import Feedback, Judgement
from dtree_lab.practice.judging.function_tasks import TASKS, Case, always_gains, tables
from dtree_lab.practice.mistakes import ADVICE
from dtree_lab.views.theme import clip

MOST_LINES = 100_000  # run in one call; a right answer needs a few thousand
BOOK_NAMES = {  # in Machine Learning in Action
    "calcShannonEnt": "shannon_entropy",
    "calculateShannonEntropy": "shannon_entropy",
    "splitDataSet": "split_dataset",
    "chooseBestFeatureToSplit": "choose_best_feature",
    "createTree": "create_tree",
}
# The book's functions, and the one that lesson 5 gives to mend, assume that some feature gains.
ASSUME_A_GAIN = {"chooseBestFeatureToSplit", "createTree", "best_column"}
HINTS = tomllib.loads(Path(__file__).with_name("hints.toml").read_text(encoding="utf-8"))
IMPORTS = {"Counter": "collections", "pairwise": "itertools", "log2": "math"}


class EndlessLoop(BaseException):
    """Not an Exception, so that the learner's own `except Exception` lets it through."""


@dataclass(frozen=True)
class Call:
    given: Case
    after: Case  # the arguments as the function left them
    result: Any = None  # in plain lists and numbers
    error: BaseException | None = None
    returned: Any = None  # the result as the function gave it


@public
def check_function(function: Any, task: str | None = None) -> Feedback:
    """Feedback on your own version of a function of `dtree_lab.scratch`.

    Args:
        function: Your function itself, without brackets.
        task: The name of the function that it stands for, if its own name does not say.

    Example:
        >>> import dtree_lab as dl
        >>> def split_dataset(rows, index, value):
        ...     return [row for row in rows if row[index] == value]
        >>> dl.check_function(split_dataset).mistake
        'kept the column'
    """
    if not callable(function):
        raise ValueError(f"Give the function itself, without brackets, not {clip(function, 30)}.")
    own_name = getattr(function, "__name__", "")
    name = _task_name(task or own_name)
    is_lenient = not ASSUME_A_GAIN.isdisjoint([own_name, task])
    cases = _cases(name, is_lenient)
    unfinished = partial(Feedback, hints=tuple(HINTS[name]), solution=solution(name))
    if not _takes(function, cases[0]):
        message = f"Your function should take `({', '.join(_parameters(name))})`."
        return unfinished(Judgement.WRONG, message, mistake="wrong parameters")
    if _is_unwritten(function, cases[-1]):
        return unfinished(Judgement.NOT_ATTEMPTED, "Write the function, and run the cell again.")
    for call in map(partial(_call, function), cases):
        if (mistake := _mistake(name, call)) is not None:
            mistake = mistake or ("" if call.error else _method(name, function, cases))
            lines = [ADVICE.get(mistake, ""), *_evidence(name, call, function)]
            return unfinished(Judgement.WRONG, "\n".join(filter(None, lines)), mistake=mistake)
    message = f"Your function passed all {len(cases)} tests."
    if is_lenient:
        message += " Under this name, it is tried only on tables where some feature gains."
    return Feedback(Judgement.RIGHT, message)


@cache
def solution(name: str) -> str:
    """The model answer with its imports and helpers, ready to paste into a cell."""
    needed, imports, parts = [name], set(), []
    for each in needed:
        head, body = inspect.getsource(getattr(scratch, each)).split("\n", 1)
        parts.append(re.sub(r": [^,)]+| -> [^:]+", "", head) + "\n" + body)  # no annotations
        for called in re.findall(r"(\w+)\(", body):
            if called in IMPORTS or (called in TASKS and called != name):
                imports.add(f"from {IMPORTS.get(called, 'dtree_lab.scratch')} import {called}\n")
            elif hasattr(scratch, called) and called not in needed:
                needed.append(called)
    return "\n\n".join(filter(None, ["".join(sorted(imports)), *parts]))


def _task_name(given: str) -> str:
    for name in [*BOOK_NAMES, *TASKS]:
        if name.replace("_", "").lower() == str(given).replace("_", "").lower():
            return BOOK_NAMES.get(name, name)
    raise ValueError(f"Say what {given!r} does, with task= one of {list(TASKS)}.")


@cache
def _cases(name: str, is_lenient: bool) -> list[Case]:
    suiting = [rows for rows in tables() if not is_lenient or _suits_the_book(name, rows)]
    return [case for rows in suiting for case in TASKS[name].cases(rows)]


def _suits_the_book(name: str, rows: list[scratch.Row]) -> bool:
    has_choice = len(rows[0]) > 1 and scratch.shannon_entropy(rows) > 0
    return (has_choice or name == "create_tree") and always_gains(rows)


def _parameters(name: str) -> list[str]:
    return list(inspect.signature(getattr(scratch, name)).parameters)


def _takes(function: Any, case: Case) -> bool:
    try:
        inspect.signature(function).bind(*case)
    except (TypeError, ValueError):
        return False
    return True


def _is_unwritten(function: Any, case: Case) -> bool:
    """It gives nothing back, and does not even notice arguments that are no table."""
    calls = _call(function, case), _call(function, tuple(object() for _ in case))
    if calls[0].result is ... or isinstance(calls[0].error, NotImplementedError):
        return True
    return all(call.result is None and call.error is None for call in calls)


def _call(function: Any, given: Case) -> Call:
    """With prints and warnings hidden, and a stop to any loop that would hang the notebook."""
    copies, hidden = deepcopy(given), io.StringIO()
    notebook, lines, before = getattr(function, "__globals__", None), count(), sys.gettrace()

    def count_line(frame: Any, event: str, _: Any) -> Any:
        if event == "line" and next(lines) > MOST_LINES:
            raise EndlessLoop
        return count_line if frame.f_globals is notebook else None

    with redirect_stdout(hidden), redirect_stderr(hidden), warnings.catch_warnings(action="ignore"):
        sys.settrace(count_line)
        try:
            returned = function(*copies)
            return Call(given, copies, _plain(returned), returned=returned)
        except (Exception, SystemExit, EndlessLoop) as error:
            return Call(given, copies, error=error)
        finally:
            sys.settrace(before)


def _plain(result: Any) -> Any:
    """Tuples and NumPy's types are as good as lists and Python's numbers."""
    if hasattr(result, "__array__"):
        result = np.asarray(result).tolist()
    if isinstance(result, dict):
        return {key: _plain(value) for key, value in result.items()}
    return [_plain(item) for item in result] if isinstance(result, list | tuple) else result


def _changes(name: str, call: Call) -> dict[str, Any]:
    arguments = zip(_parameters(name), call.given, call.after, strict=True)
    return {parameter: after for parameter, given, after in arguments if given != _plain(after)}


def _mistake(name: str, call: Call) -> str | None:
    """None if the call went well, else the mistake's name, or "" for an unknown one."""
    if call.error is not None:
        return _crash(name, call)
    for parameter in _changes(name, call):
        return "changed the " + {"row": "rows", "trees": "tree"}.get(parameter, parameter)
    return "no return" if call.result is None else TASKS[name].judge(call.result, *call.given)


def _method(name: str, function: Any, cases: list[Case]) -> str:
    """One result can fit a wrong method by chance, so the method has to explain them all."""
    fitting = list(ADVICE)
    for call in map(partial(_call, function), reversed(cases)):
        if call.error is None:
            fitting = [m for m in TASKS[name].methods(call.result, *call.given) if m in fitting]
        if not fitting or isinstance(call.error, EndlessLoop):
            return ""
    return fitting[0]


def _crash(name: str, call: Call) -> str:
    error, first = call.error, call.given[0]
    ran_out = name == "create_tree" and isinstance(error, IndexError) and len(call.given[1]) < 2
    fits = {
        "endless loop": isinstance(error, EndlessLoop),
        "no base case": isinstance(error, RecursionError)
        or (ran_out and len(scratch.values_of(first, -1)) == 1),
        "no feature left": ran_out,
        "no -1": name == "choose_best_feature" and len(first) == 1 and type(error) is ValueError,
        "log of 0": re.search("math domain error|expected a positive input", str(error)),
        "tree of one leaf": name == "classify" and not isinstance(first, dict),
        "counted whole rows": name == "shannon_entropy" and "unhashable type: 'list'" in str(error),
        "name as an index": name in ("classify", "vote") and "slices, not str" in str(error),
        "python 2": "'dict_keys' object is not subscriptable" in str(error),
    }
    return next((mistake for mistake, fit in fits.items() if fit), "")


def _evidence(name: str, call: Call, function: Any) -> list[str]:
    def shown(value: Any) -> str:
        return f"`{clip(repr(round(value, 6) if isinstance(value, float) else value), 600)}`"

    given = zip(_parameters(name), call.given, strict=True)
    start = f"It was given {', '.join(f'{key} = {shown(value)}' for key, value in given)}."
    end = f"A right result is {shown(getattr(scratch, name)(*call.given))}."
    if call.error is not None:
        reason = f"{type(call.error).__name__}: {clip(call.error, 150)}".rstrip(": ")
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
        frames = traceback.extract_tb(call.error.__traceback__)
        lines = [f"The line was `{f.line}`." for f in frames if f.filename == file and f.line]
        return [start, f"It stopped with `{reason}`.", *lines[-1:], end]
    if changes := _changes(name, call):
        return [start, *(f"It left {key} as {shown(value)}." for key, value in changes.items())]
    return [start, f"It returned {shown(call.returned)}.", end]
