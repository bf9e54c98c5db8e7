"""C5.0's tests on groups of values: merge the likest two, again and again, and keep the best."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dtree_lab.learn.candidates import ALLOWED, Candidates, Grouping, best_in_runs, split_info
from dtree_lab.learn.nodes import ranges
from dtree_lab.learn.tally import Tally, stretches
from dtree_lab.measures import CRUMB, TIE, Array, ratio, total_entropy, x_log_x

ALIKE = 0.001  # values whose class shares agree this closely start as one group
MOST_GROUPS = 100  # merging is cubic, so beyond this the shares need only agree more loosely
SAME_LOSS = 1e-4


def score_groups(
    found: Candidates, tally: Tally, n_values: Array, min_rows: float, most: Array
) -> None:
    """Improve on each run's test with a branch a value, using `most[run]` groups at most."""
    here, group = (tally.node, tally.feature), _alike(tally)
    groups = _pooled(tally, group)
    # Each run's partitions take the places of its groups: as they start, then after each merge.
    run, first, weight = groups.run, groups.start, groups.counts.sum(axis=0)
    n_groups = (first + groups.size)[run] - np.arange(len(run))
    bits = _log_partitions(tally.size[run], n_groups)
    fall = (total_entropy(groups.known) - groups.sum_runs(total_entropy(groups.counts)))[run]
    # Merging only loses gain, so it can stop at the last partition that might pay its penalty.
    hopeful = (bits <= fall + CRUMB) & (n_groups >= 2) & (n_groups <= most[run])
    fewest = np.minimum.reduceat(np.where(hopeful, n_groups, MOST_GROUPS), first)
    into, turn, lost, joined = _merge_greedily(groups, fewest, min_rows)

    gain = (fall - groups.accumulate(lost)) / tally.weight[run]
    spread = split_info(groups, groups.sum_runs(x_log_x(weight)))[run]
    spread -= groups.accumulate(joined) / tally.weight[run]
    score = np.where(hopeful, ratio(gain - bits / tally.weight[run], spread), -np.inf)
    score[first[groups.sum_runs(weight > min_rows - CRUMB) < 2]] = -np.inf
    best = best_in_runs(score - TIE * n_groups, first, groups.size, 0)

    unmerged = np.where(tally.size > most, -np.inf, ratio(found.gain[here], found.split_info[here]))
    merges = (score[best] >= unmerged - TIE) & np.isfinite(score[best])
    better, taken = (tally.node[merges], tally.feature[merges]), best[merges]
    found.gain[better], found.split_info[better] = np.maximum(gain[taken], 0), spread[taken]
    found.penalty[better] = bits[taken] / tally.known.sum(axis=0)[merges]
    found.n_groups[here] = np.where(merges, n_groups[best], tally.size)
    found.verdict[here] = ALLOWED
    branch = _branches(groups, into, turn <= (best - first)[run])[group]
    branch = np.where(merges[tally.run], branch, np.arange(len(group)) - tally.start[tally.run])
    parts = tally.node[tally.run], tally.feature[tally.run], tally.value, branch
    found.groupings.append(Grouping(n_values, np.array(parts, np.int32)))


def _alike(tally: Tally) -> Array:
    """[bin]: its first group. Groups are numbered in the order of their first bins."""
    shares, grain = tally.counts / tally.counts.sum(axis=0), np.full(len(tally.start), ALIKE)
    mixer = np.sin(np.arange(1, len(shares) + 1))[:, None]  # no two mixes have the same sum
    while True:
        mix = (np.rint(shares / grain[tally.run]) * mixer).sum(axis=0)
        order = np.lexsort((mix, tally.run))
        start, stretch = stretches(mix[order] + 1j * tally.run)
        crowded = np.bincount(tally.run[start]) > MOST_GROUPS
        if not crowded.any():
            break
        grain[crowded] *= 1.5
    group = np.empty_like(order)
    group[order] = order[start].argsort().argsort()[stretch]
    return group


def _pooled(tally: Tally, group: Array) -> Tally:
    """The tally with a bin a group."""
    counts = np.array([np.bincount(group, each) for each in tally.counts])
    run = np.empty(counts.shape[1], np.intp)
    run[group] = tally.run
    start = group[tally.start]
    return replace(tally, counts=counts, run=run, start=start, size=np.bincount(run))


def _merge_greedily(groups: Tally, fewest: Array, min_rows: float) -> tuple[Array, ...]:
    """In every run at once, merge the pair that loses least gain, down to `fewest[run]` groups.

    Returns the group that each was merged into and on which turn; then, at `start + turn`, the
    bits of gain and of split information that the turn lost.
    """
    counts, run, into = groups.counts.copy(), groups.run, np.arange(len(groups.run))
    turn, (lost, joined) = np.full(len(run), MOST_GROUPS), np.zeros((2, len(run)))
    weight, bits = counts.sum(axis=0), total_entropy(counts)
    n_heavy, left = groups.sum_runs(weight > min_rows - CRUMB), groups.size.copy()
    b, a = ranges(into + 1, ((groups.start + left)[run] - into - 1) * (left > fewest)[run])
    loss = total_entropy(counts.take(a, 1) + counts.take(b, 1)) - bits[a] - bits[b]
    for now in range(1, (left - fewest).max() + 1):
        runs = (left > fewest).nonzero()[0]
        n_pairs = left[runs] * (left[runs] - 1) // 2
        is_heavy, merit = weight > min_rows - CRUMB, -loss
        if (n_heavy[runs] == 2).any():  # a test needs two heavy branches, so the last two stay
            merit[(is_heavy & (n_heavy == 2)[run])[a] & is_heavy[b]] = -np.inf
        tie = SAME_LOSS * groups.weight[runs]
        pair = best_in_runs(merit, n_pairs.cumsum() - n_pairs, n_pairs, tie)
        kept, gone, place = a[pair], b[pair], groups.start[runs] + now
        into[gone], turn[gone], lost[place] = kept, now, loss[pair]
        sizes = np.array([weight[kept], weight[gone]])
        joined[place], weight[kept] = total_entropy(sizes), sizes.sum(axis=0)
        n_heavy[runs] += (weight[kept] > min_rows - CRUMB) - (sizes > min_rows - CRUMB).sum(axis=0)
        counts[:, kept] += counts[:, gone]
        bits[kept] += bits[gone] + loss[pair]
        left[runs] -= 1
        # A group is now out (0), as before (1) or changed (2), and a pair is their product.
        state = ((turn > now) & (left > fewest)[run]).astype(np.int8)
        state[kept] *= 2
        change = state[a] * state[b]
        stale = (change > 1).nonzero()[0]
        x, y = a[stale], b[stale]
        loss[stale] = total_entropy(counts.take(x, 1) + counts.take(y, 1)) - bits[x] - bits[y]
        live = change.nonzero()[0]
        a, b, loss = a[live], b[live], loss[live]
    return into, turn, lost, joined


def _branches(groups: Tally, into: Array, is_merged: Array) -> Array:
    """[group]: its branch, once the marked groups have been merged."""
    into = np.where(is_merged, into, np.arange(len(into)))
    while is_merged[into].any():
        into = into[into]
    return (groups.accumulate(~is_merged) - 1).astype(np.intp)[into]


def _log_partitions(n_values: Array, n_groups: Array) -> Array:
    """The bits needed to name one way of putting so many values into so many groups."""
    bits: Array = _log_stirling(1 << int(n_values.max()).bit_length())[n_values, n_groups]
    return bits


@lru_cache(16)
def _log_stirling(size: int) -> Array:
    """[n, k]: log2 of the Stirling number S(n, k) = k S(n - 1, k) + S(n - 1, k - 1)."""
    table = np.full((max(size, 2), min(size, MOST_GROUPS + 1)), -np.inf)
    table[0, 0], log_k = 0, np.log2(np.arange(1, table.shape[1]))
    for n in range(1, len(table)):
        table[n, 1:] = np.logaddexp2(log_k + table[n - 1, 1:], table[n - 1, :-1])
    return table
