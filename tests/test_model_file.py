import copy
import datetime
import json
import pickle
import pickletools
import random
from dataclasses import fields
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from tables import random_table, special

import dtree_lab as dl
from dtree_lab.api.learning import ALGORITHMS
from dtree_lab.api.model_file import SETTINGS

PENGUINS, MASS = dl.load("penguins"), dl.load("penguin_mass")
PICNIC = dl.generate("picnic", rows=200, noise=0.15)
SIZES = PENGUINS.drop(columns=["island", "sex"])
MODELS = {
    "id3": lambda: (dl.id3(PENGUINS, criterion="gini", prefer="sex"), PENGUINS),
    "c45": lambda: (dl.c45(PICNIC), PICNIC),
    "c50": lambda: (dl.c50(PICNIC, winnow=True, costs={("no", "yes"): 3}), PICNIC),
    "rules": lambda: (dl.c50(PENGUINS, rules=True), PENGUINS),
    "boosted": lambda: (dl.c50(PICNIC, trials=3), PICNIC),
    "boosted rules": lambda: (dl.c50(PENGUINS, trials=3, rules=True), PENGUINS),
    "stopped early": lambda: (dl.c50(dl.load("loan"), trials=5), dl.load("loan")),
    "cart": lambda: (dl.cart(PICNIC, alpha="cv"), PICNIC),
    "regression": lambda: (dl.regression_tree(MASS, max_depth=3), MASS),
    "special text": lambda: (dl.id3(special()), special()),
    "imported": lambda: (
        dl.from_sklearn(
            DecisionTreeClassifier(random_state=0).fit(SIZES.iloc[:, :-1], SIZES.species), SIZES
        ),
        SIZES,
    ),
}


def everything_shown(model, table):
    path = model.path(table.iloc[3])
    shown = [type(model), str(model), model._repr_html_(), path._repr_html_(), model.predict(table)]
    shown += [repr(model.evaluate(table)), model.importance().tolist(), model.usage(table).tolist()]
    if isinstance(model, dl.Tree):
        shown += [model.to_dict(), model.winnowed, str(model.prune(table.iloc[::3]))]
        shown += [model.pruning_path().to_dict(), model.export(".dot")]
    return shown


def read_back(model, folder):
    model.save(folder / "模型.json")
    return dl.read_model(folder / "模型.json")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_reads_back_exactly(name, tmp_path):
    model, table = MODELS[name]()
    wanted = everything_shown(model, table)
    assert everything_shown(read_back(model, tmp_path), table) == wanted
    assert everything_shown(pickle.loads(pickle.dumps(model)), table) == wanted
    json.loads(model.export(".json"), parse_constant=pytest.fail)


@pytest.mark.parametrize("seed", range(25))
def test_random_trees_read_back(seed, tmp_path):
    table = random_table(seed, most_rows=120)
    for model in dl.id3(table), dl.c45(table), dl.c50(table, min_rows=1), dl.cart(table):
        again = read_back(model, tmp_path)
        assert str(again) == str(model) and again.predict_proba(table).equals(
            model.predict_proba(table)
        )


@pytest.mark.parametrize(
    "values",
    [
        [1, 2],
        [True, False],
        [0.5, "half"],
        ["1", "x"],
        [(1, "a"), (2, "b")],
        [b"a", b"b"],
        [Decimal("1.10"), Decimal("2")],
        [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
        [datetime.time(8), datetime.time(9, 30)],
        pd.to_datetime(["2020-01-01 08:00", "2020-06-01 09:00"]).tz_localize("Asia/Shanghai"),
        pd.to_timedelta([1, 2], unit="D"),
        pd.period_range("2020-01", periods=2, freq="M"),
        pd.cut([1, 5], [-np.inf, 2, np.inf]),
    ],
    ids=lambda values: str(values[0]),
)
def test_names_and_values_keep_their_types(values, tmp_path):
    table = pd.DataFrame({7: values, ("y", 1): values})
    model = dl.id3(table, categorical=[7, ("y", 1)])
    for again in read_back(model, tmp_path), pickle.loads(pickle.dumps(model)):
        assert again.features == [7] and str(again) == str(model)
        assert again.predict(table) == list(values) and again.score(table) == 1
        assert all(
            isinstance(new, type(old))
            for new, old in zip(again.classes, values, strict=True)
            if not isinstance(old, np.generic)
        )


def test_a_value_that_no_file_can_hold_is_refused_before_writing(tmp_path):
    (tmp_path / "m.json").write_text("kept")
    with pytest.raises(ValueError, match="cannot hold the value"):
        dl.id3([[frozenset("a"), "x"], [frozenset("b"), "y"]]).save(tmp_path / "m.json")
    assert (tmp_path / "m.json").read_text() == "kept"


def test_a_pickle_names_only_the_public_function():
    for name in "c50", "boosted rules", "regression":
        codes = pickletools.genops(pickle.dumps(MODELS[name]()[0], 2))
        assert {arg for op, arg, _ in codes if op.name == "GLOBAL"} == {"dtree_lab read_model"}


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for model in dl.id3(PICNIC), dl.c50(PICNIC, rules=True):
        model.save("~/m.json")
        assert str(dl.read_model("~/m.json")) == str(model) and (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[1]",
        b"a,b\n1,2\n",
        b'{"format": "dtree_lab model"',
        b"\x80\x04",
        b"[" * 10**5,
        pickle.dumps({"a": 1}),
    ],
    ids=range(7),
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a model file"):
        dl.read_model(tmp_path / "m.json")


def test_a_newer_file_says_to_upgrade():
    data = json.loads(dl.id3(PICNIC).export(".json"))
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        dl.read_model(data | {"version": 2})


@pytest.mark.parametrize(
    ("field", "value"), [("first_child", 0), ("first_child", 10**9), ("feature", -7)]
)
def test_cycles_and_wild_indices_are_refused(field, value):
    data = json.loads(dl.id3(dl.load("tennis")).export(".json"))
    data["model"]["nodes"][field][0] = value
    with pytest.raises(ValueError, match="damaged"):
        dl.read_model(data)


def places(data):
    for key in data if isinstance(data, dict) else range(min(len(data), 6)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["c50", "boosted rules", "cart", "regression", "imported"])
def test_any_one_change_is_refused_or_gives_a_model_that_works(name):
    (model, table), choose = MODELS[name](), random.Random(0).choice
    whole, refused = json.loads(model.export(".json")), 0
    for _ in range(150):
        holder, key = choose(list(places(data := copy.deepcopy(whole))))
        holder[key] = choose([None, -3, 0, 1, 10**6, 0.5, "x", [], [[1]], {}])
        try:
            changed = dl.read_model(data)
        except ValueError:
            refused += 1
            continue
        assert str(changed)
        if changed.schema.features == model.schema.features:
            assert len(changed.predict(table.iloc[:9])) == 9
    assert refused > 60


def test_each_setting_is_stored_unless_only_growing_needs_it():
    settings = {field.name for algorithm in ALGORITHMS.values() for field in fields(algorithm)}
    assert settings - SETTINGS == {"winnow", "costs", "has_bar", "leaves_per_row", "seed"}


def test_a_file_that_was_opened_as_text_in_any_encoding_is_read(tmp_path):
    tree = dl.id3(dl.load("watermelon"))
    tree.save(tmp_path / "melon.json")
    with (tmp_path / "melon.json").open(encoding="cp1252") as file:
        assert str(dl.read_model(file)) == str(tree)


@pytest.mark.parametrize("how", [{}, {"rules": True}, {"trials": 3}])
def test_a_path_is_plain_data(how):
    model = dl.c50(PICNIC, **how)
    assert pickle.loads(pickle.dumps(model.path(PICNIC[:1]))) == model.path(PICNIC[:1])
    assert model.path(PICNIC[:1]) != model.path(PICNIC[PICNIC["picnic"] == "yes"][-1:])
