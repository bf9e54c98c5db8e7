"""Walk, surprise, entropy, redundancy, split, missing, boost and compare say what they show."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.labs.scene import Click, Drag
from dtree_lab.views.theme import COLOURS


def body(lab, panel):
    return lab.frame.shown["panels"][panel][1]


def marks(lab, panel, attribute):
    parts = ElementTree.fromstring(f"<all>{body(lab, panel)}</all>").iter()
    return [part.get(attribute) for part in parts if part.get(attribute) is not None]


def figure(text, pattern):
    return float(re.search(pattern, str(text))[1])


def test_walk_lists_the_rows_and_the_answer_of_each_branch():
    lab = dl.labs.walk()
    table = lab.table
    for node in marks(lab, 0, "data-branch"):
        lab.handle(Click("branch", int(node)))
        place, _, now = repr(lab).partition("At ")[2].partition(": ")
        rows = table
        for name, value in (clause.split(" = ") for clause in place.split(" and ")):
            rows = rows[rows[name] == value]
        assert marks(lab, 1, "data-row") == [str(name) for name in rows.index]
        assert figure(lab.scene.panels[1][0], r"(\d+) row") == len(rows)
        if "leaf" in now:
            assert {now.removesuffix(".").split(" = ")[1]} == set(rows["accept"])


def test_walk_answers_work_again_after_a_leaf_and_back():
    lab = dl.labs.walk()
    lab.answer.label = "no"
    assert repr(lab).endswith("At kind = no: This leaf predicts accept = no.")
    for _ in range(2):
        lab.answer.label = "yes"
        assert repr(lab).endswith("At kind = yes: The tree asks about income.")
        lab.back.click()
        assert lab.answer.value is None and "the root" in repr(lab)


def test_walk_stops_at_a_missing_value_and_counts_weights_as_rows():
    table = dl.load("tennis").assign(n=2)
    table.loc[1, "outlook"] = None
    lab = dl.labs.walk(table, "outlook", weights="n")
    lab.row.value = 1
    assert repr(lab).endswith("The tree asks about outlook. That value is missing in this row.")
    assert lab.scene.panels[1][0] == "28 rows here"


def test_surprise_stops_at_an_eighth_from_anywhere_near_it():
    lab = dl.labs.surprise(0.37)
    assert lab.p.value == 0.37 and len(lab.p.options) <= 20
    lab.times.value = 4
    for x in 0.115, 0.14:
        lab.handle(Drag("p", x, 0))
        assert lab.p.value == 0.125 and repr(lab).endswith("= 12.000 bits")
    lab.handle(Drag("p", 0, 0, key=1))
    assert "−log₂(1/6) = 2.585 bits" in repr(lab)


@pytest.mark.parametrize(("unit", "base"), [("bits", 2), ("nats", math.e), ("digits", 10)])
def test_surprise_has_one_figure_and_its_sum_adds_up_or_says_why_not(unit, base):
    lab = dl.labs.surprise()
    lab.base.label, lab.times.value = unit, 3
    stops = [p for _, p in lab.p.options]
    for lab.p.value in stops:
        surprise = round(-math.log(lab.p.value, base), 3)
        assert figure(lab.scene.caption, rf"([\d.]+) {unit}") == surprise
        assert figure(body(lab, 0), rf">([\d.]+) {unit}") == surprise
        total = figure(repr(lab).splitlines()[-1], rf"([\d.]+) {unit}")
        assert ("unrounded" in repr(lab)) == (total != round(3 * surprise, 3))


@pytest.mark.parametrize("counts", [[9, 5], [2, 3, 3, 3, 3, 3], [4, 0, 1], [7], [1] * 26])
def test_the_coloured_area_is_the_entropy(counts):
    lab = dl.labs.entropy(counts=counts)
    _, _, _, top, left, right, high, low = map(float, marks(lab, 1, "data-axes")[0].split())
    blocks = re.findall(r'<rect [^>]*width="([\d.]+)" height="([\d.]+)"', body(lab, 1))
    area = sum(float(w) * float(h) for w, h in blocks) * top / (right - left) / (low - high)
    entropy = figure(lab.scene.caption, r"is ([\d.]+) bits")
    assert entropy == round(dl.entropy(counts=counts), 3) == pytest.approx(area, abs=0.02)
    products = re.findall(r"<td>([\d.]+)</td></tr>", body(lab, 0))
    total = figure(body(lab, 0), r"<b>([\d.]+)</b>")
    assert ("unrounded" in body(lab, 0)) == (round(sum(map(float, products)), 4) != total)


def test_entropy_keeps_its_colours_and_recovers_from_no_rows():
    lab = dl.labs.entropy()
    for lab.classes.value in range(2, 7):
        assert re.findall(r"fill:(#\w+)", body(lab, 1)) == list(COLOURS[: lab.classes.value])
    for n in range(6):
        getattr(lab, f"count_{n}").value = 0
    assert repr(lab) == "no rows"
    lab.reset()
    assert lab.counts == [9, 5]
    with pytest.raises(ValueError, match="room for 30 classes, not 31"):
        dl.labs.entropy(counts=[1] * 31)


@pytest.mark.parametrize(
    ("text", "letters", "different"),
    [
        ("किताब", 5, 5),
        ("น้ำดี", 5, 5),
        ("Straße", 6, 6),
        ("İyi ﬁ", 4, 4),
        ("e\N{COMBINING ACUTE ACCENT}É", 2, 1),
        ("决策，决 ❤️ 1", 4, 3),
    ],
)
def test_redundancy_counts_what_was_typed(text, letters, different):
    lab = dl.labs.redundancy(text)
    assert repr(lab).startswith(f"{letters} letters, {different} different")
    assert body(lab, 0).count("<rect") == different
    assert ("redundancy is 0.0%" in lab.scene.caption) == (letters == different)


def test_split_counts_a_row_with_a_missing_value_apart():
    lab = dl.labs.split()
    lab.set_cell(1, "no surfacing", "?")
    assert "sends 4 rows down 2 branches. Its value is missing in 1 more row" in lab.scene.caption
    for node, rows in (1, "23"), (2, "45"), (3, "1"):
        assert lab.scene.links[f"node {node}"] == list(rows)
    assert marks(lab, 0, "data-row") == marks(lab, 1, "data-row") == list("23451")
    lab.handle(Click("node", 1))
    assert lab.scene.held == {1, 2} and "1.000" in body(lab, 2)


def test_split_rows_keep_their_keys_as_they_travel_down():
    lab, heights = dl.labs.split(), []
    for lab.asked.value in False, True:
        found = re.findall(r'translate\(\S+ ([\d.]+)\)"[^>]*data-key="row (\d)"', body(lab, 0))
        heights.append({row: float(y) for y, row in found})
    assert all(heights[0][row] < heights[1][row] for row in "12345")


@pytest.mark.parametrize("row", range(1, 15))
def test_any_row_without_its_outlook_goes_down_in_fractions(row):
    lab = dl.labs.missing()
    lab.row.value = row
    lab.blank.click()
    assert f"Row {row} has no value for outlook, so it goes down in fractions." in repr(lab)
    assert body(lab, 0).count("×0.") >= 3
    lab.reset()
    assert lab.table.index[lab.table.isna().any(axis=1)].tolist() == [12] and lab.row.value == 12


def test_missing_says_why_a_row_stays_whole():
    lab = dl.labs.missing()
    lab.set_cell(3, "windy", None)
    assert "Row 3 has no value for windy. It is never asked that" in repr(lab)
    assert "×" not in body(lab, 0)
    lab = dl.labs.missing(pd.DataFrame({"a": [None, "x", "y"], "class": ["p", "p", "q"]}))
    assert "C4.5 finds no question to ask" in repr(lab) and marks(lab, 0, "data-node") == ["0"]


def test_boost_captions_its_own_curves():
    lab = dl.labs.boost()
    for lab.trial.value in 1, 7, 15:
        _, _, _, top, _, _, high, low = map(float, marks(lab, 2, "data-axes")[0].split())
        dots = re.findall(r"<circle [^>]*translate\(\S+ ([\d.]+)\)", body(lab, 2))
        drawn = [100 * top * (low - float(y)) / (low - high) for y in dots]
        said = [float(share) for share in re.findall(r"([\d.]+)%", lab.scene.caption)]
        assert said == pytest.approx(drawn, abs=0.1)
    lab.handle(Click("node", 0))
    assert lab.scene.panels[2][0] == f"{np.count_nonzero(lab.model.weights[-1])} rows here"


def test_one_trial_comes_with_its_reason():
    table = pd.DataFrame({"x": range(60), "class": ["low"] * 30 + ["high"] * 30})
    boost, compare = dl.labs.boost(table), dl.labs.compare(table)
    compare.boost.value = True
    assert boost.trial.max == 1 and "C5.0: 1 trial" in repr(compare)
    assert all("a trial made almost no mistakes" in lab.scene.caption for lab in (boost, compare))


def test_boost_keeps_the_best_features_of_a_large_wide_table_and_says_so():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 400))).add_prefix("f")
    lab = dl.labs.boost(table.assign(answer=table["f333"] > 0), trials=3)
    assert lab.table.shape == (100, 51) and "f333" in lab.table
    assert "only the 50 features" in repr(lab)


def test_compare_draws_a_dot_for_each_leaf_that_it_counts():
    lab = dl.labs.compare()
    for lab.rows.value, lab.subsets.value in (300, True), (120, False), (1, False):
        for panel, line in enumerate(repr(lab).splitlines()):
            assert figure(line, r"(\d+) lea") == body(lab, panel).count("h0")


def test_compare_shows_each_rule_with_its_class_in_the_usual_colour():
    lab = dl.labs.compare()
    lab.rules.value = True
    shown = re.findall(r"color:(#\w+)\">.</span>.(\w+)", body(lab, 3))
    model = lab.models["C5.0"]
    answers = [re.search(r"picnic = (\w+)", rule)[1] for rule in model.rules()]
    colours = {"yes": COLOURS[0], "no": COLOURS[1]}
    assert shown == [(colours[answer], answer) for answer in [*answers, model.default]]
