"""Counting the rows of every value of every feature, at all the nodes of a level at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import frexp

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.nodes import Nodes
from dtree_lab.learn.routing import RowsAtNodes
from dtree_lab.measures import Array

BLOCK = 1 << 16  # cells counted in one go: few calls on small tables, in cache on large ones
ROOM_A_KEY = 4  # if the possible keys are more than this many times the rows, sorting is quicker


class Level:
    """The nodes that are looking for a test, and what there is to count about their rows.

    An *entry* is a row at one of them. Amounts are standardised node by node, so their size and
    units change no choice.
    """

    def __init__(self, nodes: Nodes, counter: "ValueCounter", ids: Array, rows: RowsAtNodes):
        self.counter, self.ids = counter, ids
        self.placed = placed = rows.among(ids, len(nodes))  # `at` is a place in `ids`
        self.weight = nodes.by_class(ids).sum(axis=0)  # [node]
        self.gain_unit = np.ones(len(ids))  # [node]: the variance of its amounts, or 1
        self.labels = counter.data.labels.take(placed.rows)  # [entry]: the class; 0 for an amount
        self.deviations: Array | None = None  # [entry]: weight x (amount - mean) / their spread
        if counter.data.schema.target.is_numeric:
            self.gain_unit = variance = nodes.squared_error[ids] / self.weight
            spread = np.sqrt(np.where(variance > 0, variance, 1)).take(placed.at)
            distance = self.labels - nodes.mean[ids].take(placed.at)
            self.deviations = distance * (placed.weights / spread)
            self.labels = np.zeros(len(placed), np.intp)


@dataclass(slots=True)
class ValueCounts:
    """The statistics of the values present at some nodes.

    A *run* is one feature at one node. Its *bins* are neighbours, one for each value that has
    rows there, in rising order. Gaps are in no bin. The statistics are the weight of each class
    or, for amounts, the weight of the rows and the sum of their deviations.
    """

    n_classes: int  # amounts are all one class
    counts: Array  # [statistic, bin]
    value: Array  # [bin]: the number, or the category's code
    run: Array  # [bin]
    start: Array  # [run]: its first bin
    size: Array  # [run]: how many bins it has
    node: Array  # [run]: a place among the nodes counted
    feature: Array  # [run]
    known: Array  # [statistic, run]: the sum of its bins
    known_weight: Array  # [run]
    weight: Array  # [run]: of all the node's rows, with or without a gap

    @property
    def bin_weight(self) -> Array:
        return self.weigh(self.counts)

    def weigh(self, statistics: Array) -> Array:
        """The weight of the rows behind `statistics[statistic, ...]`."""
        return np.asarray(reduce(np.add, statistics[: self.n_classes]))

    def spread(self, figures: Array) -> Array:
        """`figures[..., run]`, repeated for each of the run's bins."""
        return figures.take(self.run, axis=-1)

    def sum_runs(self, figures: Array) -> Array:
        return np.add.reduceat(figures, self.start, axis=-1, dtype=float)

    def accumulate(self, figures: Array) -> Array:
        """The running totals of `figures[..., bin]`, starting again at each run."""
        grain = 1.0
        if figures.size > BLOCK // 16:
            grain = grain_for(self.weight.max())
            figures = (figures / grain).astype(np.int64)
        totals: Array = figures.cumsum(axis=-1)
        totals -= self.spread(totals.take(self.start, axis=-1) - figures.take(self.start, axis=-1))
        return totals * grain if totals.dtype != float else totals

    def only(self, keep: Array) -> "ValueCounts":
        """The marked runs."""
        if keep.all():
            return self
        bins, runs = self.spread(keep).nonzero()[0], keep.nonzero()[0]
        size = self.size.take(runs)
        return ValueCounts(
            n_classes=self.n_classes,
            counts=self.counts.take(bins, axis=1),
            value=self.value.take(bins),
            run=np.arange(len(size)).repeat(size),
            start=size.cumsum() - size,
            size=size,
            node=self.node.take(runs),
            feature=self.feature.take(runs),
            known=self.known.take(runs, axis=1),
            known_weight=self.known_weight.take(runs),
            weight=self.weight.take(runs),
        )


class ValueCounter:
    """Ranks the values of a dataset once, so that counting never compares numbers again."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.total_weight = data, float(data.weights.sum())
        features = data.schema.features
        self.is_numeric = np.array([feature.is_numeric for feature in features], bool)
        self.values: list[Array] = []  # [feature]: its distinct values, in rising order
        self.codes = np.empty(data.cells.shape, np.int32)  # a gap comes after every value
        for index, (feature, cells) in enumerate(zip(features, data.cells, strict=True)):
            if feature.is_numeric:
                values, self.codes[index] = np.unique(cells, return_inverse=True)
                self.values.append(values[~np.isnan(values)])
            else:
                self.values.append(np.arange(len(feature.categories), dtype=float))
                self.codes[index] = np.fmin(cells, len(feature.categories))
        self.n_gaps = np.array([np.count_nonzero(each) for each in np.isnan(data.cells)], np.intp)
        self.has_gaps = self.n_gaps > 0  # [feature]
        self.n_values = np.array([len(values) for values in self.values], np.intp)
        # Every value of every feature gets its own code. The categories come first and then the
        # numbers, since features with neighbouring codes can be counted together.
        order = self.is_numeric.argsort(kind="stable")
        self.first_code = np.zeros(len(features), np.intp)
        self.first_code[order] = (self.n_values[order] + 1).cumsum() - self.n_values[order] - 1
        self.codes += self.first_code[:, None].astype(np.int32)
        self._feature_of = order.astype(np.int32).repeat(self.n_values[order] + 1)
        self.value_of = np.full(len(self._feature_of), np.nan)
        for index, (first, values) in enumerate(zip(self.first_code, self.values, strict=True)):
            self.value_of[first : first + len(values)] = values
            self.values[index] = self.value_of[first : first + len(values)]  # one copy will do
        self._is_known = ~np.isnan(self.value_of)

    def count(self, level: Level, wanted: Array | bool = True) -> Iterator[ValueCounts]:
        """Counts that cover the wanted features, each all of numbers or all of categories."""
        step = max(BLOCK // max(len(level.placed), 1), 1)
        for is_of_kind in ~self.is_numeric, self.is_numeric:
            features = (is_of_kind & wanted).nonzero()[0]
            blocks = [features[i : i + step] for i in range(0, len(features), step)]
            parts, n_bins = [], 0
            for block in blocks:
                parts.append(self._count_block(block, level))
                n_bins += len(parts[-1][0])
                if n_bins > BLOCK // 4 or (n_bins and block is blocks[-1]):
                    yield self._into_runs(parts, level)
                    parts, n_bins = [], 0

    def _count_block(self, block: Array, level: Level) -> tuple[Array, ...]:
        """The node, the code and the statistics of each bin of a block of features."""
        low, placed = self.first_code[block[0]], level.placed
        width = int(self.first_code[block[-1]] + self.n_values[block[-1]] + 1 - low)
        keys = np.empty((len(block), len(placed)), np.intp)  # [feature, entry]: node, then value
        span, n_classes = len(level.weight) * width, max(self.data.n_classes, 1)
        is_dense = span * n_classes <= ROOM_A_KEY * (keys.size + 512)
        base = placed.at * width - low
        if is_dense and n_classes > 1:
            base += level.labels * span
        for feature, row in zip(block, keys, strict=True):
            np.add(self.codes[feature].take(placed.rows), base, out=row)
        count = _count_densely if is_dense else _count_by_sorting
        present, counts = count(keys, span, level, n_classes)
        node = present // width
        code = present - node * width + low
        if np.count_nonzero(self.has_gaps[block]):
            kept = self._is_known.take(code).nonzero()[0]
            return node.take(kept), code.take(kept), counts.take(kept, 1)
        return node, code, counts

    def _into_runs(self, parts: list[tuple[Array, ...]], level: Level) -> ValueCounts:
        joined = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        node, code, counts = joined if len(parts) > 1 else parts[0]
        feature, n_classes = self._feature_of.take(code), max(self.data.n_classes, 1)
        start, run = stretches(node * len(self.values) + feature)
        known, node = np.add.reduceat(counts, start, axis=1), node.take(start)
        return ValueCounts(
            n_classes=n_classes,
            counts=counts,
            value=self.value_of.take(code),
            run=run,
            start=start,
            size=np.concatenate([start[1:], [len(run)]]) - start,
            node=node,
            feature=feature[start].astype(np.intp),
            known=known,
            known_weight=np.add.reduce(known[:n_classes]),
            weight=level.weight[node],
        )


def _count_densely(keys: Array, span: int, level: Level, n_classes: int) -> tuple[Array, Array]:
    """The keys present and their `counts[statistic, key]`, from keys that start with the class."""
    counts = np.zeros((n_classes + (level.deviations is not None), span))
    for row in keys:
        np.add.at(counts.ravel(), row, level.placed.weights)
        if level.deviations is not None:
            np.add.at(counts[1], row, level.deviations)
    present = (reduce(np.add, counts[:n_classes]) > 0).nonzero()[0]
    return present, counts.take(present, axis=1)


def _count_by_sorting(keys: Array, span: int, level: Level, n_classes: int) -> tuple[Array, Array]:
    """The same, for when few of the possible keys are present."""
    keys, entry = sort_keys(keys, span)
    start, place = stretches(keys)
    weights = level.placed.weights.take(entry)
    if level.deviations is not None:
        counts = np.array([np.bincount(place, w) for w in (weights, level.deviations.take(entry))])
    else:
        place += level.labels.take(entry) * len(start)
        counts = np.bincount(place, weights, n_classes * len(start)).reshape(n_classes, -1)
    return keys.take(start), counts


def grain_for(weight: float) -> float:
    """A unit so small that sums over rows of this weight can be kept in whole numbers.

    Those add up ten times as fast as floats, and carry no rounding error.
    """
    return 2.0 ** (frexp(weight)[1] - 56)


def sort_keys(keys: Array, span: int) -> tuple[Array, Array]:
    """All of `keys[feature, entry]` in order, and the entry of each. They are below `span`."""
    n_entries = keys.shape[1]
    bits = n_entries.bit_length()
    if span.bit_length() + bits >= 63:
        order = keys.argsort(axis=None)
        return keys.take(order), order % n_entries
    keys <<= bits  # sorting keys that carry their entry is several times as fast as an argsort
    keys |= np.arange(n_entries)
    keys = keys.ravel()
    keys.sort()
    entry = keys & ((1 << bits) - 1)
    keys >>= bits
    return keys, entry


def stretches(keys: Array, *others: Array) -> tuple[Array, Array]:
    """Where each stretch starts in which all the keys stay equal, and the stretch of each item."""
    is_new = np.empty(len(keys), bool)
    is_new[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    for other in others:
        is_new[1:] |= other[1:] != other[:-1]
    stretch = is_new.astype(np.intp)  # several times as fast to add up as the marks themselves
    stretch[:1] = 0
    return is_new.nonzero()[0], stretch.cumsum(out=stretch)
