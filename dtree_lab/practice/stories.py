"""Fresh little tables for homework: a story, a rule behind it, and no tie to argue about."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from dtree_lab import scratch
from dtree_lab.api.measuring import scores
from dtree_lab.scratch import Row, split_dataset, values_of

MARGIN = 0.02  # by which a winner leads, so that rounding by hand cannot change it
N_ROWS, N_TEST_ROWS, N_MEASURED = 10, 5, 6


@dataclass(frozen=True)
class Story:
    intro: str
    features: dict[str, str]  # each one's values, with spaces between
    target: str
    rule: Callable[[str, str, str], bool]
    number: str  # a measurement that makes "yes" likelier as it rises
    span: range


STORIES = (
    Story(
        "A harbour master notes each morning's conditions, and whether the island ferry sails.",
        {"wind": "calm breezy gale", "view": "clear hazy foggy", "boat": "large small"},
        "sails",
        lambda wind, view, boat: (wind == "calm" and view != "foggy")
        or (wind != "gale" and boat == "large"),
        "pressure (hPa)", range(984, 1032, 2),
    ),
    Story(
        "A gardener sows trays of basil, and notes which have sprouted after ten days.",
        {"soil": "dry moist soaked", "place": "window shed porch", "seed": "fresh old"},
        "sprouts",
        lambda soil, place, seed: (soil == "moist" and (place != "shed" or seed == "fresh"))
        or (soil == "soaked" and place == "window"),
        "warmth (°C)", range(8, 28),
    ),
    Story(
        "A baker wants to know on which days the bread sells out before closing time.",
        {"day": "weekday Saturday Sunday", "weather": "sun cloud rain", "batch": "small large"},
        "sells out",
        lambda day, weather, batch: (day == "Saturday" and weather != "rain")
        or (batch == "small" and (day != "weekday" or weather == "sun")),
        "customers", range(40, 140, 4),
    ),
    Story(
        "An astronomy club logs its evenings out, and whether anyone saw the Andromeda galaxy.",
        {"site": "city village hilltop", "moon": "new half full", "aid": "binoculars eyes"},
        "seen",
        lambda site, moon, aid: (site != "city" and moon == "new")
        or (aid == "binoculars" and (site == "hilltop" or moon == "new")),
        "minutes outside", range(5, 95, 5),
    ),
    Story(
        "A bus company records its journeys across town, and which of them arrive late.",
        {"time": "morning noon night", "road": "clear wet icy", "lane": "shared bus-only"},
        "late",
        lambda time, road, lane: (road == "icy" and time != "noon")
        or (time == "morning" and lane == "shared"),
        "passengers", range(6, 60, 2),
    ),
    Story(
        "A repair café keeps a card for each broken thing, saying whether it went home mended.",
        {"item": "lamp radio phone", "fault": "cable switch water", "parts": "stocked lacking"},
        "mended",
        lambda item, fault, parts: (fault != "water" and parts == "stocked")
        or (item == "lamp" and fault != "switch"),
        "minutes spent", range(10, 100, 5),
    ),
)  # fmt: skip


@dataclass(frozen=True)
class Material:
    """What a sheet's questions are about."""

    intro: str
    table: pd.DataFrame
    test: pd.DataFrame | None  # rows with a class that the tree does not learn from
    measured: pd.DataFrame | None  # a number and the class, where the table has no number


def invent(chance: random.Random) -> Material:
    story = chance.choice(STORIES)
    names = chance.sample(list(story.features), len(story.features))
    cases = [
        dict(zip(story.features, values, strict=True))
        for values in product(*map(str.split, story.features.values()))
    ]
    rows = [
        [*map(case.get, names), "yes" if story.rule(*case.values()) else "no"] for case in cases
    ]
    while True:
        chance.shuffle(rows)
        if _is_fair(rows[:N_ROWS], [*names, story.target]):
            break
    test = rows[N_ROWS : N_ROWS + N_TEST_ROWS]
    odd = chance.choice(test)  # life has exceptions, and a confusion matrix needs some
    odd[-1] = "no" if odd[-1] == "yes" else "yes"
    table = numbered(pd.DataFrame(rows[:N_ROWS] + test, columns=[*names, story.target]))
    return Material(story.intro, table[:N_ROWS], table[N_ROWS:], _measured(story, chance))


def numbered(table: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    return table.set_axis(range(first, first + len(table)))


def _is_fair(rows: list[Row], columns: list[str]) -> bool:
    """Whether every question on these rows has one answer, and the tree is worth drawing."""
    values = [values_of(rows, index) for index in range(len(columns) - 1)]
    has_every_value = sorted(map(len, values)) == [2, 3, 3]
    is_balanced = 3 <= sum(row[-1] == "yes" for row in rows) <= len(rows) - 3
    if not (has_every_value and is_balanced and _depth(rows, values) in (2, 3)):
        return False
    table = scores(pd.DataFrame(rows, columns=columns))
    return _has_winner(table["gain_ratio"].tolist()) and _has_winner((-table.gini_index).tolist())


def _depth(rows: list[Row], values: list[list[str]]) -> float:
    """The depth of ID3's tree; infinite with a close call, tied classes or an empty branch."""
    if len(values_of(rows, -1)) < 2:
        return 0 if rows else np.inf
    gains = [scratch.information_gain(rows, index) for index in range(len(values))]
    if not _has_winner([0, *gains]) or 2 * sum(row[-1] == "yes" for row in rows) == len(rows):
        return np.inf
    best = scratch.choose_best_feature(rows)
    rest = values[:best] + values[best + 1 :]
    return 1 + max(_depth(split_dataset(rows, best, value), rest) for value in values[best])


def _has_winner(scores: list[float]) -> bool:
    *_, second, first = sorted(scores)
    return first - second > MARGIN


def _measured(story: Story, chance: random.Random) -> pd.DataFrame:
    """A few measurements that lean towards the class, with one best cut that is not perfect."""
    while True:
        numbers = sorted(chance.sample(story.span, N_MEASURED))
        labels = [
            "yes" if chance.random() < n / (N_MEASURED - 1) else "no" for n in range(N_MEASURED)
        ]
        cuts = [
            [[n > cut, label] for n, label in enumerate(labels)] for cut in range(N_MEASURED - 1)
        ]
        is_mixed = labels != sorted(labels)
        if is_mixed and _has_winner([scratch.information_gain(rows, 0) for rows in cuts]):
            pairs = chance.sample(list(zip(numbers, labels, strict=True)), N_MEASURED)
            table = pd.DataFrame(pairs, index=list("ABCDEF"), columns=[story.number, story.target])
            return table.astype({story.number: float})
