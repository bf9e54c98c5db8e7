"""`@public`: short signatures in help(), shared parameters' lines, and misspelt keywords named."""

import difflib
import functools
import inspect
import re
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any, TypeVar, cast, get_args, is_typeddict

Public = TypeVar("Public", bound=Callable[..., Any])

TABLE_KEYWORDS = {
    "target": "The class column, if it is not the last.",
    "columns": "Names for the columns of a list of rows.",
    "categorical": "Columns to take as categories, even if they hold numbers.",
    "numeric": "Columns to take as numbers, even if they look like codes.",
    "weights": "A column of counts, or a number for each row. A row stands for that many rows.",
}
SHARED = {
    "table": "A DataFrame or a list of rows, with the class in the last column.",
    "rows": "A table, or one row as a dict. Columns match by name, or by place in a list.",
    "feature": "The name of the column to split on.",
    "counts": "In place of a table: [9, 5] for one node, or [[2, 3], [4, 0]] for its branches.",
    "labels": 'In place of a table: the class of each row, as in ["yes", "no", "yes"].',
    "where": 'The way to a node, such as {"outlook": "sunny", "humidity": "<= 77.5"}.',
    "threshold": "Where to cut a number. Without it, the best cut is used.",
    "base": "The base of the logarithm. 2 gives bits.",
    "criterion": 'The score that ranks features: "gain", "gain_ratio", "gini" or "error".',
    "prefer": "The features that win ties, in order.",
    "max_depth": "The most questions on the way to a leaf.",
    "min_rows": "The rows that at least two branches of a question must hold.",
    "confidence": "The confidence factor for pruning, at most 0.5. Lower prunes more.",
    "validation": "Other rows, for pre-pruning: a split stays only if it gets more of them right.",
    "alpha": 'The cost of one leaf. Higher prunes more, and "cv" chooses by cross-validation.',
    "max_nodes": "In a picture, subtrees past this many nodes are folded. None draws them all.",
    "seed": "The same seed gives the same random choices.",
    **TABLE_KEYWORDS,
}


def public(thing: Public) -> Public:
    """Mark a function, method or class that users call.

    Its signature loses its annotations, and `**options: Unpack[ColumnOptions]` appears as that
    class's keywords. A parameter with no line under "Args:" gets its line from SHARED.
    """
    function = thing.__init__ if inspect.isclass(thing) else thing
    signature = _short_signature(function)
    names = signature.parameters.keys()
    takes_any = any(p.kind is Parameter.VAR_KEYWORD for p in signature.parameters.values())
    by_place = [name for name, p in signature.parameters.items() if p.kind < Parameter.KEYWORD_ONLY]

    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        if keywords and not takes_any and not keywords.keys() <= names:
            raise _unknown_keyword(thing.__name__, keywords, names)
        if len(args) > len(by_place):
            raise _too_many_arguments(thing.__name__, by_place)
        return function(*args, **keywords)

    checked.__dict__["__signature__"] = signature
    marked: Any = checked
    if inspect.isclass(thing):
        marked = thing
        marked.__init__ = checked
    marked.__doc__ = _with_shared_lines(inspect.cleandoc(thing.__doc__ or ""), names)
    return cast(Public, marked)


def _short_signature(function: Callable[..., Any]) -> inspect.Signature:
    given = inspect.signature(function).parameters
    shown = []
    for parameter in given.values():
        if options := next(filter(is_typeddict, get_args(parameter.annotation)), None):
            missing = [name for name in options.__annotations__ if name not in given]
            shown += [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in missing]
        else:
            shown.append(parameter.replace(annotation=Parameter.empty))
    return inspect.Signature(shown)


def _with_shared_lines(doc: str, names: Collection[str]) -> str:
    """The docstring with one "Args:" block, in the signature's order, before its example."""
    block = re.search(r"\n\nArgs:((?:\n +\S.*)*)|(?=\n\nExample:)|\Z", doc)
    assert block is not None
    own = dict(re.findall(r"\n    \**(\w+): (.*(?:\n {5,}.*)*)", block[1] or ""))
    meanings = SHARED | own
    shown = dict.fromkeys([*(name for name in names if name in meanings), *own])
    lines = "".join(f"\n    {name}: {meanings[name]}" for name in shown)
    return f"{doc[: block.start()]}\n\nArgs:{lines}{doc[block.end() :]}" if lines else doc


def _unknown_keyword(caller: str, given: Collection[str], known: Collection[str]) -> TypeError:
    wrong = next(name for name in given if name not in known)
    choices = [name for name in known if name != "self"]
    if nearest := difflib.get_close_matches(wrong, choices, n=1):
        return TypeError(f"{caller}() has no keyword {wrong}=. Did you mean {nearest[0]}=?")
    return TypeError(f"{caller}() has no keyword {wrong}=. Its keywords are {choices}.")


def _too_many_arguments(caller: str, by_place: Collection[str]) -> TypeError:
    call = f"{caller}({', '.join(name for name in by_place if name != 'self')})"
    message = f"There are too many arguments for {call}. Give any others as keyword=value."
    if "table" in by_place:
        message += " The features and the class go in one table, with the class last."
    return TypeError(message)
