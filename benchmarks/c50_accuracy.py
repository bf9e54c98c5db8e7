"""C5.0 beside R's C50: accuracy on the saved folds, tree sizes, winnowing and costs.

    DTREE_LAB_REFERENCE=folder python benchmarks/c50_accuracy.py

Winnowing and costs need Rscript on PATH, with the package C50.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from rivals import HAS_R, Job, r_c50, show

# isort: split
import folds
import reference

import dtree_lab as dl
from dtree_lab.learn.c50 import C50

KINDS = "tree, without costs", "tree", "rules", "ten trials"


def accuracy():
    """Ours, then its lead over R's in points, for each kind of model."""
    leads, sizes, large = [], [], []
    for name in folds.REAL_TABLES:
        expected, data = reference.expected(name), folds.dataset(name)
        scores = [folds.accuracies(name, model) for model in folds.MODELS]
        leads.append([ours - theirs for ours, theirs in scores])
        sizes.append(leaves := (C50().fit(data).nodes.n_used(), expected["c50"]["size"]))
        large.append(len(data) >= 200)
        cells = [f"{ours:.2f} ({ours - theirs:+.2f})" for ours, theirs in scores]
        yield name, f"{len(data):,}", *cells, "{} / {}".format(*leaves)
    apart = np.mean([abs(ours / theirs - 1) for ours, theirs in sizes])
    yield "**mean lead**", "", *(f"{x:+.2f}" for x in np.mean(leads, 0)), f"{apart:.1%} apart"
    yield "**worst, 200+ rows**", "", *(f"{x:+.2f}" for x in np.array(leads)[large].min(0)), ""


def winnowing(names=("iris", "penguins", "vote", "car", "diabetes", "hypothyroid", "segment")):
    """Ten columns of noise are planted in each table."""
    tables = [folds.dataset(name, noise=10) for name in names]
    results = r_c50([Job(data, data.cells, winnow=w) for data in tables for w in (False, True)])
    for name, data, plain, theirs in zip(names, tables, results[::2], results[1::2], strict=True):
        noise = set(range(len(data.cells) - 10, len(data.cells)))
        before, ours = C50().fit(data), C50(winnow=True).fit(data)
        yield (
            name,
            len(noise.intersection(ours.winnowed)),
            f"{len(noise & before.nodes.tested())} / {len(noise & plain.tested)}",
            f"{len(noise & ours.nodes.tested())} / {len(noise & theirs.tested)}",
            "yes" if ours.nodes.tested() == theirs.tested else "no",
            f"{np.mean(ours.predict(data.cells) == theirs.predictions):.1%}",
        )


def costs(names=("credit_g", "diabetes", "titanic", "breast_cancer", "vote", "car", "soybean")):
    """Missing the second commonest class costs five. Even rows train, and odd rows are tested."""
    for name in names:
        data = folds.dataset(name)
        train, test = (data.take(np.arange(first, len(data), 2)) for first in (0, 1))
        matrix, costly = 1 - np.eye(data.n_classes), np.bincount(data.labels).argsort()[-2]
        matrix[costly] *= 5
        classes = data.schema.classes
        wary = partial(dl.c50, train, costs=pd.DataFrame(matrix, classes, classes))
        models = dl.c50(train), wary(), wary(rules=True), wary(trials=10)
        job = Job(train, test.cells, costs=matrix)
        jobs = job._replace(costs=None), job, job._replace(rules=True), job._replace(trials=10)
        for kind, model, result in zip(KINDS, models, r_c50(jobs), strict=True):
            both = model.answers(test.cells), result.predictions
            given = " / ".join(f"{np.mean(each == costly):.0%}" for each in both)
            paid = " / ".join(f"{matrix[test.labels, each].mean():.3f}" for each in both)
            yield name, kind, given, paid, f"{np.mean(both[0] == both[1]):.1%}"


if __name__ == "__main__":
    if reference.FOLDER is None:
        sys.exit("Set DTREE_LAB_REFERENCE to the folder of reference data.")
    header = ["Table", "Rows", "Tree", "Rules", "Ten trials", "Leaves, ours / R's"]
    show("Cross-validated accuracy in %, with the lead over R", header, accuracy())
    if not HAS_R:
        sys.exit("Winnowing and costs were left out: there is no Rscript on PATH.")
    header = ["Table", "Dropped", "Tested without", "Tested with", "Same features", "Same answers"]
    show("Winnowing ten noise columns, ours / R's", header, winnowing())
    header = ["Table", "Model", "Given the costly class", "Cost a row", "Same answers"]
    show("Costs, ours / R's", header, costs())
