"""C5.0's tests on groups of values: merge the two most alike, repeatedly, and keep the best."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtree_lab.learn.candidates import Candidates, Verdict, best_in_runs, split_info
from dtree_lab.learn.counting import ValueCounts, stretches
from dtree_lab.learn.nodes import ranges
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, ratio, total_entropy, x_log_x

MOST_GROUPS = 100  # merging is cubic, so beyond this the shares need only agree more loosely
SAME_LOSS = 1e-4  # bits per row
MOST_TABLED = 1023  # values in the table of Stirling numbers


def score_groups(found: Candidates, counted: ValueCounts, alike: Array, min_rows: float) -> None:
    """Improve on each run's test with one branch per value, if some grouping scores as well.

    Values whose class shares agree within `alike[run]` start as one group.
    """
    here, group = (counted.node, counted.feature), _first_groups(counted, alike)
    merger = _Merger(_pooled(counted, group), min_rows)
    score, gain, info, bits, turn = _best_partitions(merger, counted.size)
    merges = score >= ratio(found.gain[here], found.split_info[here]) - TIE
    better = counted.node[merges], counted.feature[merges]
    found.gain[better], found.split_info[better] = np.maximum(gain[merges], 0), info[merges]
    found.penalty[better] = (bits / counted.known_weight)[merges]
    found.n_groups[here] = np.where(merges, merger.groups.size - turn, counted.size)
    found.verdict[here] = Verdict.ALLOWED.value
    alone = np.arange(len(group)) - counted.start[counted.run]
    branch = np.where(merges[counted.run], merger.branches(turn)[group], alone)
    found.add_groupings(counted, branch)


def _best_partitions(merger: "_Merger", n_present: Array) -> tuple[Array, ...]:
    """Of each run's best: its score, gain, split information, bits to name it, and turn."""
    groups = merger.groups
    run, first, weight = groups.run, groups.start, groups.weight[groups.run]
    # A run's partitions take the places of its groups: as they start, then after each turn.
    n_groups = (first + groups.size)[run] - np.arange(len(run))
    bits = _log_stirling(n_present[run], n_groups)
    fall = (total_entropy(groups.known) - groups.sum_runs(merger.bits))[run]
    info = split_info(groups, groups.sum_runs(x_log_x(merger.weight)))[run]
    too_light = first[merger.n_heavy < 2]
    # Merging only loses gain, so it can stop at the last partition that might pay its penalty.
    may_pay = (bits <= fall + MIN_WEIGHT) & (n_groups >= 2)
    merger.merge_down_to(np.minimum.reduceat(np.where(may_pay, n_groups, MOST_GROUPS), first))
    gain = (fall - groups.accumulate(merger.lost)) / weight
    info -= groups.accumulate(total_entropy(merger.joined)) / weight
    score = np.where(may_pay, ratio(gain - bits / weight, info), -np.inf)
    score[too_light] = -np.inf
    best = best_in_runs(score - TIE * n_groups, first, groups.size, 0)
    return score[best], gain[best], info[best], bits[best], best - first


def _first_groups(counted: ValueCounts, alike: Array) -> Array:
    """[bin]: its first group. Groups are numbered in the order of their first bins."""
    shares = counted.counts / counted.bin_weight
    # Weighted by these irrational numbers, different class shares never have the same sum.
    multipliers = np.sin(np.arange(1, len(shares) + 1))[:, None]
    while True:
        mix = (np.rint(shares / counted.spread(alike)) * multipliers).sum(axis=0)
        order = np.lexsort((mix, counted.run))
        start, stretch = stretches(mix[order], counted.run)
        crowded = np.bincount(counted.run[start]) > MOST_GROUPS
        if not crowded.any():
            break
        alike = np.where(crowded, 1.5 * alike, alike)
    group = np.empty_like(order)
    group[order] = order[start].argsort().argsort()[stretch]
    return group


def _pooled(counted: ValueCounts, group: Array) -> ValueCounts:
    """The counts with one bin per group."""
    counts = np.array([np.bincount(group, each) for each in counted.counts])
    run = np.empty(counts.shape[1], np.intp)
    run[group] = counted.run
    return replace(
        counted, counts=counts, run=run, start=group[counted.start], size=np.bincount(run)
    )


class _Merger:
    """Merges groups in every run at once, one pair per turn, and remembers how."""

    def __init__(self, groups: ValueCounts, min_rows: float) -> None:
        self.groups, self.heavy, n = groups, min_rows - MIN_WEIGHT, len(groups.run)
        self.counts = np.vstack([groups.counts, groups.bin_weight])  # [class, then all, group]
        self.weight, self.bits = self.counts[-1], total_entropy(groups.counts)
        self.signs = np.append(-np.ones(len(groups.counts)), 1)  # of the terms of an entropy
        self.into = np.arange(n)  # [group]: the group that it was merged into, or itself
        self.turn = np.full(n, MOST_GROUPS)  # [group]: when that happened
        self.lost = np.zeros(n)  # [start + turn]: the bits of gain that the turn lost
        self.joined = np.zeros((2, n))  # [2, start + turn]: the weights of the pair that it merged

    @property
    def n_heavy(self) -> Array:
        """[run]: how many of its groups have enough rows to count as a branch."""
        return self.groups.sum_runs(self.weight > self.heavy)

    def merge_down_to(self, fewest: Array) -> None:
        run, size = self.groups.run, self.groups.size
        turns, later = size - fewest, (self.groups.start + size)[run] - self.into - 1
        b, a = ranges(self.into + 1, later * (turns > 0)[run])  # every pair, run by run
        loss, last_turn = self._loss(a, b), turns[run]
        for now in range(1, turns.max() + 1):
            runs = (turns >= now).nonzero()[0]
            pair = self._most_alike(runs, size[runs] - now + 1, a, b, loss)
            self._merge(kept := a[pair], b[pair], loss[pair], now, runs)
            is_live, has_grown = np.minimum(self.turn, last_turn) > now, np.zeros(len(run), bool)
            has_grown[kept] = True
            live = (is_live.take(a) & is_live.take(b)).nonzero()[0]
            a, b, loss = a.take(live), b.take(live), loss.take(live)
            stale = (has_grown.take(a) | has_grown.take(b)).nonzero()[0]
            loss[stale] = self._loss(a.take(stale), b.take(stale))

    def branches(self, turn: Array) -> Array:
        """[group]: its branch as things stood after `turn[run]`."""
        is_merged = self.turn <= turn[self.groups.run]
        into = np.where(is_merged, self.into, np.arange(len(is_merged)))
        while is_merged[into].any():
            into = into[into]
        order = (~is_merged).cumsum()  # a run's first group is never merged away
        return np.asarray(order - order[self.groups.start][self.groups.run])[into]

    def _loss(self, a: Array, b: Array) -> Array:
        """The bits of gain that merging each pair would lose."""
        merged = self.counts.take(a, axis=1) + self.counts.take(b, axis=1)
        return np.asarray(self.signs @ x_log_x(merged) - self.bits.take(a) - self.bits.take(b))

    def _most_alike(self, runs: Array, size: Array, a: Array, b: Array, loss: Array) -> Array:
        """Each run's first pair that loses least. A test needs its last two heavy groups."""
        merit, n_pairs = -loss, size * (size - 1) >> 1
        if np.count_nonzero((has_two := self.n_heavy == 2)[runs]):
            is_spared = (self.weight > self.heavy) & has_two[self.groups.run]
            merit[is_spared[a] & is_spared[b]] = -np.inf
        tie = SAME_LOSS * self.groups.weight[runs]
        return best_in_runs(merit, n_pairs.cumsum() - n_pairs, n_pairs, tie)

    def _merge(self, kept: Array, gone: Array, loss: Array, now: int, runs: Array) -> None:
        place = self.groups.start[runs] + now
        self.into[gone], self.turn[gone], self.lost[place] = kept, now, loss
        self.joined[0][place], self.joined[1][place] = self.weight[kept], self.weight[gone]
        self.counts[:, kept] = self.counts.take(kept, axis=1) + self.counts.take(gone, axis=1)
        self.bits[kept] += self.bits[gone] + loss
        self.weight[gone] = 0


def _log_stirling(n: Array, k: Array) -> Array:
    """The bits needed to name one way of putting n values into k groups."""
    tabled = np.minimum(n, MOST_TABLED)  # further on, each value just multiplies the ways by k
    table = _stirling_table(int(tabled.max()).bit_length())
    return np.asarray(table[tabled, k] + (n - tabled) * np.log2(k))


@cache
def _stirling_table(n_bits: int) -> Array:
    """[n, k]: log2 of the Stirling number S(n, k) = k S(n - 1, k) + S(n - 1, k - 1)."""
    table = np.full((1 << n_bits, MOST_GROUPS + 1), -np.inf)
    table[0, 0], log_k = 0, np.log2(np.arange(1, MOST_GROUPS + 1))
    for n in range(1, len(table)):
        table[n, 1:] = np.logaddexp2(log_k + table[n - 1, 1:], table[n - 1, :-1])
    return table
