"""The one grower, and its record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.data.wording import plural
from dtree_lab.learn import status
from dtree_lab.learn.algorithm import Algorithm, Decision, Outcome
from dtree_lab.learn.candidates import POSSIBLE, Candidates
from dtree_lab.learn.counting import Level, ValueCounter
from dtree_lab.learn.nodes import ABSENT, END, LEAF, ROOT, Nodes, Route
from dtree_lab.learn.routing import RowsAtNodes, count_rows, descend
from dtree_lab.measures import Array

Plan: TypeAlias = Mapping[Route, int]  # a feature, or LEAF, to use there whatever the scores say

MOST_ENTRIES = 1 << 17  # gaps multiply rows, so a larger level is grown in halves to save memory
MOST_FRACTIONS = 2_000_000  # of rows, that gaps may make in one tree
MOST_RECORDED = 1 << 18  # nodes x features: past this, the record would outweigh the tree


class Survey:
    """At each node of a level: its candidates, the favourite one, and the gain to reach."""

    def __init__(self, algorithm: Algorithm, level: Level) -> None:
        self.algorithm, self.ids, self.gain_unit = algorithm, level.ids, level.gain_unit
        self.values, self.n_values = level.counter.values, level.counter.n_values
        self.found = Candidates.blank(len(self.ids), len(self.values))
        if not self.values:
            self.favourite, self.bar = np.full(len(self.ids), LEAF), np.zeros(len(self.ids))
        else:
            algorithm.score_level(self.found, level)
            self.favourite, self.bar = algorithm.choose(self.found, level)

    def thresholds(self, places: Array, features: Array) -> Array:
        """Where each of these candidates cuts its number, or NaN if it has no cut."""
        below = self.found.below[places, features]
        if len(cut := (~np.isnan(below)).nonzero()[0]):
            features, above = features[cut], self.found.above[places[cut], features[cut]]
            below[cut] = self.algorithm.thresholds(features, below[cut], above, self.values)
        return np.asarray(below)

    def branch_of(self, places: Array, features: Array) -> Array:
        """For a test on groups at each of these nodes: each value's branch, then END."""
        lengths = self.n_values[features] + 1
        table = np.full(lengths.sum(), ABSENT)
        if self.algorithm.has_spare_branch:
            table[:] = self.found.n_groups[places, features].repeat(lengths)
        table[lengths.cumsum() - 1] = END
        wanted, start = np.full((2, len(self.ids)), -1)
        wanted[places], start[places] = features, lengths.cumsum() - lengths
        for lines in self.found.groupings:
            node, _, value, branch = lines[:, wanted[lines[0]] == lines[1]]
            table[start[node] + value] = branch
        return table

    def decision(self, node: int, outcome: Outcome) -> Decision:
        place = self.ids.tolist().index(node)
        found, unit = self.found.at(place), float(self.gain_unit[place])
        features, grouped = np.arange(len(self.values)), found.n_groups.nonzero()[0].tolist()
        return Decision(
            outcome,
            replace(found, gain=found.gain * unit, score=found.score * unit),
            int(self.favourite[place]),
            float(self.bar[place]),
            {f: self.branch_of(np.array([place]), np.array([f]))[:-1] for f in grouped},
            self.thresholds(np.full(len(features), place), features),
            unit,
        )


@dataclass
class Growth:
    """A tree as it was grown, before any pruning, with its decisions on record."""

    nodes: Nodes
    outcomes: dict[int, int] = field(default_factory=dict)  # by node
    surveys: list[Survey] = field(default_factory=list)
    n_recorded: int = 0  # candidates

    def record(self, ids: Array, outcome: Array, survey: Survey | None = None) -> None:
        if self.n_recorded < MOST_RECORDED:
            self.outcomes.update(zip(ids.tolist(), outcome.tolist(), strict=True))
            if survey:
                self.surveys.append(survey)
                self.n_recorded += survey.found.gain.size

    def decision(self, node: int) -> Decision:
        outcome = Outcome(self.outcomes.get(node, Outcome.UNRECORDED))
        survey = next((each for each in self.surveys if node in each.ids), None)
        return survey.decision(node, outcome) if survey else Decision(outcome)


class Grower:
    """Adds to a tree a level at a time, from the rows of the counter's dataset."""

    def __init__(
        self, nodes: Nodes, counter: ValueCounter, algorithm: Algorithm, plan: Plan | None = None
    ) -> None:
        self.nodes, self.growth, self.counter = nodes, Growth(nodes), counter
        self.data, self.algorithm, self.plan = counter.data, algorithm, plan or {}

    def grow(self, ids: Array, placed: RowsAtNodes, depth: int = 0) -> Growth:
        """Grow below these leaves, which hold the rows."""
        nodes, waiting, n_fractions = self.nodes, [(ids, placed, depth)], 0
        while waiting:
            ids, placed, depth = waiting.pop()
            if len(placed) > max(MOST_ENTRIES, 2 * len(self.data)) and len(ids) > 1:
                for half in np.array_split(ids, 2):
                    waiting.append((half, placed.reaching(half, len(nodes)), depth))
                continue
            status.report(f"Growing level {depth + 1}, with {plural(len(nodes), 'node')} so far.")
            if len(children := self._grow_level(ids, placed, depth)):
                placed = placed.only(nodes.feature.take(placed.at) != LEAF)
                waiting.append((children, below := self.fill(children, placed), depth + 1))
                n_fractions += len(below) - len(placed)
                self._check_fractions(n_fractions)
        return self.growth

    def fill(self, children: Array, placed: RowsAtNodes) -> RowsAtNodes:
        """Send the rows down to their nodes' new children, and count them there."""
        placed = descend(self.nodes, self.data.cells, placed)
        count_rows(self.nodes, self.data, children, placed.moved(placed.at - children[0]))
        return placed

    def _grow_level(self, ids: Array, placed: RowsAtNodes, depth: int) -> Array:
        """Decide on each of these nodes and split the ones that go on. Returns their children."""
        outcome = self.algorithm.stop(self.nodes, ids, depth)
        if not len(places := (outcome == Outcome.SPLIT.value).nonzero()[0]):
            self.growth.record(ids, outcome)
            return np.zeros(0, np.intp)
        survey = Survey(self.algorithm, Level(self.nodes, self.counter, ids[places], placed))
        chosen = self._follow_plan(survey, depth)
        outcome[places[chosen == LEAF]] = Outcome.TOLD_TO_STOP.value
        outcome[places[(chosen == LEAF) & (survey.favourite == LEAF)]] = Outcome.NO_TEST.value
        self.growth.record(ids, outcome, survey)
        return self._split(survey, chosen)

    def _follow_plan(self, survey: Survey, depth: int) -> Array:
        """The favourites, with the plan's choice wherever that is a possible test."""
        chosen = survey.favourite.copy()
        for route, feature in self.plan.items():
            if len(route) == depth:
                for place in np.flatnonzero(survey.ids == self.nodes.find(route)):
                    if feature == LEAF or survey.found.verdict[place, feature] in POSSIBLE:
                        chosen[place] = feature
        return chosen

    def _split(self, survey: Survey, chosen: Array) -> Array:
        """Give each node the candidate on its chosen feature. Returns the new leaves."""
        places = (chosen != LEAF).nonzero()[0]
        ids, feature = survey.ids[places], chosen[places]
        n_children = np.where(self.counter.is_numeric[feature], 2, self.counter.n_values[feature])
        found, grouping = survey.found, np.full(len(ids), -1)
        if found.groupings and (grouped := found.n_groups[places, feature] > 0).any():
            branch_of = survey.branch_of(places[grouped], feature[grouped])
            grouping[grouped] = starts = self.nodes.add_groupings(branch_of)
            n_children[grouped] = np.maximum.reduceat(branch_of, starts - starts[0]) + 1
        thresholds = survey.thresholds(places, feature)
        return self.nodes.split(ids, feature, thresholds, n_children, grouping)

    def _check_fractions(self, n_fractions: int) -> None:
        """An algorithm that splits tiny fractions of rows would never end on a table of gaps."""
        data, limit = self.data, max(MOST_FRACTIONS, 20 * len(self.data))
        if n_fractions > limit and self.algorithm.least_weight < 0.01:
            raise ValueError(
                f"This table has too many missing values for {self.algorithm.name} "
                f"({np.isnan(data.cells).mean():.0%} of its cells). A row with a missing value "
                f"goes down every branch, and these {len(data):,} rows have split into more than "
                f"{limit:,} fractions. Use C4.5, which stops at small fractions, or set "
                "max_depth=, or leave out the emptiest columns."
            )


def root_of(data: Dataset, placed: RowsAtNodes) -> Nodes:
    """A tree of one leaf, which holds these rows."""
    nodes = Nodes.blank(1, data.n_classes)
    count_rows(nodes, data, ROOT, placed)
    return nodes
