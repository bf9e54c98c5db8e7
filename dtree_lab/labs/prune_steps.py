"""The trees of the prune lab: at each depth limit and after each step of pruning."""

from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from dtree_lab.api.learning import AnyAlgorithm, learn
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import cost_complexity, prune
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.fit import Action, FittedTree, Method
from dtree_lab.learn.id3 import ID3
from dtree_lab.measures import Array

NO_LIMIT = 11  # the depth slider's last stop
ON_CURVE = 50  # steps: a long curve has this many of the last, and as many spread over the rest


class Parts(NamedTuple):
    """The training, validation and test rows. With `validation=`, the last part is empty."""

    train: Dataset
    validation: Dataset
    test: Dataset

    def noisy(self, percent: int) -> "Parts":
        return Parts(*(_noisy(rows, percent / 100) for rows in self)) if percent else self

    @property
    def weights(self) -> Array:
        """[part]"""
        return np.array([rows.weights.sum() for rows in self])

    def errors(self, fit: FittedTree) -> Array:
        """[part]: the share of its rows that are wrong or, for amounts, the mean squared error."""
        answers = fit.predict(np.hstack([rows.cells for rows in self]))
        losses = fit.losses(answers, np.concatenate([rows.labels for rows in self]))
        losses *= np.concatenate([rows.weights for rows in self])
        part, weights = np.arange(3).repeat([len(rows) for rows in self]), self.weights
        return np.asarray(np.bincount(part, losses, 3) / np.where(weights, weights, 1))

    def errors_by_depth(self, whole: FittedTree) -> Array:
        """[depth limit, part]. A limit gives the top of the whole tree, so nothing grows again."""
        errors = []
        for level in list(whole.growth.nodes.levels())[:-1][:NO_LIMIT]:
            fit = replace(whole, nodes=whole.growth.nodes.copy(), reviews=[])
            fit.nodes.make_leaves(level)
            if isinstance(whole.algorithm, C45):
                prune.collapse(fit.nodes)
            elif isinstance(whole.algorithm, ID3) and np.isnan(self.train.cells).any():
                prune.fold(fit)
            errors.append(self.errors(fit))
        return np.array(errors + [self.errors(whole)] * (NO_LIMIT + 1 - len(errors)))


class Steps:
    """One run of a pruner. Step 0 is before it starts, and step n has weighed n nodes."""

    def __init__(self, parts: Parts, algorithm: AnyAlgorithm, method: str, ties: str) -> None:
        early = parts.validation if method == Method.PRE_PRUNING else None
        self.tree: Tree = learn(parts.train, algorithm, validation=early)
        if method == Method.REDUCED_ERROR:
            self.tree = self.tree.prune(parts.validation, ties=ties)
        elif method == Method.WEAKEST_LINK:
            self.tree.fitted.apply(cost_complexity.weakest_links(self.tree.fitted))
        self.parts, self.method = parts, method
        reviews = self.tree.fitted.reviews
        self.weighings = [(review, n) for review in reviews for n in range(len(review.ids))]
        # One more step shows the result, but the weakest link only stops at the root.
        self.last = len(self) + 1 if len(self) and method != Method.WEAKEST_LINK else len(self)

    def __len__(self) -> int:
        return len(self.weighings)

    def after(self, step: int) -> FittedTree:
        """The tree as it stood when the next node came to be weighed."""
        whole = self.tree.fitted
        if step >= len(self) or whole.unreviewed is None:
            return whole
        (last, place), nodes = self.weighings[step], whole.unreviewed.copy()
        for review in takewhile(lambda review: review is not last, whole.reviews):
            review.carry_out(nodes)
        last.carry_out(nodes, place)
        if self.method == Method.PRE_PRUNING:
            nodes.make_leaves(last.ids[place:])  # not grown yet
        return replace(whole, nodes=nodes, reviews=[])

    def cut_by(self, step: int) -> set[int]:
        done = self.weighings[:step]
        return {int(review.ids[n]) for review, n in done if review.action[n] == Action.CUT}

    @cached_property
    def curve(self) -> tuple[Array, Array]:
        """Steps, and the errors after them as [step, part]."""
        every = np.arange(len(self) + 1)
        steps = np.union1d(every[:: len(self) // ON_CURVE + 1], every[-ON_CURVE:])
        return steps, np.array([self.parts.errors(self.after(step)) for step in steps])


def _noisy(data: Dataset, share: float) -> Dataset:
    """With that share of the rows put in a wrong class. More noise only ever adds wrong rows."""
    random = np.random.default_rng(int(data.labels @ np.arange(len(data))))
    is_wrong = random.permutation(len(data)) < share * len(data)
    shift = random.integers(1, max(data.n_classes, 2), len(data))
    return replace(data, labels=(data.labels + is_wrong * shift) % data.n_classes)
