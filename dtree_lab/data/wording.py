"""Numbers, plurals and lists as they stand in a sentence."""

from collections.abc import Iterable
from typing import Any


def to_12_digits(number: Any) -> float:
    """So that a figure on a half, such as 6.875, rounds one way in whatever order it was summed."""
    return float(f"{float(number):.12g}")


def show_weight(weight: float, digits: int = 2) -> str:
    """A number of rows, with decimals only where rows have been shared out."""
    weight = to_12_digits(weight)
    return f"{weight:.{digits}f}".rstrip("0").rstrip(".") if digits else f"{weight:.0f}"


def plural(count: float, noun: str, nouns: str = "") -> str:
    """`1 row`, `2.5 rows`, `1,200 leaves`."""
    number = f"{float(show_weight(count)):,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if number == '1' else nouns or noun + 's'}"


def leaves(count: float) -> str:
    return plural(count, "leaf", "leaves")


def listing(names: Iterable[object], most: int = 5) -> str:
    """`a, b and c`, or past `most` names, `a, b and 7 others`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
