"""Invented tables for homework: a story, a rule behind it, and no tie to argue about."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from dtree_lab import scratch
from dtree_lab.practice.homework.question import SheetTables, has_winner
from dtree_lab.practice.homework.topics import TOPICS

N_ROWS, N_TEST_ROWS, N_MEASURED = 10, 5, 6
TRIES = 8  # at choosing held-back rows to suit a table
N_LEAVES, DEPTH = 6, 2  # which takes three questions
CodedRow = tuple[int, ...]  # a row as the places of its values, with 1 last for "yes"


@dataclass(frozen=True)
class Story:
    intro: str
    features: dict[str, str]  # each one's values, with spaces between
    target: str
    rule: Callable[..., bool]
    number: str  # a measurement that makes "yes" likelier as it rises
    span: range
    amount: str  # rises with that measurement


STORIES = (
    Story(
        "A harbour office notes each morning's conditions, and whether the island ferry sails.",
        {"wind": "calm breezy gale", "view": "clear hazy foggy", "boat": "large small"},
        "sails",
        lambda wind, view, boat: (wind == "calm" and view != "foggy")
        or (wind != "gale" and boat == "large"),
        "pressure (hPa)", range(984, 1032, 2), "tickets sold",
    ),
    Story(
        "A gardener sows trays of basil, and notes which have sprouted after ten days.",
        {"soil": "dry moist soaked", "place": "window shed porch", "seed": "fresh old"},
        "sprouts",
        lambda soil, place, seed: (soil == "moist" and (place != "shed" or seed == "fresh"))
        or (soil == "soaked" and place == "window"),
        "warmth (°C)", range(8, 28), "height (mm)",
    ),
    Story(
        "A baker wants to know on which days the bread sells out before closing time.",
        {"day": "weekday Saturday Sunday", "weather": "sun cloud rain", "batch": "small large"},
        "sells out",
        lambda day, weather, batch: (day == "Saturday" and weather != "rain")
        or (batch == "small" and (day != "weekday" or weather == "sun")),
        "customers", range(40, 140, 4), "cakes sold",
    ),
    Story(
        "An astronomy club logs its evenings out, and whether anyone saw the Andromeda galaxy.",
        {"site": "city village hilltop", "moon": "new half full", "aid": "binoculars eyes"},
        "seen",
        lambda site, moon, aid: (site != "city" and moon == "new")
        or (aid == "binoculars" and (site == "hilltop" or moon == "new")),
        "minutes outside", range(5, 95, 5), "meteors seen",
    ),
    Story(
        "A bus company records its journeys across town, and which of them arrive late.",
        {"time": "morning noon night", "road": "clear wet icy", "lane": "shared bus-only"},
        "late",
        lambda time, road, lane: (road == "icy" and time != "noon")
        or (time == "morning" and lane == "shared"),
        "passengers", range(6, 60, 2), "minutes taken",
    ),
    Story(
        "A repair café keeps a card for each broken thing, saying whether it went home mended.",
        {"item": "lamp radio phone", "fault": "cable switch water", "parts": "stocked lacking"},
        "mended",
        lambda item, fault, parts: (fault != "water" and parts == "stocked")
        or (item == "lamp" and fault != "switch"),
        "minutes spent", range(10, 100, 5), "cost",
    ),
)  # fmt: skip


def invent(chance: random.Random) -> Iterator[SheetTables]:
    """Tables of one difficulty, on which every topic shows its point."""
    story = chance.choice(STORIES)
    names = chance.sample(list(story.features), len(story.features))
    values = [story.features[name].split() for name in names]
    # Hundreds of tries are drawn for a sheet, which is quicker in codes than in words.
    spelt: dict[CodedRow, list[str]] = {}
    cases = []  # every possible row, with the class that the rule gives it
    for cells in product(*values):
        places = tuple(map(list.index, values, cells))
        spelt |= {(*places, 0): [*cells, "no"], (*places, 1): [*cells, "yes"]}
        cases.append((*places, int(story.rule(**dict(zip(names, cells, strict=True))))))
    extras = story.intro, _measured(story, chance), _amounts(story, chance)
    while True:
        if drawn := _draw(cases, chance):
            rows, labels = [spelt[case] for case in drawn], range(1, len(drawn) + 1)
            table = pd.DataFrame(rows, labels, [*names, story.target])
            tables = SheetTables(table[:N_ROWS], table[N_ROWS:], *extras)
            helps = tables.pruned.score(tables.held_out) > tables.tree.score(tables.held_out)
            if helps and all(kind(tables).teaches() for kind in TOPICS.values()):
                yield tables


def _draw(cases: list[CodedRow], chance: random.Random) -> list[CodedRow] | None:
    """Rows to learn from and then rows to hold back, or None if this try is not good enough."""
    others = cases.copy()
    odd = others.pop(chance.randrange(len(cases)))
    # One row is an exception to the rule, so that the tree has something to prune.
    rows = [(*odd[:-1], 1 - odd[-1]), *chance.sample(others * 2, N_ROWS - 1)]
    leaves = _leaves(rows, cases)
    if len(leaves) != N_LEAVES or any(_values(rows, n) != _values(cases, n) for n in range(3)):
        return None
    said = {case: label for label, reached in leaves for case in reached}
    unseen = [case for case in others if case not in rows]
    majority = 2 * sum(row[-1] for row in rows) > N_ROWS
    for test in (chance.sample(unseen, N_TEST_ROWS) for _ in range(TRIES)):
        errors = sum(said[case] != case[-1] for case in test)
        baseline_errors = sum(case[-1] != majority for case in test)
        left_to_classify = {said[case] for case in unseen if case not in test}
        if errors in (1, 2) and errors < baseline_errors < len(test) and len(left_to_classify) == 2:
            return chance.sample(rows, N_ROWS) + test
    return None


def _leaves(
    rows: list[CodedRow], cases: list[CodedRow], depth: int = 0
) -> list[tuple[int, list[CodedRow]]]:
    """Each leaf's class and cases; or nothing, at a close call, a tie or an empty branch."""
    if len(_values(rows, -1)) == 1:
        return [(rows[0][-1], cases)]
    if depth == DEPTH or 2 * sum(row[-1] for row in rows) == len(rows):
        return []
    gains = [_gain(tuple(sorted([(row[n], row[-1]) for row in rows]))) for n in range(3)]
    if not has_winner([0, *gains]):
        return []
    best, found = gains.index(max(gains)), []
    for value in sorted(_values(cases, best)):
        below = [[case for case in each if case[best] == value] for each in (rows, cases)]
        if not (leaves := _leaves(below[0], below[1], depth + 1)):
            return []
        found += leaves
    return found


def _values(rows: list[CodedRow], index: int) -> set[int]:
    return {row[index] for row in rows}


@cache  # hundreds of tries go into each sheet, but they have few different columns
def _gain(pairs: tuple[CodedRow, ...]) -> float:
    return scratch.information_gain(list(map(list, pairs)), 0)


def _measured(story: Story, chance: random.Random) -> pd.DataFrame:
    """A few measurements that lean towards the class, with one best cut that is not perfect."""
    places = range(N_MEASURED)
    while True:
        labels = ["yes" if chance.random() < n / places[-1] else "no" for n in places]
        cuts = [[[n > cut, labels[n]] for n in places] for cut in places[:-1]]
        gains = [scratch.information_gain(rows, 0) for rows in cuts]
        if labels != sorted(labels) and has_winner(gains):
            return _beside_number(story, story.target, labels, chance)


def _amounts(story: Story, chance: random.Random) -> pd.DataFrame:
    """A few amounts that rise with the measurement, with one best cut."""
    while True:
        amounts = np.sort(chance.sample(range(10, 40), N_MEASURED)).astype(float)
        sides = (np.split(amounts, [cut]) for cut in range(1, N_MEASURED))
        if has_winner(-sum(side.var() * len(side) for side in both) for both in sides):
            return _beside_number(story, story.amount, amounts.tolist(), chance)


def _beside_number(
    story: Story, name: str, cells: scratch.Row, chance: random.Random
) -> pd.DataFrame:
    numbers = sorted(map(float, chance.sample(story.span, N_MEASURED)))
    pairs = chance.sample(list(zip(numbers, cells, strict=True)), N_MEASURED)
    return pd.DataFrame(pairs, index=list("ABCDEF"), columns=[story.number, name])
