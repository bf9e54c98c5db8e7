import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import dtree_lab as dl
from dtree_lab.sklearn import C45Classifier, C50Classifier, ID3Classifier

PAIRS = [(ID3Classifier, dl.id3), (C45Classifier, dl.c45), (C50Classifier, dl.c50)]


@pytest.fixture(scope="module")
def penguins():
    table = dl.load("penguins")
    assert table.isna().any(axis=None)
    return table.iloc[:, :-1], table.iloc[:, -1]


@parametrize_with_checks([ID3Classifier(), C45Classifier(), C50Classifier()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, the array API check skips itself
    check(estimator)


@pytest.mark.parametrize(("classifier", "learn"), PAIRS)
def test_text_and_gaps_give_the_same_model_as_the_function(classifier, learn, penguins):
    features, classes = penguins
    before = features.copy()
    fitted, model = classifier().fit(features, classes), learn(dl.load("penguins"))
    assert fitted.model_.to_dict() == model.to_dict()
    assert fitted.predict(features).tolist() == model.predict(features)
    expected = model.predict_proba(features)[fitted.classes_]
    assert fitted.predict_proba(features) == pytest.approx(expected.to_numpy())
    pd.testing.assert_frame_equal(features, before)


@pytest.mark.parametrize(
    "classifier",
    [ID3Classifier(), C45Classifier(), C50Classifier(rules=True), C50Classifier(trials=3)],
    ids=repr,
)
def test_cross_validation(classifier, penguins):
    assert cross_val_score(classifier, *penguins, error_score="raise").mean() > 0.9


def test_grid_search(penguins):
    search = GridSearchCV(ID3Classifier(), {"max_depth": [0, 1, 4]}, error_score="raise")
    assert search.fit(*penguins).best_params_ == {"max_depth": 4}


def test_lists_keep_their_gaps():
    rows = [["a", 1.5], ["a", np.nan], ["b", 2.5], [np.nan, 0.5]]
    model = ID3Classifier().fit(rows, ["x", "x", "y", "x"]).model_
    assert [feature.values for feature in model.fitted.schema.features] == [("a", "b"), None]


def test_a_feature_may_be_called_class():
    features = pd.DataFrame({"class": ["first", "third"]})
    assert ID3Classifier().fit(features, [1, 0]).predict(features).tolist() == [1, 0]


def test_a_gap_among_the_classes_is_refused():
    with pytest.raises(ValueError, match="y has a gap"):
        ID3Classifier().fit([["a"], ["b"], ["c"]], ["yes", "?", "no"])


def test_without_scikit_learn_the_extra_is_named():
    code = "import sys; sys.modules['sklearn'] = None; import dtree_lab.sklearn"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "%pip install scikit-learn" in run.stderr.splitlines()[-1]
