"""C4.5 against J48's saved results and the textbook, and the limits that it shares with ID3."""

import json

import generated
import numpy as np
import pandas as pd
import pytest
from folds import REAL_TABLES, dataset
from reference import expected
from tables import gain_of

from dtree_lab.data.dataset import encode
from dtree_lab.learn import candidates, counting, grow
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.prune import pessimistic_errors

TEXTBOOK_TABLES = [
    "contact_lenses", "fish", "golf", "golf_missing", "loan", "restaurant", "watermelon2",
    "watermelon2_alpha", "watermelon3", "weather", "weather_numeric",
]  # fmt: skip


def n_leaves(fit):
    return len(fit.nodes.leaves())


def shape(fit):
    """The tree in reading order, whatever its nodes' numbers."""
    nodes = fit.nodes
    return [(nodes.feature[n], *nodes.counts[n].round(6)) for n, _, _ in nodes.walk()]


@pytest.mark.parametrize("name", TEXTBOOK_TABLES + REAL_TABLES)
@pytest.mark.parametrize(("key", "prune"), [("j48", True), ("j48_unpruned", False)])
def test_leaves_and_predictions_are_those_of_j48(reference, name, key, prune):
    data, theirs = dataset(name), expected(name)[key]
    if name == "glass":
        # J48 cannot cut between refractive indices 0.00001 apart, so join them as it does.
        values, place = np.unique(data.cells[0], return_inverse=True)
        is_apart = np.append(True, values[:-1] + 1e-5 < values[1:])
        data.cells[0] = values[is_apart][is_apart.cumsum() - 1][place]
    fit = C45(prune=prune).fit(data)
    assert n_leaves(fit) == theirs["leaves"]
    assert fit.predict(data.cells).tolist() == theirs["pred_idx"]


@pytest.mark.parametrize("algorithm", [ID3(), C45(), C50()], ids=lambda algorithm: algorithm.name)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_move_the_thresholds_and_nothing_else(algorithm, unit):
    table = generated.mixed(400, 3, 1, classes=3, gaps=0.02, digits=1)
    scaled = table.assign(**{name: table[name] * unit for name in ("x0", "x1", "x2")})
    plain, other = algorithm.fit(encode(table)), algorithm.fit(encode(scaled))
    assert n_leaves(plain) > 10
    assert shape(other) == shape(plain)
    assert other.nodes.threshold / unit == pytest.approx(plain.nodes.threshold, nan_ok=True)


def test_pessimistic_errors_are_those_of_quinlans_example(reference):
    book = json.loads((reference / "textbook.json").read_text(encoding="utf-8"))
    exact = [figure["exact"] for figure in book["datasets"]["pruning_example"]["printed"]]
    weight, errors = np.array([6.0, 9, 1, 16]), np.array([0.0, 0, 0, 1])
    ours = pessimistic_errors(weight, errors, 0.25, as_quinlan=True)
    rates = ours / weight
    assert [*rates[:3], ours[:3].sum(), rates[3], ours[3]] == pytest.approx(exact)
    assert pessimistic_errors(weight, errors, 0.25)[3] / 16 == pytest.approx(0.154732, abs=1e-6)


def test_quinlans_example_is_pruned_to_a_leaf():
    rows = [["n", "democrat"]] * 6 + [["y", "democrat"]] * 9 + [["u", "republican"]]
    fit = C45().fit(encode(rows))
    assert (len(fit.growth.nodes), n_leaves(fit)) == (4, 1)
    assert fit.reviews[-1].as_subtree == pytest.approx([3.273], abs=1e-3)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(grow, "MOST_ENTRIES", 0), (counting, "BLOCK", 64), (candidates, "FEW_CLASSES", 99)],
)
@pytest.mark.parametrize("algorithm", [C45(), C50()], ids=lambda algorithm: algorithm.name)
def test_the_ways_of_saving_time_and_memory_change_no_tree(
    monkeypatch, algorithm, module, name, value
):
    data = encode(generated.mixed(1500, 3, 3, classes=6, gaps=0.1))
    usual = shape(algorithm.fit(data))
    monkeypatch.setattr(module, name, value)
    assert shape(algorithm.fit(data)) == usual
    assert len(usual) > 30


def test_the_gain_of_a_cut_among_many_classes_is_the_plain_formula():
    data = encode(generated.mixed(300, 2, 0, classes=9, digits=1, gaps=0.1))
    found = C45().fit(data).growth.decision(0).candidates
    for cells, gain, below in zip(data.cells, found.gain, found.below, strict=True):
        sides = [
            np.bincount(data.labels[rows], minlength=9) for rows in (cells <= below, cells > below)
        ]
        assert gain == pytest.approx(gain_of(np.array(sides), np.isnan(cells).sum()))


def test_a_very_deep_tree_grows_and_predicts():
    data = encode(pd.DataFrame({"x": np.arange(1200.0), "y": ["a", "b"] * 600}))
    fit = ID3().fit(data)
    assert len(list(fit.nodes.levels())) == 1200
    assert (fit.predict(data.cells) == data.labels).all()


def test_id3_gives_up_on_a_table_of_gaps_and_its_ways_out_work():
    data = encode(generated.mixed(3000, gaps=0.7))
    with pytest.raises(
        ValueError, match=r"too many missing values for ID3 \(70% .* C4\.5.* max_depth="
    ):
        ID3().fit(data)
    assert n_leaves(ID3(max_depth=4).fit(data)) > 1
    assert n_leaves(C45(prune=False).fit(data)) > 1
