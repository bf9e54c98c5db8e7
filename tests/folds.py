"""C5.0 on the saved folds of the reference tables, for tests and benchmarks."""

import numpy as np
import pandas as pd
import reference

import dtree_lab as dl
from dtree_lab.data.dataset import encode

REAL_TABLES = [
    "adult", "breast_cancer", "car", "credit_g", "diabetes", "glass", "hypothyroid", "ionosphere",
    "iris", "labor", "mushroom", "penguins", "segment", "soybean", "titanic", "vote",
]  # fmt: skip
MODELS = {"c50_tree": {}, "c50_rules": {"rules": True}, "c50_boost10": {"trials": 10}}


def dataset(name, noise=0):
    """A reference table as arrays, with some columns of random numbers after its features."""
    table, categorical = reference.table(name)
    planted = pd.DataFrame(np.random.default_rng(0).random((len(table), noise)).round(3))
    parts = table.iloc[:, :-1], planted.add_prefix("noise"), table.iloc[:, -1]
    return encode(pd.concat(parts, axis="columns"), categorical=categorical)


def accuracies(name, model):
    """Our accuracy and R's, in points, pooled over the folds."""
    (table, categorical), saved = reference.table(name), reference.expected(name)["cv"]
    fold, right = np.array(saved["fold"]), 0
    for held in np.unique(fold):
        fitted = dl.c50(table[fold != held], categorical=categorical, **MODELS[model])
        test = table[fold == held]
        right += np.sum(np.asarray(fitted.predict(test)) == test.iloc[:, -1].to_numpy())
    return 100 * right / len(table), 100 * saved["results"][model]["accuracy"]
