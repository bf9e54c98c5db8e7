"""ID3 in plain Python, on lists of rows with the class last. The lessons build it line by line."""

from collections import Counter
from math import log2
from typing import Any

Row = list[Any]


def create_dataset() -> tuple[list[Row], list[str]]:
    """Five sea creatures, and the names of their features. The class says which are fish."""
    rows = [[1, 1, "yes"], [1, 1, "yes"], [1, 0, "no"], [0, 1, "no"], [0, 1, "no"]]
    return rows, ["no surfacing", "flippers"]


def shannon_entropy(rows: list[Row]) -> float:
    """The expected information, in bits, of a row's class."""
    counts = Counter(row[-1] for row in rows)
    shares = [count / len(rows) for count in counts.values()]
    return sum(p * log2(1 / p) for p in shares)


def split_dataset(rows: list[Row], index: int, value: Any) -> list[Row]:
    """New rows: those with this value in this column, without that column."""
    return [row[:index] + row[index + 1 :] for row in rows if row[index] == value]


def values_of(rows: list[Row], index: int) -> list[Any]:
    """The values in a column, each once, in the order that they appear."""
    return list(dict.fromkeys(row[index] for row in rows))


def information_gain(rows: list[Row], index: int) -> float:
    """How far the entropy falls, on average, once this column's value is known."""
    branches = [split_dataset(rows, index, value) for value in values_of(rows, index)]
    remainder = sum(len(branch) / len(rows) * shannon_entropy(branch) for branch in branches)
    return max(shannon_entropy(rows) - remainder, 0.0)


def choose_best_feature(rows: list[Row]) -> int:
    """The index of the feature that gains most, the leftmost if several tie; -1 if none varies."""
    best, best_gain = -1, -1.0
    for index in range(len(rows[0]) - 1):  # the last column is the class, not a feature
        gain = information_gain(rows, index)
        if len(values_of(rows, index)) > 1 and gain > best_gain + 1e-9:
            best, best_gain = index, gain
    return best


def majority(rows: list[Row]) -> Any:
    """The commonest class, the first to appear if several tie."""
    return Counter(row[-1] for row in rows).most_common(1)[0][0]


def create_tree(rows: list[Row], names: list[str]) -> Any:
    """A class for a leaf, or else {feature: {value: subtree}}."""
    if len(values_of(rows, -1)) == 1:
        return rows[0][-1]
    best = choose_best_feature(rows)
    if best == -1:
        return majority(rows)
    other_names = names[:best] + names[best + 1 :]
    branches = {
        value: create_tree(split_dataset(rows, best, value), other_names)
        for value in values_of(rows, best)
    }
    return {names[best]: branches}


def classify(tree: Any, names: list[str], row: Row) -> Any:
    """The class at the leaf that this row reaches."""
    while isinstance(tree, dict):
        [(feature, branches)] = tree.items()
        value = row[names.index(feature)]
        if value not in branches:
            raise ValueError(f"The tree has no branch for {feature} = {value!r}.")
        tree = branches[value]
    return tree
