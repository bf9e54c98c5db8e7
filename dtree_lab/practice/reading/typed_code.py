"""The values that a learner typed into code cells, worked out without running anything."""

import ast
import math
import operator
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from dtree_lab.practice.reading.typed_answers import MOST_PARTS, is_blank, parts_of

OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Pow: math.pow, ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
FUNCTIONS: dict[str, Callable[..., float]] = {
    "log2": math.log2, "log10": math.log10, "log": math.log, "sqrt": math.sqrt, "abs": abs,
    "float": float, "float64": float, "int64": int, "Fraction": operator.truediv,
    "round": lambda number, digits=0: round(number, int(digits)),
}  # fmt: skip
CHANGING_METHODS = {"append", "extend", "insert", "update", "setdefault", "pop", "remove"}
MOST_LETTERS = 1000
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, RecursionError)
NEW_STATEMENT = re.compile(r"\n(?=[\w%!])")
LEADING_SPACE = re.compile(r"\A(?:\s|#.*)*+")  # with any comments
PERCENTAGE = re.compile(r"([\d.]{1,20} ?%)(?= *([,)\]}#]|$))", re.MULTILINE)
ASSIGNED = re.compile(r"""^(?:%\w+ )?[ \t]*(\w+)\s*(?:[\[【]\s*["'“‘]?(\w+)|[=＝])""", re.MULTILINE)


@dataclass(frozen=True)
class Unread:
    """Stands for a value that only running the code could give."""

    code: str | ast.AST  # text, if Python cannot read it either

    def __str__(self) -> str:
        try:
            text = self.code if isinstance(self.code, str) else ast.unparse(self.code)
        except (RecursionError, ValueError):
            text = "…"
        return " ".join(text.split())[:80]

    def request(self) -> str:
        match self.code:
            case str():
                return (
                    f"Python cannot read “{self}”. Check its brackets, commas and quotes, "
                    "and type them with an English keyboard."
                )
            case ast.Name():
                return f'Nothing has the name {self}. If it is a word, put it in quotes: "{self}".'
        return (
            f"Marking reads a notebook but never runs it, so it cannot work out “{self}”. "
            "Type the answer itself. Arithmetic such as 5/14 is fine."
        )


def statements(source: str) -> Iterator[ast.stmt | Unread]:
    """A cell's statements. A magic or a syntax error spoils only the statement that holds it."""
    if (whole := _parsed(source)) is not None:
        yield from whole
        return
    # Jupyter runs a cell that starts with a stray space, although plain Python does not.
    for piece in NEW_STATEMENT.split(LEADING_SPACE.sub("", textwrap.dedent(source))):
        parsed = _parsed(piece) or _parsed(PERCENTAGE.sub(r'"\1"', piece))
        yield from [Unread(piece)] if parsed is None else parsed


def answers_in(sources: Iterable[str]) -> dict[Any, Any]:
    """What `answers` would hold after these cells. An answer that cannot be read is `Unread`."""
    answers: dict[Any, Any] = {}
    names = Variables(answers=answers)
    for source in sources:
        for statement in statements(source):
            names.follow(statement)
    return {topic: _whole_or_unread(value) for topic, value in answers.items()}


class Variables(dict[str, Any]):
    """The value of each name that plain assignments have defined so far."""

    def follow(self, statement: ast.stmt | Unread) -> None:
        match statement:
            case Unread(str(code)):
                for name, key in ASSIGNED.findall(code):
                    self._forget(name, key, code)
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value)
            case ast.AugAssign(target, sign, value):
                self._assign(target, ast.BinOp(target, sign, value))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("answers") as target, "update"), [new])):
                self._assign(target, new)
            case ast.FunctionDef(name):
                self._forget(name, None, statement)
            case ast.stmt():
                self._forget_changes(statement, statement)

    def value_of(self, node: ast.expr) -> Any:
        try:
            return self._evaluate(node)
        except FAILURES:
            return Unread(node)

    def _evaluate(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value) if len(repr(value)) < MOST_LETTERS:
                return value
            case ast.Name(name):
                return self[name]
            case ast.List(items) | ast.Tuple(items):
                return [self.value_of(item) for item in items]
            case ast.Dict(keys, values):
                return dict(zip(map(self._evaluate, keys), map(self.value_of, values), strict=True))
            case ast.Subscript(holder, key):
                return self._evaluate(holder)[self._evaluate(key)]
            case ast.BinOp(left, sign, right):
                return self._calculate(OPERATORS[type(sign)], [left, right])
            case ast.UnaryOp(sign, operand):
                return self._calculate(OPERATORS[type(sign)], [operand])
            case ast.Call(ast.Name("dict"), [], keywords) if all(each.arg for each in keywords):
                return {each.arg: self._evaluate(each.value) for each in keywords}
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), operands, []):
                if name not in self:
                    return self._calculate(FUNCTIONS[name], operands)
        raise ValueError("Only running this could give its value.")

    def _calculate(self, function: Callable[..., float], operands: list[ast.expr]) -> float:
        # Floats cannot grow without limit, as whole numbers and repeated text can.
        return round(function(*(float(self._evaluate(each)) for each in operands)), 14)

    def _assign(self, target: ast.expr, node: ast.expr) -> None:
        value = self.value_of(node)
        match target:
            case ast.Name("answers") if isinstance(value, dict):
                for topic, answer in [*value.items()]:
                    _store(self.setdefault("answers", {}), topic, answer)
            case ast.Tuple(targets) if isinstance(node, ast.Tuple) and len(node.elts) == len(
                targets
            ):
                for pair in zip(targets, node.elts, strict=True):
                    self._assign(*pair)
            case ast.Name(name) if name != "answers":
                self[name] = value
            case ast.Subscript(holder, key) if isinstance(self.value_of(holder), dict | list):
                try:
                    _store(self._evaluate(holder), self._evaluate(key), value)
                except FAILURES:
                    self._forget_changes(target, node)
            case _:
                self._forget_changes(target, node)

    def _forget_changes(self, changed: ast.AST, code: ast.AST) -> None:
        """Whatever a loop, a method or any other statement may have changed is now unknown."""
        for node in ast.walk(changed):
            is_method = isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS
            if is_method or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                key = None
                while isinstance(node, ast.Subscript | ast.Attribute):
                    key = self.value_of(node.slice) if isinstance(node, ast.Subscript) else None
                    node = node.value
                if isinstance(node, ast.Name):
                    self._forget(node.id, key, code)

    def _forget(self, name: str, key: Any, code: str | ast.AST) -> None:
        holder = self.get(name)
        if isinstance(holder, dict) and isinstance(key, str) and key:
            holder[key] = Unread(code)
        elif isinstance(holder, dict) and name == "answers":
            holder.update(dict.fromkeys(holder, Unread(code)))
        else:
            self[name] = Unread(code)


def _store(holder: Any, key: Any, value: Any) -> None:
    """A form that was left blank does not wipe out an answer given in another cell."""
    if not (isinstance(holder, dict) and key in holder and (is_blank(value) or value in ({}, []))):
        holder[key] = value


def _whole_or_unread(value: Any) -> Any:
    """One part that was not read spoils the whole value, and so does having too many parts."""
    parts = parts_of(value)
    n_holders = sum(isinstance(part, dict | list) for part in parts)
    if len(parts) > MOST_PARTS or n_holders > MOST_PARTS // 10:
        return Unread(ast.Constant(...))
    return next((part for part in parts if isinstance(part, Unread)), value)


def _parsed(source: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
