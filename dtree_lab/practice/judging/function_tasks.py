"""The functions that learners write: what each is tried on, and how its results are judged."""

import json
import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from statistics import fmean, multimode
from typing import Any

import numpy as np

from dtree_lab import scratch
from dtree_lab.measures import TIE
from dtree_lab.practice import mistakes
from dtree_lab.scratch import Row, information_gain, shannon_entropy, split_dataset, values_of

Case = tuple[Any, ...]
NAMES = ["wind", "heat", "rain", "cloud"]


@dataclass(frozen=True)
class Task:
    cases: Callable[[list[Row]], Iterable[Case]]  # the arguments to try, made from one table
    # Given a result and its arguments: None if it is right, else the mistake's name or "".
    judge: Callable[..., str | None]
    # Likewise, the wrong methods that would give this result, even where it is right.
    methods: Callable[..., list[str]] = lambda *_: []


def tables() -> list[list[Row]]:
    """Small tables, smallest first. Few values make ties, contradictions and zero gain common."""
    chance, found = random.Random(1986), list[list[Row]]()
    for size in [1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 10, 12, 16] * 18:
        is_words, n_features = chance.random() < 0.6, chance.randint(0, min(size, 4))
        values = ["low", "high", "mid", "none"] if is_words else [0, 1, 2, 3]
        classes = ["yes", "no", "maybe", "later", "never", "ask"] if is_words else range(6)
        pools: list[Any] = [values[: chance.choice([1, 2, 2, 2, 3, 4])] for _ in range(n_features)]
        pools.append(list(classes[: chance.choice([2, 2, 2, 3, 6])]))
        found.append([[chance.choice(pool) for pool in pools] for _ in range(size)])
    xor: list[Row] = [[a, b, a ^ b] for a in (0, 1) for b in (0, 1)]
    found += [xor, [[0, *row] for row in xor], scratch.create_dataset()[0]]
    # As from a file, equal words are now different objects, so `is` cannot pass for `==`.
    found = json.loads(json.dumps(found))
    found.sort(key=lambda rows: isinstance(rows[0][-1], int))  # words are easier to read
    return sorted(found, key=lambda rows: (len(rows), len(rows[0]) == 1, len(rows[0])))


def always_gains(rows: list[Row]) -> bool:
    """Whether some feature gains at each node that has a choice to make, however ties fall."""
    gains = _gains(rows)
    if not gains or len(values_of(rows, -1)) == 1:
        return True
    branches = (split_dataset(rows, n, value) for n in _best(gains) for value in values_of(rows, n))
    return max(gains) > TIE and all(map(always_gains, branches))


def _features(rows: list[Row]) -> range:
    return range(len(rows[0]) - 1)


def _varying(rows: list[Row]) -> list[int]:
    return [index for index in _features(rows) if len(values_of(rows, index)) > 1]


def _gains(rows: list[Row]) -> list[float]:
    return [information_gain(rows, index) for index in _features(rows)]


def _best(scores: list[float]) -> list[int]:
    return [index for index, score in enumerate(scores) if score > max(scores) - TIE]


def _is_near(got: Any, expected: float, tolerance: float = 1e-6) -> bool:
    return isinstance(got, Real) and abs(float(got) - expected) < tolerance


def _judge_entropy(got: Any, rows: list[Row]) -> str | None:
    if isinstance(got, Real) and not math.isfinite(got):
        return "log of 0"
    return None if _is_near(got, shannon_entropy(rows)) else ""


def _entropy_methods(got: Any, rows: list[Row]) -> list[str]:
    counts = np.unique([row[-1] for row in rows], return_counts=True)[1]
    found = [name for name, value in mistakes.of_node(counts)["entropy"] if _is_near(got, value)]
    if _is_near(got, shannon_entropy([row[:1] for row in rows])):
        found.append("entropy of a feature")
    return [*found, "rounded"] if _is_near(got, shannon_entropy(rows), 0.0051) else found


def _split_methods(got: Any, rows: list[Row], index: int, value: Any) -> list[str]:
    kept = [row for row in rows if row[index] == value]
    wrong = [
        ("kept the column", kept),
        ("kept other rows", [row[:index] + row[index + 1 :] for row in rows]),
        ("kept the opposite rows", [r[:index] + r[index + 1 :] for r in rows if r not in kept]),
        ("append for extend", [[*row[:index], row[index + 1 :]] for row in kept]),
        ("dropped by value", [[cell for cell in row if cell != value] for row in kept]),
        ("dropped by value", [r[: r.index(value)] + r[r.index(value) + 1 :] for r in kept]),
        ("dropped the first column", [row[1:] for row in kept]),
        ("returned too soon", split_dataset(rows, index, value)[:1]),
    ]
    return [name for name, result in wrong if got == result]


def _judge_choice(got: Any, rows: list[Row]) -> str | None:
    gains, varying = _gains(rows), _varying(rows)
    if not isinstance(got, Integral):
        return "gain for index" if isinstance(got, Real) else "name for index"
    if got == len(gains) and gains:
        return "class as a feature"
    if not varying:
        return None if got == -1 else "no -1"
    if got in _best(gains):
        return None if got in varying else "feature with one value"
    return "gave up at zero gain" if got == -1 and max(gains) < TIE else ""


def _choice_methods(got: Any, rows: list[Row]) -> list[str]:
    gains, before, features = _gains(rows), shannon_entropy(rows), _features(rows)
    if min(gains, default=0) < TIE:  # here a result depends on details, not on the method
        return list(mistakes.ADVICE)
    branches = [[split_dataset(rows, n, value) for value in values_of(rows, n)] for n in features]
    bits = [list(map(shannon_entropy, each)) for each in branches]  # [feature][branch]
    infos = [shannon_entropy([[row[n]] for row in rows]) for n in features]
    ranked: list[tuple[str, list[float]]] = [  # each method's score for each feature
        ("lowest gain wins", [9 - gain for gain in gains]),  # the 9 keeps them all above 0
        ("unweighted children", [before - fmean(each) for each in bits]),
        ("unweighted children", [before - sum(each) for each in bits]),
        ("ranked by gain ratio", [gains[n] / infos[n] for n in features]),
        ("best not remembered", [n + 1 for n in features]),
        ("skipped a feature", [*gains[:-1], 0]),
    ]
    # Where nothing scores above 0, a loop returns whatever it started with.
    return [
        name for name, each in ranked if got in _best(each) or (max(each) < TIE and got in (-1, 0))
    ]


def _judge_leaf(got: Any, rows: list[Row]) -> str | None:
    classes = [row[-1] for row in rows]
    if got not in classes:
        return "leaf is not a class"
    if len(set(classes)) > 1 and _varying(rows):
        return "stopped too soon" if max(_gains(rows)) > TIE else "stopped at zero gain"
    return None if got in multimode(classes) else "not majority"


def _judge_tree(got: Any, rows: list[Row], names: list[str]) -> str | None:
    if not isinstance(got, dict):
        return _judge_leaf(got, rows)
    if len(values_of(rows, -1)) == 1 or not names:
        return "split a leaf"
    feature, branches = next(iter(got.items()), (None, None))
    if len(got) != 1 or not isinstance(branches, dict):
        return "wrong shape"
    if feature not in names:
        return "index for name" if isinstance(feature, Integral) else "names out of step"
    index, best = names.index(feature), _best(_gains(rows))
    values = values_of(rows, index)
    if set(branches) != set(values) and set(branches) == set(values_of(rows, -1)):
        return "split on the class"
    if index not in best:
        is_misnamed = set(branches) in [set(values_of(rows, n)) for n in best]
        return "names out of step" if is_misnamed and len(names) < 3 else "not the best feature"
    if not set(values) <= set(branches):
        return "missing branch"
    rest, commonest = names[:index] + names[index + 1 :], multimode([row[-1] for row in rows])
    if any(value not in values and leaf not in commonest for value, leaf in branches.items()):
        return "empty branch"
    below = (_judge_tree(branches[v], split_dataset(rows, index, v), rest) for v in values)
    return next((found for found in below if found is not None), None)


def _classify_cases(rows: list[Row]) -> list[Case]:
    names = NAMES[: len(rows[0]) - 1]
    return [(scratch.create_tree(rows, names), names, row[:-1]) for row in rows[-3:]]


def _judge_class(got: Any, tree: Any, names: list[str], row: Row) -> str | None:
    if got == scratch.classify(tree, names, row):
        return None
    return "stopped at a subtree" if isinstance(got, dict) else ""


def _gini_methods(got: Any, rows: list[Row], index: int, value: Any) -> list[str]:
    sides = [[row for row in rows if (row[index] == value) == side] for side in (True, False)]
    ginis, right = [scratch.gini(side) for side in sides], scratch.gini_index(rows, index, value)
    branches = [split_dataset(rows, index, each) for each in values_of(rows, index)]
    wrong = [
        *(("unweighted children", sum(ginis) / n) for n in (1, 2)),
        *(("one branch", ginis[0] * share) for share in (1, len(sides[0]) / len(rows))),
        ("the fall", scratch.gini(rows) - right),
        ("not taken from 1", 1 - right),
        ("a branch a value", sum(len(b) * scratch.gini(b) for b in branches) / len(rows)),
    ]
    return [name for name, result in wrong if _is_near(got, result)]


def _cut_cases(rows: list[Row]) -> Iterator[Case]:
    chance = random.Random(repr(rows))
    numbers = [[chance.randint(-2, 9) for _ in row] + [chance.randint(-4, 30) / 2] for row in rows]
    return ((numbers, index) for index in _varying(numbers)[-2:])


def _judge_cut(got: Any, rows: list[Row], index: int) -> str | None:
    def error(cut: float) -> float:
        sides = ([row for row in rows if (row[index] > cut) == side] for side in (False, True))
        return sum(map(scratch.squared_error, sides))

    cuts = [(low + high) / 2 for low, high in pairwise(sorted(values_of(rows, index)))]
    errors = [error(cut) for cut in cuts]
    for place, cut in enumerate(cuts):
        if _is_near(got, cut):
            return None if errors[place] < min(errors) + TIE else "another cut"
    return "error for threshold" if _is_near(got, min(errors)) else "not a midpoint"


def _vote_cases(rows: list[Row]) -> Iterator[Case]:
    chance, names = random.Random(repr(rows)), NAMES[: len(rows[0]) - 1]
    samples = [[rows[0], *chance.choices(rows, k=3)] for _ in range(min(len(rows), 7))]
    relabelled = [[[*row[:-1], chance.choice(rows)[-1]] for row in each] for each in samples]
    yield [scratch.create_tree(sample, names) for sample in relabelled], names, rows[0][:-1]


def _judge_vote(got: Any, trees: list[Any], names: list[str], row: Row) -> str | None:
    if got in multimode([scratch.classify(tree, names, row) for tree in trees]):
        return None
    return "count for class" if isinstance(got, list | dict) else ""


def _vote_methods(got: Any, trees: list[Any], names: list[str], row: Row) -> list[str]:
    ends = [scratch.classify(tree, names, row) for tree in (trees[0], trees[-1])]
    return ["one tree"] if got in ends else []


TASKS = {
    "shannon_entropy": Task(lambda rows: [(rows,)], _judge_entropy, _entropy_methods),
    "split_dataset": Task(
        # The value is from the first column, so another column may lack it, or hold it too.
        lambda rows: [(rows, index, rows[index % len(rows)][0]) for index in _features(rows)],
        lambda got, *case: None if got == split_dataset(*case) else "",
        _split_methods,
    ),
    "choose_best_feature": Task(lambda rows: [(rows,)], _judge_choice, _choice_methods),
    "create_tree": Task(lambda rows: [(rows, NAMES[: len(rows[0]) - 1])], _judge_tree),
    "classify": Task(_classify_cases, _judge_class),
    "gini_index": Task(
        lambda rows: [(rows, index, rows[-1][index]) for index in _varying(rows)],
        lambda got, *case: None if _is_near(got, scratch.gini_index(*case)) else "",
        _gini_methods,
    ),
    "best_cut": Task(_cut_cases, _judge_cut),
    "vote": Task(_vote_cases, _judge_vote, _vote_methods),
}
