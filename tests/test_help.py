"""Every public function, method and lab explains its parameters, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import dtree_lab as dl

MODELS = [dl.c50(dl.load("tennis"), **how) for how in ({}, {"rules": True}, {"trials": 2})]
PUBLIC = {name: getattr(dl, name) for name in dl.__all__ if inspect.isfunction(getattr(dl, name))}
PUBLIC |= {f"labs.{name}": getattr(dl.labs, name) for name in dl.labs.__all__}
PUBLIC |= {
    method.__qualname__: method
    for model in MODELS
    for name, method in inspect.getmembers(type(model), inspect.isfunction)
    if name in dir(model)
}


@pytest.mark.parametrize("name", PUBLIC)
def test_help_has_a_short_signature_and_a_line_for_each_parameter(name):
    signature, doc = inspect.signature(PUBLIC[name]), PUBLIC[name].__doc__
    assert len(str(signature)) < 300
    assert all(each.annotation is each.empty for each in signature.parameters.values())
    described = set(re.findall(r"^    (\w+): \S", doc, re.MULTILINE))
    assert signature.parameters.keys() - {"self"} <= described


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert re.search(rf"\.{name.split('.')[-1]}\(", "".join(e.source for e in example.examples))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.DocTestRunner(optionflags=flags).run(example).failed


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_tab_offers_the_documented_methods_and_not_those_for_the_labs(model):
    documented = "predict predict_proba score evaluate usage importance path save classes features"
    assert set(documented.split()) <= set(dir(model))
    assert {"explain_cells", "export", "labelled", "shares", "fitted"}.isdisjoint(dir(model))


def test_a_misspelt_keyword_is_named_with_the_nearest_real_one():
    tennis = dl.load("tennis")
    with pytest.raises(TypeError, match=r"id3\(\) has no keyword wieghts=. Did you mean weights="):
        dl.id3(tennis, wieghts=1)
    with pytest.raises(TypeError, match=r"prune\(\).*Did you mean ties="):
        dl.id3(tennis).prune(tennis, tie="keep")
    with pytest.raises(TypeError, match=r"zzz=.*\['p', 'base'\]"):
        dl.information(1, zzz=1)


def test_features_and_class_given_apart_are_told_to_be_one_table():
    tennis = dl.load("tennis")
    X, y = tennis.iloc[:, :-1], tennis.iloc[:, -1]
    with pytest.raises(TypeError, match=r"cart\(table\).*one table"):
        dl.cart(X, y)
    with pytest.raises(TypeError, match=r"score\(table\).*one table"):
        dl.cart(tennis).score(X, y)
