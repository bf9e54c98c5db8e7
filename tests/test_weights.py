"""A row of weight 3 is three rows, to every algorithm, on seeded random tables."""

from dataclasses import replace

import generated
import numpy as np
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.data.dataset import encode
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.cart import CART
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.validation import reduce_errors


def costly(data):
    return (1 - np.eye(data.n_classes)) * np.arange(1, data.n_classes + 1)[:, None]


def by_name(data):
    return pd.DataFrame(costly(data), data.schema.classes, data.schema.classes)


def post_pruned(algorithm, data, held_out):
    reduce_errors(fit := algorithm.fit(data), held_out)
    return fit


LEARNERS = {
    "ID3": lambda data, _: ID3(min_rows=2, max_depth=5).fit(data),
    "pre-pruned": lambda data, held_out: ID3(max_depth=4).fit(data, None, held_out),
    "post-pruned": lambda data, held_out: post_pruned(ID3(max_depth=4), data, held_out),
    "C4.5": lambda data, _: C45().fit(data),
    "C5.0": lambda data, _: C50().fit(data),
    "no groups": lambda data, _: C50(subsets=False).fit(data),
    "winnowed": lambda data, _: C50(winnow=True).fit(data),
    "costs": lambda data, _: C50(costs=costly(data)).fit(data),
    "rules": lambda data, _: dl.c50(data, rules=True),
    "boosted": lambda data, _: dl.c50(data, trials=5),
    "boosted rules": lambda data, _: dl.c50(data, costs=by_name(data), trials=3, rules=True),
    "CART": lambda data, _: CART().fit(data),
    "CART, cv": lambda data, _: CART("gain", max_depth=4, alpha="cv").fit(data),
    "regression": lambda data, _: CART("squared_error").fit(data),
    "regression, cv": lambda data, _: CART("squared_error", max_depth=3, alpha="cv").fit(data),
    "regression, pruned": lambda data, rest: post_pruned(CART("squared_error"), data, rest),
}


def learnt(name, data, held_out):
    model = LEARNERS[name](data, held_out)
    return dl.Tree(model, data.class_counts()) if isinstance(model, FittedTree) else model


def description(model):
    """Every test or rule, and then every figure."""
    if isinstance(model, dl.Boosted):
        tests, figures = zip(*map(description, model.trials), strict=True)
        return (tests, model.default_code, model.stopped), np.concatenate(figures)
    if isinstance(model := getattr(model, "fitted", model), FittedTree):
        ids, tests = map(list, zip(*model.nodes.paths(), strict=True))
        return (tests, model.winnowed), np.append(model.nodes.counts[ids], model.nodes.mean[ids])
    tests = [(rule.conditions, rule.label) for rule in model.chosen]
    return (tests, model.default_code), np.ravel(
        [(rule.covered, rule.errors) for rule in model.chosen]
    )


def both_ways(seed, amounts):
    """Training and validation rows with weights, and the same rows repeated."""
    rng = np.random.default_rng(seed)
    shape = {"values": rng.choice([3, 5, 25]), "gaps": rng.choice([0, 0.08]), "digits": 1}
    if amounts:
        table = generated.amounts(110, 2, 2, seed=seed, **shape)
    else:
        table = generated.mixed(110, 2, 2, classes=2 + seed % 2, seed=seed, **shape)
    weights = rng.integers(0, rng.choice([3, 6, 60]), len(table))
    data = encode(table, weights=weights, amounts=amounts)
    assert len(data) == np.count_nonzero(weights)
    weighted = [data.take(rows) for rows in np.split(np.arange(len(data)), [-20])]
    repeated = [
        part.take(np.arange(len(part)).repeat(part.weights.astype(int))) for part in weighted
    ]
    return weighted, [replace(part, weights=np.ones(len(part))) for part in repeated]


@pytest.mark.parametrize("name", LEARNERS)
def test_whole_weights_give_the_model_of_the_repeated_rows(name):
    for seed in range(10):
        weighted, repeated = both_ways(seed, name.startswith("regression"))
        ours, theirs = learnt(name, *weighted), learnt(name, *repeated)
        assert description(ours)[0] == description(theirs)[0], seed
        assert description(ours)[1] == pytest.approx(description(theirs)[1]), seed
        assert dict(ours.importance()) == pytest.approx(dict(theirs.importance())), seed
        assert ours.importance().sum() in (0, pytest.approx(1))
        usage = dict(ours.usage(weighted[0].to_frame(), weights=weighted[0].weights))
        assert usage == pytest.approx(dict(theirs.usage(repeated[0].to_frame())))


def test_cart_gives_light_rows_their_own_leaves():
    data = encode(generated.mixed(100, 2, 2))
    light = replace(data, weights=data.weights / 100)
    assert description(CART().fit(light))[0] == description(CART().fit(data))[0]
