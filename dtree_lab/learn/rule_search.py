"""Candidate rules: every path in a tree, cut down to the conditions that matter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from math import comb, log2
from typing import TypeAlias

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import status
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import Condition
from dtree_lab.measures import (
    MIN_WEIGHT,
    TIE,
    Array,
    first_best,
    gain_between,
    impurity,
    total_entropy,
)

THEORY_WEIGHT = 0.23  # a rule's length in bits overstates how much it says
LEAST_LIFT = 0.95  # a rule's confidence, over its class's share of the whole table
WORDS_AT_ONCE = 1 << 17

Premise: TypeAlias = tuple[tuple[Condition, ...], int]  # the conditions to a node, and its class


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    label: int
    covered: float  # the weight of the training rows that meet every condition
    errors: float

    @property
    def confidence(self) -> float:
        """The share of its rows that it gets right, had there been one more right and one wrong."""
        return (self.covered - self.errors + 1) / (self.covered + 2)

    @property
    def vote(self) -> int:
        """Its confidence in thousandths, so that votes add up and tie exactly."""
        return int(1000 * self.confidence + 0.5)


class RuleSearch:
    """Simplifies paths into rules. A set of rows is an array of bits, to test 64 in one step."""

    def __init__(self, data: Dataset, weights: Array) -> None:
        self.data, self.weights = data, weights
        self.totals = np.bincount(data.labels, weights, data.n_classes)
        self.of_class = np.array([_pack(data.labels == k) for k in range(data.n_classes)])
        self.everyone = _pack(weights > 0)
        self.by_word = np.append(weights, np.zeros(-len(weights) % 64)).reshape(-1, 64)
        self.is_plain = bool(((weights == 0) | (weights == 1)).all())
        self.meeting = lru_cache(1024)(lambda condition: _pack(condition.holds(data.cells)))
        self._value_bits = lru_cache(None)(lambda feature: _value_bits(data, feature))

    def candidates(self, fit: FittedTree) -> list[Rule]:
        """The distinct rules that the tree's paths come down to, if they are worth their cost."""
        paths, rules = list(_paths(fit)), {}
        longest = max((len(path) for path, _ in paths), default=1)
        step = max(WORDS_AT_ONCE // (longest * len(self.everyone)), 1)
        for first in range(0, len(paths), step):
            status.report(f"Simplifying rule {first + 1:,} of {len(paths):,}.")
            for rule in self._simplify(paths[first : first + step]):
                rules[frozenset(rule.conditions), rule.label] = rule
        prior = self.totals / self.totals.sum()
        return [r for r in rules.values() if r.confidence >= LEAST_LIFT * prior[r.label]]

    def rows(self, rule: Rule) -> Array:
        """The training rows that a rule covers."""
        bits = np.bitwise_and.reduce([self.everyone, *map(self.meeting, rule.conditions)])
        return np.unpackbits(bits.view(np.uint8)).view(bool).nonzero()[0]

    def cost(self, condition: Condition) -> float:
        """The bits needed to write a condition down."""
        feature, bits = condition.feature, log2(len(self.data.cells))
        if len(condition.values) < 2:
            return bits + self._value_bits(feature)
        n_values = len(self.data.schema.features[feature].categories)
        return bits + log2(comb(n_values, len(condition.values)))

    def _lay_out(self, paths: list[Premise]) -> tuple[Array, Array, Array]:
        """[path, condition]: the rows that fail it, its cost, and its place or else -1."""
        shape = len(paths), max(len(path) for path, _ in paths)
        fails, costs = np.zeros((*shape, len(self.everyone)), np.uint64), np.zeros(shape)
        place = np.full(shape, -1)
        for index, (path, _) in enumerate(paths):
            fails[index, : len(path)] = [~self.meeting(condition) for condition in path]
            costs[index, : len(path)] = [self.cost(condition) for condition in path]
            place[index, : len(path)] = range(len(path))
        return fails, costs, place

    def _simplify(self, paths: list[Premise]) -> list[Rule]:
        """Drop each path's least useful condition, until every drop would make it worse."""
        fails, costs, place = self._lay_out(paths)
        live, labels, rules = np.arange(len(paths)), np.array([k for _, k in paths]), {}
        while len(live):
            covered, errors = self._cover(fails, labels[live])
            rate, length = (errors + 1) / (covered + 2), (place >= 0).sum(axis=1)
            without = np.where(place >= 0, rate[:, 1:], np.inf)
            gain = self._gain(covered[:, 0], errors[:, 0], labels[live])
            pays = THEORY_WEIGHT * (costs.sum(axis=1) - log_factorial(length)) <= gain
            done = (length == 1) | (pays & (without.min(axis=1) > rate[:, 0] + TIE))
            for i in (done & pays).nonzero()[0]:
                path, label = paths[live[i]]
                conditions = tuple(path[j] for j in place[i] if j >= 0)
                rules[live[i]] = Rule(conditions, label, float(covered[i, 0]), float(errors[i, 0]))
            last_best = place.shape[1] - 1 - first_best(-without[:, ::-1])
            slots = np.arange(place.shape[1] - 1)
            stays = (~done).nonzero()[0][:, None], slots + (slots >= last_best[~done, None])
            live, fails, costs, place = live[~done], fails[stays], costs[stays], place[stays]
        return [self._tighten(rules[index]) for index in sorted(rules)]

    def _cover(self, fails: Array, labels: Array) -> tuple[Array, Array]:
        """The weight covered and its errors: by each whole rule, then without each condition."""
        once, twice = np.zeros((2, *fails[:, 0].shape), np.uint64)
        for failing in fails.swapaxes(0, 1):
            twice |= once & failing
            once |= failing
        rows = np.concatenate([~once[:, None], fails], axis=1)
        rows &= (self.everyone & ~twice)[:, None]
        weights = np.array([self._weigh(rows), self._weigh(rows & ~self.of_class[labels, None])])
        weights[:, :, 1:] += weights[:, :, :1]
        return weights[0], weights[1]

    def _weigh(self, bits: Array) -> Array:
        """The weight of each set of rows in `bits[..., word]`."""
        if self.is_plain:  # every row weighs 1, so counting bits is enough
            return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int32), float)
        used = np.flatnonzero(bits)
        each, word = np.divmod(used, bits.shape[-1])
        is_in = np.unpackbits(bits.take(used).view(np.uint8)).reshape(-1, 64)
        weights = np.einsum("ij,ij->i", is_in, self.by_word.take(word, axis=0))
        return np.bincount(each, weights, bits[..., 0].size).reshape(bits.shape[:-1])

    def _gain(self, covered: Array, errors: Array, labels: Array) -> Array:
        """The bits that a rule tells us about which rows are of its class."""
        whole = np.array([self.totals[labels], self.totals.sum() - self.totals[labels]])
        inside = np.array([covered - errors, errors])
        after = total_entropy(inside) + total_entropy(whole - inside)
        return gain_between(total_entropy(whole), after, 1)

    def _tighten(self, rule: Rule) -> Rule:
        """The rule without the values that none of its rows have."""
        if all(len(condition.values) < 2 for condition in rule.conditions):
            return rule
        conditions, rows = list(rule.conditions), self.rows(rule)
        for index, condition in enumerate(conditions):
            if len(condition.values) > 1:
                seen = np.bincount(self.data.cells[condition.feature][rows].astype(np.intp))
                conditions[index] = replace(condition, values=tuple(seen.nonzero()[0].tolist()))
        return replace(rule, conditions=tuple(conditions))


def log_factorial(n: Array) -> Array:
    return np.asarray(np.log2(np.maximum(np.arange(n.max(initial=0) + 1), 1)).cumsum()[n])


def _paths(fit: FittedTree) -> Iterator[Premise]:
    """The conditions and the class of every node, but the root, that holds a row or more."""
    labels, weight = fit.labels().tolist(), fit.nodes.counts.sum(axis=1)
    for node, conditions in fit.nodes.paths():
        if conditions and weight[node] >= 1 - MIN_WEIGHT:
            yield conditions, labels[node]


def _value_bits(data: Dataset, feature: int) -> float:
    """The bits needed to name one of a feature's values, or a side of one of its cuts."""
    known = ~np.isnan(data.cells[feature])
    value = np.unique(data.cells[feature, known], return_inverse=True)[1]
    counts = np.bincount(value, data.weights[known])
    if data.schema.features[feature].is_numeric:
        return 1 + log2(len(counts) - 1) / 2 if len(counts) > 2 else 0
    return float(impurity(counts))


def _pack(mask: Array) -> Array:
    return np.packbits(np.append(mask, np.zeros(-len(mask) % 64, bool))).view(np.uint64)
