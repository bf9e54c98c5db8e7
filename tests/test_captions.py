"""What a working or a caption says is what the record holds, and its sums add up."""

import math
import re

import numpy as np
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.data.dataset import encode
from dtree_lab.learn import validation
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.cart import CART
from dtree_lab.learn.fit import Action, Method, Review
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Subset
from dtree_lab.views import charts, path, reasons, tree_text, words, working
from dtree_lab.views.outline import outline, stump
from dtree_lab.views.writer import Writer

UNROUNDED = " (from unrounded figures)"


def worked(table, name, algorithm, write=working.of_candidate, **options):
    data = encode(table, amounts=algorithm.criterion == "squared_error")
    rows = Subset.whole(data)
    writer = Writer(data.schema.classes, algorithm.criterion, **options)
    return write(writer, rows, rows.decision(algorithm), data.schema.place(name), algorithm)


def by_calculator(sum_):
    """The value of a sum, from nothing but its printed text."""
    sum_ = re.sub(r" log₂ ([\d.]+/[\d.]+)", r" * log(\1)", sum_)
    sum_ = sum_.replace("−", "-").replace("×", "*").replace("²", "**2")
    try:
        return eval(sum_, {"log": lambda p: math.log2(p) if p else 0})
    except ZeroDivisionError:
        return math.inf


def random_table(rng, amounts):
    n = int(rng.integers(4, 25))
    table = pd.DataFrame({"kind": rng.choice(list("abcd"), n), "size": rng.normal(size=n).round(1)})
    table = table.astype({"kind": object}).mask(rng.random((n, 2)) < rng.choice([0, 0.2]))
    answers = rng.normal(size=n).round(2) if amounts else rng.choice(list("xyz")[: 2 + n % 2], n)
    return encode(table.assign(y=answers), amounts=amounts, weights=rng.choice([1, 1, 2, 1 / 3], n))


def workings_of(data, algorithm, writer):
    rows = Subset.whole(data)
    decision, is_cart = rows.decision(algorithm), isinstance(algorithm, CART)
    yield working.of_node(writer, rows)
    write = working.of_two_way if is_cart else working.of_candidate
    yield from (write(writer, rows, decision, feature, algorithm) for feature in (0, 1))
    if is_cart:
        yield working.of_weakest_link(writer, algorithm.fit(data))


@pytest.mark.parametrize(
    "algorithm",
    [ID3(), ID3("gini"), ID3("error"), C45(), C50(), CART(), CART("gain"), CART("squared_error")],
    ids=lambda algorithm: f"{algorithm.name}-{algorithm.criterion}",
)
def test_every_printed_sum_adds_up_or_says_why_not(algorithm):
    rng, noted = np.random.default_rng(0), []
    for n in range(24):
        data, digits = random_table(rng, algorithm.criterion == "squared_error"), 2 + n % 3
        writer = Writer(data.schema.classes, algorithm.criterion, ["course", "li"][n % 2], digits)
        for found in workings_of(data, algorithm, writer):
            sums = [line for step, line in formulas(found) if step.sum]
            for line in sums:
                *_, sum_, result = line.removesuffix(UNROUNDED).split(" = ")
                error = abs(by_calculator(sum_) - by_calculator(result))
                noted.append(line.endswith(UNROUNDED))
                assert noted[-1] == (error > 0.500001 * 10**-digits), line
    assert 0 < sum(noted) < len(noted) / 2


def formulas(found):
    lines = [line for line in repr(found).splitlines() if line.startswith("    ")]
    return zip([step for step in found.steps if step.subject], lines, strict=True)


def test_the_working_has_the_threshold_of_the_tree_and_links_it_to_the_midpoint():
    golf = dl.load("golf")
    assert "humidity <= 75" in str(dl.c45(golf))
    said = dl.explain(golf, "humidity", where={"outlook": "sunny"}, algorithm="c45")
    assert "humidity <= 75" in said.title and "Branch <= 77.5" not in repr(said)
    assert "between 70 and 85, at 77.5. C4.5 writes 75" in repr(said)


def test_a_feature_of_many_values_is_not_called_winnowed():
    table = pd.DataFrame({"day": list("abcdefg") * 2, "wind": ["lo", "hi"] * 7})
    said = repr(worked(table.assign(y=list("yyyynnn") * 2), "day", C50(subsets=False)))
    assert "too many values" in said and "winnowed" not in said


@pytest.mark.parametrize(("min_rows", "why"), [(2, "branches too small"), (1, "many values")])
def test_an_average_names_what_it_leaves_out(min_rows, why):
    table = dl.load("tennis")
    table.insert(0, "day", [f"D{n}" for n in table.index])
    said = repr(worked(table, "temperature", C45(min_rows=min_rows)))
    assert "The average gain of outlook, temperature, humidity and windy is 0.119." in said
    assert f"The average leaves out day ({why})." in said


def test_the_allowance_is_named_when_it_decides():
    def said(as_leaf, action):
        leaf, subtree, actions = np.array([as_leaf]), np.array([7.97]), np.array([action])
        review = Review(Method.PESSIMISTIC, [0], leaf, subtree, actions, leaf)
        return reasons.why_it_was_pruned(review, 0)

    assert "allowed 0.1 more errors. A leaf is within that" in said(7.98, Action.CUT)
    assert "no more errors" in said(7.9, Action.CUT)
    assert "stays" in said(8.2, Action.KEEP)


@pytest.mark.parametrize(
    ("ties", "ending"), [("prune", "is pruned."), ("keep", "keeps the subtree.")]
)
def test_a_tie_in_pruning_is_called_a_tie(ties, ending):
    data = encode(dl.load("tennis"))
    fit = ID3().fit(data)
    validation.reduce_errors(fit, data.take(np.array([2])), ties)
    said = reasons.why_it_was_pruned(fit.reviews[0], 0)
    assert said.startswith("It is a tie") and said.endswith(ending)


def test_classes_that_are_numbers_read_as_classes():
    assert words.mix(Subset.whole(encode(dl.load("xor")))) == "2 of class 0, 2 of class 1"
    assert words.mix(Subset.whole(encode(dl.load("fish")))) == "2 yes, 3 no"


def test_the_stump_and_the_mosaic_count_missing_values():
    fish = dl.load("fish").astype(object)
    fish.iloc[0, 0] = None
    data = encode(fish)
    split = Subset.whole(data).split(0)
    root, *below = stump(split, data.schema.classes)
    assert sum(root.counts) == 5 == sum(sum(box.counts) for box in below)
    assert (below[-1].title, sum(below[-1].counts)) == ("missing", 1)
    picture = charts.mosaic(split, ID3().measure, "entropy").body
    assert "gain 0.249" in picture
    band = re.search(r'width="([\d.]+)" height="([\d.]+)"[^>]*opacity="0.3"', picture)
    assert float(band[1]) / 254 * float(band[2]) / 168 * 1.3 == pytest.approx(0.249, abs=0.002)


@pytest.mark.parametrize(
    ("feature", "printed"),
    [("年龄", [0.44, 0.48, 0.44]), ("有工作", [0.32]), ("信贷情况", [0.32, 0.474, 0.364])],
)
def test_li_hangs_gini_indices_each_value_against_the_rest(feature, printed):
    found = worked(dl.load("loan"), feature, CART(), working.of_two_way, notation="li", digits=3)
    lines = re.findall(rf"Gini\(D, {feature} = \S+\) = .* × 2 × .* = ([\d.]+)", repr(found))
    assert list(map(float, lines))[: len(printed)] == printed


def test_li_hangs_regression_exercise():
    table, algorithm = dl.load("staircase"), CART("squared_error", max_depth=1)
    said = repr(worked(table, "x", algorithm, working.of_two_way, digits=3))
    assert len(re.findall(r"SE\(x <= ", said)) == 9 and "the best question is x <= 5.5." in said
    assert "mean 5.060" in said and "mean 8.176" in said and "= 3.359" in said
    fit = algorithm.fit(encode(table, amounts=True))
    assert list(tree_text.lines(fit)) == ["x <= 5.5: 5.06 (5)", "x > 5.5: 8.176 (5)"]
    assert tree_text.rules(fit)[1] == "IF x > 5.5 THEN y = 8.176 (5)"
    assert [(box.answer, box.impurity) for box in outline(fit)] == [
        ("6.618", "MSE 2.763"),
        ("5.06", "MSE 0.212"),
        ("8.176", "MSE 0.46"),
    ]
    missing = np.array([[np.nan]])
    assert path.steps(fit, missing, path.visits(fit, missing))[-1] == "Answer: 6.618."


def test_amounts_near_a_million_are_told_apart():
    table = pd.DataFrame({"x": [1.0, 2.0], "y": [1e6 + 0.001, 1e6 + 0.002]})
    fit = CART("squared_error").fit(encode(table, amounts=True))
    assert [box.title for box in outline(fit)] == ["x?", "1000000.001", "1000000.002"]


@pytest.mark.parametrize("unit", [1e-20, 1e40])
def test_amounts_of_any_size_are_readable(unit):
    fit = CART("squared_error").fit(encode([[1.5, unit], [2.5, -3 * unit]], amounts=True))
    assert [box.title for box in outline(fit)][1:] == [f"{unit:g}", f"{-3 * unit:g}"]
