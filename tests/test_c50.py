"""C5.0's trees, rule sets and boosting, against R's saved results and on awkward tables."""

from functools import partial
from math import log2
from unittest.mock import Mock

import folds
import generated
import numpy as np
import pandas as pd
import pytest
from reference import expected
from tables import entropy_of, gain_of

import dtree_lab as dl
from dtree_lab.data.dataset import encode, encode_rows
from dtree_lab.learn import c50, c50_prune, status
from dtree_lab.learn.boosting import EarlyStop
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.candidates import Verdict
from dtree_lab.learn.fit import Action
from dtree_lab.learn.nodes import Condition
from dtree_lab.learn.rulesets import choose_rules
from dtree_lab.learn.subset import Subset

MODELS = {
    "tree": dl.c50,
    "rules": partial(dl.c50, rules=True),
    "boosted trees": partial(dl.c50, trials=4),
    "boosted rules": partial(dl.c50, trials=4, rules=True),
}
every_model = pytest.mark.parametrize("learn", MODELS.values(), ids=MODELS)


@pytest.fixture(scope="module")
def noisy():
    return encode(generated.mixed(1500, 3, 3, classes=3, gaps=0.05))


@pytest.mark.parametrize("name", ["adult", "breast_cancer", "credit_g", "glass", "titanic", "vote"])
@pytest.mark.parametrize(("key", "subsets"), [("c50", True), ("c50_no_subset", False)])
def test_trees_have_the_leaves_and_predictions_of_r(reference, name, key, subsets):
    data, theirs = folds.dataset(name), expected(name)[key]
    fit = C50(subsets=subsets).fit(data)
    assert fit.nodes.n_used() == theirs["size"]
    assert fit.predict(data.cells).tolist() == theirs["pred_idx"]


@pytest.mark.parametrize("name", ["credit_g", "diabetes", "mushroom", "segment", "titanic"])
def test_rule_sets_have_as_many_rules_as_r(reference, name):
    data = folds.dataset(name)
    assert dl.c50(data, rules=True).n_rules == expected(name)["c50"]["n_rules"]


@pytest.mark.filterwarnings("ignore:.*never saw")
@pytest.mark.parametrize("model", folds.MODELS)
def test_accuracy_on_the_saved_folds_is_that_of_r(reference, model):
    names = "breast_cancer", "car", "glass", "penguins", "titanic", "vote"
    leads = [np.subtract(*folds.accuracies(name, model)) for name in names]
    assert abs(np.mean(leads)) < 0.5
    assert min(leads) > -2


def test_like_values_share_a_branch_and_pay_for_it():
    values = pd.Categorical(list("abcd") * 10, list("abcde"))
    data = encode(pd.DataFrame({"x": values, "y": ["yes", "no"] * 20}))
    decision = Subset.whole(data).decision(C50())
    assert decision.groups[0].tolist() == [0, 1, 0, 1, 2]  # no row has e
    assert decision.candidates.gain[0] == pytest.approx(1)
    assert decision.candidates.penalty[0] == pytest.approx(log2(7) / 40)  # 7 ways to halve 4
    nodes = C50().fit(data).nodes
    assert [nodes.condition(0, child) for child in nodes.children_of(0)] == [
        Condition(0, (0, 2, 4)),
        Condition(0, (1, 3)),
    ]


@pytest.mark.parametrize("values", [6, 300, 3000])
def test_a_candidates_scores_are_those_of_its_groups(values):
    data = encode(generated.mixed(20_000, 0, 2, classes=4, values=values, noise=0.5, gaps=0.1))
    decision = Subset.whole(data).decision(C50())
    assert len(decision.groups) == 2
    for feature, groups in decision.groups.items():
        known, counts = ~np.isnan(data.cells[feature]), np.zeros((groups.max() + 1, 4))
        np.add.at(counts, (groups[data.cells[feature, known].astype(int)], data.labels[known]), 1)
        found, unknown = decision.candidates, (~known).sum()
        assert found.gain[feature] == pytest.approx(gain_of(counts, unknown))
        assert found.split_info[feature] == pytest.approx(
            entropy_of([*counts.sum(axis=1), unknown])
        )


def watched(monkeypatch, name):
    """A step of C5.0's pruning, which runs as usual and notes that it did."""
    monkeypatch.setattr(c50_prune, name, step := Mock(wraps=getattr(c50_prune, name)))
    return step


def test_counts_follow_the_rows_through_regrowing_and_merging(monkeypatch, noisy):
    regrowing, merging = watched(monkeypatch, "Grower"), watched(monkeypatch, "_merge_children")
    fit = C50().fit(noisy)
    assert regrowing.called and merging.called
    assert fit.nodes.n_used() < C50(global_pruning=False).fit(noisy).nodes.n_used()
    for node, _, _ in fit.nodes.walk():
        placed = Subset.grown_at(fit, noisy, node).placed
        counts = np.bincount(noisy.labels[placed.rows], placed.weights, 3)
        assert fit.nodes.counts[node] == pytest.approx(counts, abs=1e-3)


def test_global_pruning_shrinks_the_tree_and_leaves_its_growth_on_record(noisy):
    fit, unpruned = C50().fit(noisy), C50(prune=False).fit(noisy)
    local = C50(global_pruning=False).fit(noisy)
    assert fit.nodes.n_used() < local.nodes.n_used() < unpruned.nodes.n_used()
    assert fit.growth.nodes.feature.tolist() == unpruned.growth.nodes.feature.tolist()


def test_regrowing_keeps_to_max_depth(monkeypatch):
    regrowing = watched(monkeypatch, "Grower")
    fit = C50(max_depth=5).fit(encode(generated.mixed(3000, seed=1)))
    assert regrowing.called
    assert len(list(fit.nodes.levels())) == 6


@pytest.mark.parametrize("weighted", [False, True])
def test_a_rule_reports_the_rows_that_it_matches(noisy, weighted):
    weights = np.random.default_rng(0).integers(4, size=len(noisy)) / 1.5 if weighted else None
    chosen = choose_rules(C50().fit(noisy), noisy, weights)
    rules = dl.RuleSet(noisy.schema, noisy.class_counts(), *chosen, ())
    assert rules.n_rules > 10
    for rule, match in zip(rules.chosen, rules.matches(noisy.cells), strict=True):
        counts = np.bincount(noisy.labels, match * (weights if weighted else 1))
        assert rule.covered == pytest.approx(counts.sum())
        assert rule.errors == pytest.approx(counts.sum() - counts[rule.label])


def test_a_row_of_gaps_matches_no_rule_and_gets_the_default(noisy):
    rules, gaps = dl.c50(noisy, rules=True), np.full((6, 1), np.nan)
    assert not rules.matches(gaps).any()
    assert rules.predict(gaps.T) == [rules.default]


def test_boosting_moves_weight_to_the_mistakes(noisy):
    model = dl.c50(noisy, trials=10)
    assert (len(model.trials), model.stopped) == (10, None)
    wrong = model.trials[0].answers(noisy.cells) != noisy.labels
    shift = ((~wrong).sum() - wrong.sum()) / 4
    assert model.weights[1][wrong] == pytest.approx(1 + shift / wrong.sum())
    assert model.weights[1].sum() == pytest.approx(len(noisy))
    assert (model.weights[-1] == 0).any()
    assert (model.elect(sum(model.ballots(noisy.cells))) == model.answers(noisy.cells)).all()


def test_only_later_trials_on_a_large_table_do_without_raising(monkeypatch, noisy):
    def raises(tree):
        return any((review.action == Action.RAISE).any() for review in tree.fitted.reviews)

    first, *later = dl.c50(noisy, trials=5).trials
    assert raises(first) and any(map(raises, later))
    monkeypatch.setattr(c50, "HURRY_ABOVE", len(noisy) - 1)
    same, *hurried = dl.c50(noisy, trials=5).trials
    assert (same.shares(noisy.cells) == first.shares(noisy.cells)).all()
    assert not any(map(raises, hurried))
    assert all(tree.n_used_leaves < tree.fitted.growth.nodes.n_used() for tree in hurried)


@pytest.mark.parametrize(
    ("classes", "reason"), [("yynn", EarlyStop.TOO_GOOD), ("ynyn", EarlyStop.TOO_WEAK)]
)
def test_boosting_stops_early_and_says_why(classes, reason):
    model = dl.c50(encode(list(zip("aabb", classes, strict=True)) * 5), trials=10)
    assert (len(model.trials), len(model.weights), model.stopped) == (1, 1, reason)


@pytest.mark.parametrize("name", ["iris", "penguins", "hypothyroid"])
def test_winnowing_drops_planted_noise(reference, name):
    data = folds.dataset(name, noise=10)
    noise = set(range(len(data.cells))[-10:])
    assert noise & C50().fit(data).nodes.tested()
    fit = C50(winnow=True).fit(data)
    assert noise <= set(fit.winnowed)
    assert fit.nodes.tested() and fit.nodes.tested().isdisjoint(fit.winnowed)
    assert fit.growth.decision(0).candidates.verdict[-1] == Verdict.WINNOWED


@every_model
@pytest.mark.parametrize("classes", [2, 3])
def test_costs_move_predictions_to_the_costly_class(learn, classes):
    data = encode(generated.mixed(1000, classes=classes, noise=0.5))
    names = data.schema.classes
    costs = {(names[1], other): 8 for other in names if other != names[1]}
    fresh = encode_rows(data.schema, generated.mixed(1000, seed=1))
    plain, wary = (learn(data, costs=c, min_rows=10).answers(fresh) for c in (None, costs))
    assert np.mean(wary == 1) > np.mean(plain == 1) + 0.05


@pytest.mark.parametrize(("cost", "answer"), [(2, 0), (4, 1)])
def test_a_leaf_keeps_its_true_counts_and_answers_the_least_costly_class(cost, answer):
    data = encode([["a", "well"]] * 9 + [["a", "ill"]] * 3)
    fit = C50(costs=np.array([[0, 1], [cost, 0]])).fit(data)
    assert fit.nodes.counts[0] == pytest.approx([9, 3])
    assert fit.labels()[0] == answer


@every_model
def test_usage_is_the_share_of_rows_that_a_feature_is_asked_of(learn):
    rows = [["a", "p", "k", "y"]] * 6 + [["a", "q", "k", "n"]] * 4
    rows += [["b", "p", "k", "m"], ["b", "q", "k", "m"]] * 15
    assert learn(rows).usage(rows).to_dict() == {0: 1, 1: 0.25, 2: 0}


EDGES = {
    "one class": pd.DataFrame({"x": list("abcabc"), "y": "yes"}),
    "one row": pd.DataFrame({"x": [1.5], "c": "a", "y": "yes"}),
    "no features": pd.DataFrame({"y": ["yes", "no", "yes"]}),
    "only gaps": pd.DataFrame({"x": np.nan, "c": None, "y": ["yes", "no", "yes"] * 3}),
    "gaps beside a good feature": pd.DataFrame(
        {"x": np.nan, "c": None, "z": list("ab") * 9, "y": ["yes", "no"] * 9}
    ),
    "unused values and classes": pd.DataFrame(
        {
            "x": pd.Categorical(list("bd") * 9, list("abcde")),
            "y": pd.Categorical(["yes", "no"] * 9, ["never", "no", "yes"]),
        }
    ),
    "huge numbers": pd.DataFrame({"x": [-1.7e308, 1.7e308] * 9, "y": ["yes", "no"] * 9}),
    "tiny numbers": pd.DataFrame({"x": [0, 5e-324] * 9, "y": ["yes", "no"] * 9}),
}


@every_model
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EDGES)
@pytest.mark.parametrize("extras", [False, True])
def test_edge_tables_are_learned_as_well_as_they_can_be(learn, name, extras):
    data = encode(EDGES[name])
    model = learn(data, winnow=extras, costs={} if extras else None)
    best = data.labels * (name not in ("no features", "only gaps"))
    assert model.answers(data.cells).tolist() == best.tolist()
    assert model.shares(data.cells).sum(axis=1) == pytest.approx(1)
    assert model.answers(data.cells[:, :0]).shape == (0,)
    assert model.usage(EDGES[name]).shape == (len(data.cells),)


def test_a_long_fit_reports_its_trial_and_can_be_interrupted(monkeypatch, noisy):
    def interrupt(stage):
        if stage.startswith("Trial 2 of 3. Pruning"):
            raise KeyboardInterrupt

    monkeypatch.setattr(status, "PATIENCE", 0)
    monkeypatch.setattr(status, "INTERVAL", 0)
    before = dl.c50(noisy, winnow=True, trials=3).shares(noisy.cells)
    with pytest.raises(KeyboardInterrupt), status.watching(interrupt):
        dl.c50(noisy, winnow=True, trials=3)
    assert (dl.c50(noisy, winnow=True, trials=3).shares(noisy.cells) == before).all()
