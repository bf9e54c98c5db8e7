"""C4.5 beside the real J48, on tables that neither has seen."""

from dataclasses import replace

import generated
import numpy as np
import pytest
import weka

from dtree_lab.data.dataset import encode, encode_rows
from dtree_lab.learn.c45 import C45

N_TABLES = 300


def case(seed):
    """Training rows, those and more to predict, and rules to learn by."""
    rng = np.random.default_rng(seed)
    rows, numbers = int(rng.choice([15, 40, 100, 300, 800])), rng.integers(5)
    table = generated.mixed(
        rows + 30,
        numbers,
        categories=rng.integers(numbers == 0, 5),
        classes=rng.integers(2, 6),
        values=rng.integers(2, 9),
        noise=rng.choice([0, 0.1, 0.4]),
        gaps=rng.choice([0, 0.05, 0.3]),
        digits=rng.integers(4),
        seed=seed,
    )
    data = encode(table[:rows])
    cells = encode_rows(data.schema, table)
    for feature, column in zip(data.schema.features, cells, strict=True):
        if not feature.is_numeric:
            column[column < 0] = np.nan  # Weka refuses a value that it has not seen
    return data, cells, C45(rng.choice([0.05, 0.25, 0.25, 0.5]), rng.choice([1, 2, 2, 5]))


@pytest.mark.skipif(not weka.IS_INSTALLED, reason=f"needs java and Weka at {weka.JAR}")
@pytest.mark.parametrize("prune", [True, False])
def test_generated_tables_give_the_leaves_and_predictions_of_j48(prune):
    cases = [case(seed) for seed in range(N_TABLES)]
    jobs = [
        (data, cells, f"-M {rules.min_rows} " + (f"-C {rules.confidence}" if prune else "-U"))
        for data, cells, rules in cases
    ]
    differing = []
    for seed, ((data, cells, rules), theirs) in enumerate(zip(cases, weka.j48(jobs), strict=True)):
        fit = replace(rules, prune=prune).fit(data)
        n_leaves = len(fit.nodes.leaves())
        if n_leaves != theirs.n_leaves or (fit.predict(cells) != theirs.predictions).any():
            differing.append(seed)
    assert differing == []
