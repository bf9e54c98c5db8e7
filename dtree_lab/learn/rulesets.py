"""C5.0's rule sets: the few rules from a tree that describe its table most briefly."""

from math import log2

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import status
from dtree_lab.learn.fit import FittedTree, cost_weights
from dtree_lab.learn.nodes import ranges
from dtree_lab.learn.rule_search import THEORY_WEIGHT, Rule, RuleSearch, log_factorial
from dtree_lab.measures import MIN_WEIGHT, Array, first_best, total_errors


def choose_rules(fit: FittedTree, data: Dataset, weights: Array | None) -> tuple[list[Rule], int]:
    """A tree's rules, judged on its training rows, and the class for rows that meet none.

    Costs act through the tree's classes and the rows' weights, so the vote itself ignores them.
    """
    by_class = cost_weights(fit.costs, data)
    weights = by_class[data.labels] * data.weights if weights is None else weights
    search = RuleSearch(data, weights)
    found = search.candidates(fit)
    voting = _RuleVotes(search, found)
    for index in _cover_each_class(voting, fit.algorithm.min_rows):
        voting.toggle(index)
    tree_errors = fit.nodes.sum_over_leaves(total_errors((fit.nodes.counts * by_class).T))[0]
    if found:
        _shorten(voting, tree_errors)
    rules = [rule for rule, chosen in zip(found, voting.chosen, strict=True) if chosen]
    rules.sort(key=lambda rule: (rule.label, -rule.confidence))
    return rules, _default(voting)


class _RuleVotes:
    """The chosen rules' votes on the training rows."""

    def __init__(self, search: RuleSearch, rules: list[Rule]) -> None:
        self.search, self.rules, self.labels = search, rules, search.data.labels
        self.covers = [search.rows(rule).astype(np.int32) for rule in rules]
        self.label = np.array([rule.label for rule in rules], np.intp)
        # What toggling each rule adds to its class's votes: negative once it is chosen.
        self.vote_change = np.array([rule.vote for rule in rules], np.int32)
        self.votes = np.zeros((len(self.labels), search.data.n_classes), np.int32)
        # An entry for each rule that covers each row, row by row.
        rows = np.concatenate([np.zeros(0, np.int32), *self.covers])
        self.n_entries = np.bincount(rows, minlength=len(self.labels))
        self.first, free = np.array([self.n_entries.cumsum() - self.n_entries] * 2)
        self.rule, self.fixes = np.empty(len(rows), np.int32), np.zeros(len(rows), np.int8)
        for index, cover in enumerate(self.covers):
            self.rule[free[cover]] = index
            free[cover] += 1
        self.saving = np.zeros(len(rules))  # [rule]: the errors that toggling it would mend

    @property
    def chosen(self) -> Array:
        return self.vote_change < 0

    def toggle(self, index: int) -> None:
        self.votes[self.covers[index], self.label[index]] += self.vote_change[index]
        self.vote_change[index] *= -1

    def update_savings(self, rows: Array) -> None:
        """Bring `saving` up to date with the votes on these rows."""
        entry, place = ranges(self.first[rows], self.n_entries[rows])
        rule, votes, truth = self.rule[entry], self.votes[rows], self.labels[rows]
        # A row is right while its class has a vote and leads, or ties and comes first.
        own = votes[np.arange(len(rows)), truth]
        lead = own[:, None] - votes - (np.arange(votes.shape[1]) < truth[:, None])
        lead[np.arange(len(rows)), truth] = own - 1
        label, vote_change = self.label[rule], self.vote_change[rule]
        least, n_ahead = lead.min(axis=1)[place], (lead < 0).sum(axis=1)[place]
        rival = lead.take(place * votes.shape[1] + label)
        against = (n_ahead == (rival < 0)) & (rival >= vote_change)
        is_right = np.where(label == truth[place], least + vote_change >= 0, against)
        fixes = is_right.view(np.int8) - (least >= 0)
        moved = (fixes != self.fixes[entry]).nonzero()[0]
        change = (fixes[moved] - self.fixes[entry[moved]]) * self.search.weights[rows[place[moved]]]
        self.saving += np.bincount(rule[moved], change, len(self.rules))
        self.fixes[entry[moved]] = fixes[moved]


def _cover_each_class(voting: _RuleVotes, min_rows: float) -> list[int]:
    """A first choice: for each class, its surest rules while they add more right than wrong."""
    chosen, weights = [], voting.search.weights
    order = (-voting.vote_change).argsort(kind="stable").tolist()
    for label, uncovered in enumerate(voting.search.totals):
        fresh, mistaken = weights.copy(), 0.0
        for index in order:
            if voting.rules[index].label == label and uncovered > mistaken + MIN_WEIGHT:
                rows = voting.covers[index]
                wrong, right = np.bincount(voting.labels[rows] == label, fresh[rows], 2)
                if right - wrong > min_rows + MIN_WEIGHT:
                    chosen.append(index)
                    fresh[rows], uncovered, mistaken = 0, uncovered - right, mistaken + wrong
    return chosen


def _shorten(voting: _RuleVotes, tree_errors: float) -> None:
    """Add or drop one rule at a time, while that shortens the rules plus their exceptions."""
    bits_per_error = _bits_per_error(voting.search, tree_errors)
    length = np.array([len(rule.conditions) for rule in voting.rules])
    bits = np.array([sum(map(voting.search.cost, rule.conditions)) for rule in voting.rules])
    bits += np.log2(length) - log_factorial(length)
    order_bits = log_factorial(np.arange(len(bits) + 2))  # the order of the rules says nothing
    for rows in np.array_split(np.arange(len(voting.labels)), 1 + len(voting.rule) // 200_000):
        voting.update_savings(rows)
    seen, last = set(), None
    while (state := voting.chosen.tobytes()) not in seen:
        seen.add(state)
        chosen, sign = voting.chosen, np.sign(voting.vote_change)
        status.report(f"Choosing rules, with {chosen.sum():,} at present.")
        now = max(bits[chosen].sum() - order_bits[chosen.sum()], 0)
        then = np.maximum(bits[chosen].sum() + sign * bits - order_bits[chosen.sum() + sign], 0)
        saved = np.rint(100 * (THEORY_WEIGHT * (now - then) + bits_per_error * voting.saving))
        saved += chosen / 2  # dropping a rule wins a tie
        if last is not None:  # never undo the move just made
            saved[last] = 0
        if saved[last := int(saved.argmax())] <= 0:
            break
        voting.toggle(last)
        voting.update_savings(voting.covers[last])


def _bits_per_error(search: RuleSearch, tree_errors: float) -> float:
    """What it takes to mark a row as wrong and to name its class, at the tree's error rate."""
    n_rows, n_classes = search.data.weights[search.weights > 0].sum(), search.data.n_classes
    chance = (tree_errors + n_classes - 1) / (n_rows + n_classes)
    chance = 0.45 if chance > 0.5 else chance
    return log2((1 - chance) / chance * (n_classes - 1))


def _default(voting: _RuleVotes) -> int:
    """The class that is common both among the uncovered rows and in the whole table."""
    search, uncovered = voting.search, ~voting.votes.any(axis=1)
    left = np.bincount(voting.labels, search.weights * uncovered, len(search.totals))
    return int(first_best((left + 1) / (left.sum() + 2) + search.totals / search.totals.sum()))
