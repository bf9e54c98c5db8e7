"""CART and regression trees, against scikit-learn, R's rpart, Li Hang and brute force."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial
from itertools import combinations

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_lab as dl
from dtree_lab import measures
from dtree_lab.data.dataset import encode
from dtree_lab.learn import cart, cost_complexity, grow
from dtree_lab.learn.algorithm import Outcome
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.cart import CART
from dtree_lab.learn.cost_complexity import pruning_path, weakest_links, weigh_links
from dtree_lab.learn.counting import ValueCounter
from dtree_lab.learn.fit import Action, FittedTree
from dtree_lab.learn.grow import Growth
from dtree_lab.learn.nodes import ABSENT, LEAF
from dtree_lab.learn.prune import can_flip, flipped
from dtree_lab.learn.subset import Subset
from dtree_lab.learn.validation import grow_tree, reduce_errors

KINDS = [("gini", 2), ("gini", 4), ("gain", 3), ("squared_error", 0)]
every_kind = pytest.mark.parametrize(("criterion", "classes"), KINDS)


def dataset(classes, rows, *shape, **options):
    """A generated table with that many classes, or with amounts for 0."""
    if classes:
        return encode(generated.mixed(rows, *shape, classes=classes, **options))
    return encode(generated.amounts(rows, *shape, **options), amounts=True)


def shape(fit):
    return [conditions for _, conditions in fit.nodes.paths()]


def rows_by_node(fit, data):
    """The set of training rows at each node, whichever way round its branches are."""
    levels = [placed for placed, _ in fit.journey(data.cells)]
    return {frozenset(p.rows[p.at == node].tolist()) for p in levels for node in set(p.at.tolist())}


def estimator(criterion, **options):
    if criterion == "squared_error":
        return DecisionTreeRegressor(random_state=0, **options)
    name = {"gini": "gini", "gain": "entropy"}[criterion]
    return DecisionTreeClassifier(criterion=name, random_state=0, **options)


@every_kind
@pytest.mark.parametrize("weighted", [False, True])
def test_leaves_predictions_and_pruning_are_those_of_scikit_learn(criterion, classes, weighted):
    compared = 0
    for seed in range(8):
        data = dataset(classes, 500, 4, 0, seed=seed)
        if weighted:
            weights = np.random.default_rng(seed).integers(64, 192, len(data)) / 64
            data = replace(data, weights=weights)
        given = data.cells.T, data.labels, data.weights
        limit = 5 if criterion == "squared_error" else 4
        fit, theirs = (
            CART(criterion, max_depth=limit).fit(data),
            estimator(criterion, max_depth=limit),
        )
        reached = theirs.fit(*given).decision_path(data.cells.T).toarray().T
        ties = any(len(fit.growth.decision(n).tied(1e-9)) > 1 for n in range(len(fit.nodes)))
        if ties and rows_by_node(fit, data) != {frozenset(np.flatnonzero(r)) for r in reached}:
            continue
        compared += 1
        assert rows_by_node(fit, data) == {frozenset(np.flatnonzero(r)) for r in reached}
        assert fit.predict(data.cells) == pytest.approx(theirs.predict(data.cells.T))
        assert ties or importance(fit) == pytest.approx(theirs.feature_importances_)
        path, their_path = pruning_path(fit), theirs.cost_complexity_pruning_path(*given)
        is_last = np.diff(their_path.ccp_alphas, append=np.inf) > 1e-12  # they repeat a tied alpha
        assert path.alpha == pytest.approx(their_path.ccp_alphas[is_last])
        assert path.impurity == pytest.approx(their_path.impurities[is_last])
        alpha = path.alpha[3:5].mean()
        pruned = CART(criterion, max_depth=limit, alpha=alpha).fit(data)
        theirs.set_params(ccp_alpha=alpha).fit(*given)
        assert pruned.nodes.n_used() == theirs.get_n_leaves() == path.n_leaves[3]
        assert pruned.predict(data.cells) == pytest.approx(theirs.predict(data.cells.T))
    assert compared >= 5


@pytest.mark.parametrize("min_rows", [1, 7])
def test_a_whole_regression_tree_is_that_of_scikit_learn(min_rows):
    data = dataset(0, 3000, 5, 0)
    fit = CART("squared_error", min_rows).fit(data)
    theirs = estimator("squared_error", min_samples_leaf=min_rows).fit(data.cells.T, data.labels)
    assert fit.nodes.n_used() == theirs.get_n_leaves()
    assert fit.predict(data.cells) == pytest.approx(theirs.predict(data.cells.T))


@every_kind
@pytest.mark.parametrize("min_rows", [1, 6])
@pytest.mark.parametrize(("gaps", "weights"), [(0, [1]), (0.06, [1]), (0.06, [0.3, 2, 1e4])])
def test_scanning_and_counting_find_the_same_candidates(
    monkeypatch, criterion, classes, min_rows, gaps, weights
):
    data, found = dataset(classes, 200, 3, 1, digits=1, gaps=gaps), []
    data.weights[:] = np.resize(weights, len(data))
    monkeypatch.setattr(cart, "FEW_VALUES", 0)
    for least in 1, np.inf:
        monkeypatch.setattr(cart, "LEAST_TO_SCAN", least)
        surveys = CART(criterion, min_rows).fit(data).growth.surveys
        one_row = Subset.whole(data.take(np.arange(1))).decision(CART(criterion)).candidates
        parts = [one_row, *(survey.found for survey in surveys)]
        names = "verdict", "gain", "split_info", "below", "above"
        found.append(np.concatenate([getattr(p, name).ravel() for p in parts for name in names]))
    np.testing.assert_allclose(*found, atol=1e-9)


RPART = """
for (file in commandArgs(trailingOnly = TRUE)) {
  rows <- read.csv(file, stringsAsFactors = TRUE)
  tree <- rpart::rpart(y ~ ., rows, cp = -1, minsplit = 2, minbucket = 1, maxdepth = 3, xval = 0)
  cat(tree$where, "\\n")
}
"""


def test_groups_of_categories_are_those_of_rpart(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    jobs = []
    for seed, classes in enumerate([0, 2, 3, 5] * 3):
        data = dataset(classes, 900, 1, 3, values=[4, 7, 12][seed // 4], seed=seed)
        data.to_frame().to_csv(tmp_path / f"{seed}.csv", index=False)
        jobs.append((data, CART("gini" if classes else "squared_error", max_depth=3).fit(data)))
    (tmp_path / "fit.R").write_text(RPART)
    command = ["Rscript", "fit.R", *(f"{n}.csv" for n in range(len(jobs)))]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for (data, fit), line in zip(jobs, said.stdout.splitlines(), strict=True):
        leaf = np.array(line.split(), int)
        theirs = {frozenset(np.flatnonzero(leaf == each)) for each in set(leaf)}
        assert len(theirs) == fit.nodes.n_used() > 5
        assert theirs <= rows_by_node(fit, data)


@every_kind
def test_the_grouping_is_the_best_of_all(criterion, classes):
    algorithm = CART(criterion)
    for seed in range(4):
        rows = Subset.whole(dataset(classes, 120, 0, 1, values=6, gaps=0.1, seed=seed))
        groups = [group for size in (1, 2, 3) for group in combinations(range(6), size)]
        splits = [rows.split(0, groups=np.isin(range(6), group) * 1) for group in groups]
        best, decision = (
            max(s.scores(algorithm.measure).gain for s in splits),
            rows.decision(algorithm),
        )
        assert decision.candidates.gain[0] == pytest.approx(best)
        assert rows.candidate(0, decision).scores(algorithm.measure).gain == pytest.approx(best)


@pytest.mark.parametrize("amounts", [False, True])
def test_the_order_of_values_with_equal_means_changes_no_gain(amounts):
    """With `min_rows=3`, the one row of a must be joined by b, which has the same mean as c."""
    rows = [["a", 1]] + [["b", 0]] * 2 + [["c", 0]] * 6
    algorithm = CART("squared_error" if amounts else "gini", min_rows=3)
    for ordered in rows, rows[::-1]:
        fit = algorithm.fit(encode(pd.DataFrame(ordered, columns=["x", "y"]), amounts=amounts))
        assert sorted(fit.nodes.counts[1:].sum(axis=1)) == [3, 6]


def test_many_values_and_classes_still_give_two_useful_groups():
    data = encode([[f"v{n % 30}", "abc"[n % 3]] for n in range(300)])
    fit = CART().fit(data)
    assert fit.nodes.n_used() == 3
    assert (fit.predict(data.cells) == data.labels).all()


def test_li_hangs_loan_tree():
    data = encode(dl.load("loan"))
    splits = [split for f in range(4) for split in Subset.whole(data).one_against_the_rest(f)]
    indices = [round(split.scores(measures.total_gini).remainder, 2) for split in splits]
    assert indices == [0.44, 0.48, 0.44, 0.32, 0.32, 0.27, 0.27, 0.32, 0.47, 0.36]
    nodes = CART().fit(data).nodes
    assert [data.schema.names[f] for f in nodes.feature if f != LEAF] == ["有自己的房子", "有工作"]


def test_li_hangs_regression_exercise():
    nodes = CART("squared_error").fit(encode(dl.load("staircase"), amounts=True)).nodes
    assert nodes.threshold[0] == 5.5
    assert nodes.mean[1:3] == pytest.approx([5.06, 8.176])
    assert nodes.squared_error[1:3].sum() == pytest.approx(3.359, abs=5e-4)


@pytest.mark.parametrize(("offset", "unit"), [(1e6, 2**-10), (2**40, 1), (0, 1e-12), (0, 1e30)])
def test_the_size_and_units_of_amounts_change_no_test(offset, unit):
    data = dataset(0, 400, 2, 2, gaps=0.05)
    data = replace(data, labels=np.rint(data.labels * 20))
    plain = CART("squared_error").fit(data)
    moved = CART("squared_error").fit(replace(data, labels=offset + unit * data.labels))
    assert shape(moved) == shape(plain)
    assert pruning_path(moved).alpha[-9:] / unit**2 == pytest.approx(pruning_path(plain).alpha[-9:])


def test_equal_amounts_are_one_leaf_with_exactly_that_amount():
    table = pd.DataFrame({"x": np.arange(30.0), "y": 1_000_000.1})
    fit = CART("squared_error").fit(encode(table, amounts=True))
    assert fit.labels().tolist() == [1_000_000.1]
    assert importance(fit).tolist() == [0]
    assert pruning_path(fit).n_leaves.tolist() == [1]


def test_a_value_with_no_rows_at_a_node_goes_both_ways():
    x = pd.Categorical(list("aaab"), list("abc"))
    fit = CART("squared_error").fit(encode(pd.DataFrame({"x": x, "y": [1, 1, 1, 9]}), amounts=True))
    assert fit.nodes.groups(0).tolist() == [0, 1, ABSENT]
    assert fit.predict(np.array([[0, 1, 2, np.nan]])).tolist() == [1, 9, 3, 3]


def test_fractions_of_rows_do_not_make_leaves_of_their_own():
    data = encode(dl.load("penguins"))
    has_numbers = np.flatnonzero(np.isnan(data.cells).sum(axis=0) < 4)
    assert len(has_numbers) == len(data) - 2
    assert CART().fit(data).nodes.n_used() <= CART().fit(data.take(has_numbers)).nodes.n_used() + 2


@every_kind
def test_the_links_fall_in_the_order_that_the_textbook_loop_gives(criterion, classes):
    fit = CART(criterion).fit(dataset(classes, 150, 2, 2, gaps=0.03))
    path, links, tree = pruning_path(fit), weakest_links(fit), fit.copy()
    for alpha, n_leaves in zip(path.alpha[1:], path.n_leaves[1:], strict=True):
        review = weigh_links(tree)
        assert review.alpha.min() == pytest.approx(alpha)
        for place in np.flatnonzero(np.isclose(links.alpha, alpha, rtol=1e-9, atol=0)):
            [same] = np.flatnonzero(review.ids == links.ids[place])
            assert review.action[same] == Action.CUT
            assert review.as_subtree[same] == pytest.approx(links.as_subtree[place])
            assert review.n_leaves[same] == links.n_leaves[place]
        tree.apply(review)
        assert tree.nodes.n_used() == n_leaves
    assert tree.nodes.n_used() == 1 < len(path.alpha) - 5


@pytest.mark.parametrize(("criterion", "classes"), [KINDS[0], KINDS[3]])
def test_cross_validation_is_that_of_pruning_each_folds_tree(criterion, classes):
    data = dataset(classes, 120, 3, 0)
    fit = CART(criterion, 4, alpha="cv").fit(data)
    whole, folds = CART(criterion, 4), cost_complexity._folds(data, 0) > 0
    path = pruning_path(whole.fit(data))
    alpha, first = np.unique(path.alpha, return_index=True)
    grown = partial(grow_tree, ValueCounter(data), whole)
    error, standard_error = cost_complexity.cross_validate(alpha, data, grown, 0)
    [chosen] = np.flatnonzero(alpha == fit.algorithm.alpha)
    assert folds.sum(axis=1).tolist() == [12] * 10 and folds.any(axis=0).all()
    for place in 0, 2, len(alpha) - 2:
        algorithm = CART(criterion, 4, alpha=np.sqrt(alpha[place : place + 2].prod()))
        answers = np.zeros(len(data))
        for held in folds:
            answers[held] = algorithm.fit(data.take(np.flatnonzero(~held))).predict(
                data.cells[:, held]
            )
        losses = fit.losses(answers, data.labels)
        assert error[place] == pytest.approx(losses.mean())
        assert standard_error[place] == pytest.approx(losses.std() / np.sqrt(len(data)))
    limit = (error + standard_error)[error.argmin()]
    assert error[chosen] <= limit < error[chosen + 1 :].min(initial=np.inf)
    assert fit.nodes.n_used() == path.n_leaves[first][chosen]
    assert shape(CART(criterion, 4, alpha=fit.algorithm.alpha).fit(data)) == shape(fit)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.5], "y": [1]},
        {"y": [1, 2, 1]},
        {"x": [np.nan] * 3, "c": None, "y": [1, 2, 1]},
        {"x": [-1.7e308, 1.7e308], "y": [1, 2]},
        {"c": list("aabb"), "d": list("abab"), "y": [1, 2, 2, 1]},
    ],
)
def test_tiny_tables_can_be_cross_validated(columns, amounts):
    data = encode(pd.DataFrame(columns), amounts=amounts)
    fit = CART("squared_error" if amounts else "gini", alpha="cv").fit(data)
    assert np.isfinite(fit.predict(data.cells)).all()
    assert pruning_path(fit).n_leaves[-1] == 1


def test_validation_rows_prune_a_regression_tree():
    data = dataset(0, 900, 2, 1, gaps=0.05)
    train, held_out, test = (data.take(np.arange(n, 900, 3)) for n in range(3))
    fit = CART("squared_error").fit(train)
    reduce_errors(pruned := fit.copy(), held_out)
    before, after = (t.losses(t.predict(test.cells), test.labels).mean() for t in (fit, pruned))
    assert after < 0.9 * before


def test_a_tree_without_its_record_prunes_and_ranks_features_alike():
    data = dataset(2, 300, 2, 2)
    fit = CART().fit(data)
    bare = FittedTree(fit.schema, fit.algorithm, Growth(fit.nodes), fit.nodes)
    assert bare.growth.decision(0).outcome == Outcome.UNRECORDED
    assert (importance(bare) == importance(fit)).all()
    assert (pruning_path(bare).alpha == pruning_path(fit).alpha).all()


def test_a_huge_tree_keeps_the_record_of_its_top(monkeypatch):
    monkeypatch.setattr(grow, "MOST_RECORDED", 20)
    growth = CART().fit(dataset(2, 300, 2, 2)).growth
    assert growth.decision(1).outcome == Outcome.SPLIT
    assert growth.decision(len(growth.nodes) - 1).outcome == Outcome.UNRECORDED


@pytest.mark.parametrize("algorithm", [CART(alpha=0.005), C45()], ids=lambda each: each.name)
def test_any_node_can_be_cut_or_restored_by_hand(algorithm):
    data = dataset(2, 400, 2, 2, gaps=0.05)
    fit = algorithm.fit(data)
    ids, before = fit.nodes.in_tree(), shape(fit)
    ids = ids[can_flip(fit)[ids]]
    assert {True, False} == set(fit.nodes.feature[ids] == LEAF)
    for node in ids:
        nodes = (by_hand := flipped(fit, data, [node])).nodes
        assert (nodes.feature[node] == LEAF) != (fit.nodes.feature[node] == LEAF)
        for child in nodes.children_of(node):
            rows = Subset.grown_at(by_hand, data, child)
            assert nodes.counts[child] == pytest.approx(rows.counts)
    assert shape(fit) == before


def importance(fit):
    return dl.Tree(fit, fit.nodes.counts[0]).importance().to_numpy()
