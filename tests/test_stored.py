"""What a release wrote opens in every later one. Add to stored/; never rewrite its files."""

import html
import pickle
from pathlib import Path

import pandas as pd
import pytest

import dtree_lab as dl

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("models_*")), ids=lambda path: path.name)
def test_pickled_models_print_draw_and_predict_as_they_did(path):
    cases = pickle.loads(path.read_bytes())
    assert {type(case["model"]).__name__ for case in cases} == {"Tree", "RuleSet", "Boosted"}
    for case in cases:
        model, rows = case["model"], pd.DataFrame(case["rows"])
        assert str(model) == case["text"]
        assert list(model.predict(rows)) == case["predictions"]
        shown = html.unescape(model.path(rows.iloc[0])._repr_html_())
        assert f"Answer: {case['predictions'][0]}" in shown


@pytest.mark.parametrize("path", sorted(STORED.glob("table_*")), ids=lambda path: path.name)
def test_saved_tables_read_whole(path):
    pd.testing.assert_frame_equal(dl.read(path), dl.load("watermelon_missing"))
