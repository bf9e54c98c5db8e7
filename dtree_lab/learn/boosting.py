"""C5.0's boosting: each trial learns from weights that stress the last one's mistakes."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import status
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.counting import ValueCounter
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.measures import TIE, Array

ROOM_TO_GROW = 1.1  # later trees may have about this many times the leaves of the first
LIGHTEST = 0.001  # the least emphasis of a row that is still in training


class EarlyStop(StrEnum):
    """Why boosting ended before its last trial. A model file holds the value."""

    TOO_GOOD = "too_good"  # a trial made almost no mistakes
    TOO_WEAK = "too_weak"


def boost(
    algorithm: C50, data: Dataset, trials: int, model_of: Callable[[FittedTree, Array], Any]
) -> tuple[list[Any], Array, EarlyStop | None]:
    """The models that vote, the `weights[trial, row]` that they learnt from, and any early stop.

    `model_of(tree, weights)` is a trial's model, whose `vote` gives classes and confidences.
    A row's *emphasis* is what boosting multiplies its own weight by.
    """
    (algorithm, emphasis), counter = algorithm.prepare(data), ValueCounter(data)
    members, learnt_from, votes = [], [], np.zeros((len(data), data.n_classes), order="F")
    for trial in range(trials):
        learnt_from.append(weights := emphasis * data.weights)
        with status.part(f"Trial {trial + 1} of {trials}."):
            tree = algorithm.fit_weighted(counter, weights)
            members.append(model_of(tree, weights))
        labels, confidence = members[-1].vote(data.cells)
        votes[np.arange(len(data)), labels] += confidence
        left, is_wrong = trials - 1 - trial, labels != data.labels
        if left < trials / 2:
            emphasis = np.where(_is_hopeless(votes, data.labels, left), 0, emphasis)
        is_useless = trial > 0 and tree.nodes.feature[0] == LEAF
        if stopped := _why_stop(emphasis, data.weights, is_wrong, is_useless):
            break
        emphasis = _shift_emphasis(emphasis, data.weights, is_wrong)
        if trial == 0:
            leaves_per_row = ROOM_TO_GROW * tree.nodes.n_used() / counter.total_weight
            algorithm = replace(algorithm, leaves_per_row=leaves_per_row)
    kept = max(len(members) - 1, 1) if stopped is EarlyStop.TOO_WEAK else len(members)
    stopped = stopped if kept < trials else None
    if stopped and kept == 2:  # two cannot outvote each other
        kept = 1
    return members[:kept], np.array(learnt_from[:kept]), stopped


def _is_hopeless(votes: Array, labels: Array, trials_left: int) -> Array:
    """The rows that would stay wrong even if every trial to come got them right."""
    behind = votes.max(axis=1) - votes[np.arange(len(labels)), labels]
    return np.asarray(behind > trials_left + TIE)


def _why_stop(
    emphasis: Array, copies: Array, is_wrong: Array, is_useless: bool
) -> EarlyStop | None:
    wrong = (emphasis * copies)[is_wrong].sum()
    if wrong < 0.1:
        return EarlyStop.TOO_GOOD
    return EarlyStop.TOO_WEAK if is_useless or wrong >= 0.49 * copies[emphasis > 0].sum() else None


def _shift_emphasis(emphasis: Array, copies: Array, is_wrong: Array) -> Array:
    """Move weight from right rows to wrong ones. Adding, not multiplying, limits noisy rows."""
    right, wrong = (emphasis > 0) & ~is_wrong, (emphasis > 0) & is_wrong
    good, bad = (emphasis * copies)[right].sum(), (emphasis * copies)[wrong].sum()
    shift, scale = (good - bad) / 4, copies[emphasis > 0].sum() / (good + bad)
    lighter = np.maximum(emphasis * (scale * (good - shift) / good), LIGHTEST)
    heavier = scale * (emphasis + shift / copies[wrong].sum())
    return np.asarray(right * lighter + wrong * heavier)
