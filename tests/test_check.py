import re
from fractions import Fraction

import numpy as np
import pytest

import dtree_lab as dl
from dtree_lab.practice.check import agrees
from dtree_lab.practice.feedback import Feedback

TENNIS, GOLF = dl.load("tennis"), dl.load("golf")
SUNNY = {"outlook": "sunny"}


@pytest.mark.parametrize(
    ("exact", "right", "wrong"),
    [
        (0.24675, [0.246, 0.247, 0.25, 0.24, "0,247", "24.7%", np.float32(0.24675)],
         [0, 0.2, 1, 0.245, 0.248, "0.250", -0.247, "", "a", None, True, np.nan, np.inf]),
        (0.25, [0.25, "0.250", "1/4", Fraction(1, 4)], [0.251, 0.249, 0.24, 0.26, 0.3, "1/0"]),
        (0.0, [0, -0.0, "0.000", 1e-17], [0.001, 0.01]),
        (0.0003, ["0.000", 0.0003], ["0", 0.01, -0.0001]),
        (1.0, [1, "1.00"], [0.99, True]),
        (5 / 14, [5 / 14, 1 - 9 / 14, "5/14"], ["1/3"]),
    ],
)  # fmt: skip
def test_right_to_the_precision_typed(exact, right, wrong):
    assert [typed for typed in right + wrong if agrees(typed, exact)] == right


# Each wrong number was worked out from the counts by the method named.
SLIPS = {
    (None, "entropy", 0.940): {
        "natural log": 0.652, "base 10": 0.283, "lost minus sign": -0.940, "a share": 0.643,
        "unweighted surprises": 2.123, "one term": 0.410, "entropy of a feature": 1.577,
        "gini for entropy": 0.459, "too few digits": 1, "not a number": "high", "": 0.123,
    },
    (None, "gini", 0.459): {"not taken from 1": 0.541, "entropy for gini": 0.940},
    ("outlook", "gain", 0.247): {
        "stopped at the remainder": 0.6935, "unweighted children": 0.2930, "natural log": 0.1710,
        "base 10": 0.0743, "subtracted backwards": -0.247, "ratio for gain": 0.156,
        "before the split": 0.940, "too few digits": 0.2, "rounding": 0.2464,
    },
    ("outlook", "gain_ratio", 0.156): {
        "divided by the class entropy": 0.2624, "divided by the number of values": 0.0822,
        "upside down": 6.393, "stopped at the gain": 0.247,
        "stopped at the split information": 1.577,
    },
    ("outlook", "conditional_entropy", 0.694): {"unweighted children": 0.647, "the fall": 0.247},
    ("outlook", "split_info", 1.577): {"equal branches": 1.585, "classes for sizes": 0.940},
    ("outlook", "gini_index", 0.343): {"unweighted children": 0.320, "the fall": 0.116},
}  # fmt: skip


@pytest.mark.parametrize(("feature", "name", "right"), SLIPS)
def test_each_slip_has_its_own_message_that_keeps_the_answer_back(feature, name, right):
    assert dl.check(TENNIS, feature, **{name: right}).correct
    slips = SLIPS[feature, name, right]
    found = [dl.check(TENNIS, feature, **{name: typed}) for typed in slips.values()]
    assert [(each.state, each.mistake) for each in found] == [("wrong", slip) for slip in slips]
    assert len({each.message for each in found}) == len(slips)
    for each in found:
        assert not any(agrees(n, right) for n in re.findall(r"\d\.\d+", each.message))
        assert each.hints[-1].endswith("= ?")
        assert float(each.solution.split()[-1]) == pytest.approx(right, abs=0.001)


def test_slips_of_counts_nodes_and_gaps():
    assert dl.check(counts=[5, 5], entropy=0.5).mistake == "a share"
    assert dl.check(counts=[1, 1, 1], entropy=1).mistake == "scaled to 1"
    assert dl.check(counts=[[2, 3], [4, 0], [3, 2]], gain=0.247).correct
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.971).correct
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.152).mistake == "whole table"
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.940).mistake == "the root's entropy"
    gappy = [["a", "y"], ["a", "y"], ["b", "n"], ["b", "n"], [None, "y"]]
    assert dl.check(gappy, "x", columns=["x"], gain=0.8).correct
    assert dl.check(gappy, 0, gain=1).mistake == "gaps ignored"


@pytest.mark.parametrize("blank", [..., None])
def test_not_attempted(blank):
    for found in (
        dl.check(TENNIS, "outlook", gain=blank),
        dl.check(TENNIS, best_feature=blank),
        dl.check(GOLF, "humidity", threshold=blank),
        dl.check(TENNIS, entropy=0.94, gini=blank),
    ):
        assert (found.state, found.correct) == ("not attempted", False)
        assert found.hints and found.solution


def test_several_answers_at_once():
    assert dl.check(TENNIS, "outlook", gain=0.247, split_info=1.577).correct
    assert dl.check(TENNIS, "outlook", split_info=..., gain=0.171).mistake == "natural log"


def test_best_feature():
    typed = ["Outlook ", "temperature", "play", "colour", "windy"]
    found = [dl.check(TENNIS, best_feature=name) for name in typed]
    assert [each.correct for each in found] == [True, False, False, False, False]
    slips = ["lowest gain wins", "class as a feature", "not a feature", ""]
    assert [each.mistake for each in found[1:]] == slips
    many = [[day, sky, go] for day, sky, go in zip("abcdef", "ssssrr", "yyynnn", strict=True)]
    assert dl.check(many, best_feature=1).mistake == "ranked by gain ratio"
    assert dl.check(many, best_feature=1, criterion="gain_ratio").correct
    assert dl.check(many, best_feature=0, criterion="gain_ratio").mistake == "ranked by gain"


def test_any_side_of_a_tie():
    melons = dl.load("watermelon")
    passing = [n for n in melons if dl.check(melons, where={"纹理": "清晰"}, best_feature=n)]
    assert passing == ["根蒂", "脐部", "触感"]
    rows = [[1.0, "n"], [2.0, "y"], [3.0, "y"], [4.0, "n"]]
    assert [cut for cut in (0, 1.5, 2.5, 3.5, 4) if dl.check(rows, 0, threshold=cut)] == [1.5, 3.5]


def test_thresholds():
    rows = [[1, "n"], [2, "n"], [2, "y"], [5, "y"], [6, "y"], [20, "y"]]
    assert dl.check(rows, 0, threshold=3.5).correct
    assert dl.check(rows, 0, threshold=1.5).mistake == "another cut"
    assert dl.check(rows, 0, threshold=6).mistake == "mean or median"
    assert dl.check(rows, 0, threshold=0.459).mistake == "gain for threshold"
    assert dl.check(rows, 0, threshold=1.5, gain=0.317).correct
    assert not dl.check(rows, 0, gain=0.317).correct


def test_notation():
    assert "IV(outlook)" in dl.check(TENNIS, "outlook", split_info=..., notation="zhou").solution
    assert "g(D, outlook)" in dl.check(TENNIS, "outlook", gain=..., notation="li").solution


@pytest.mark.parametrize(
    ("feature", "keywords", "cause"),
    [
        ("outlook", {}, "Give an answer"),
        ("outlook", {"gian": 1}, "gian="),
        ("outlook", {"gini": 1}, "gini_index="),
        ("outlook", {"threshold": 1}, "should hold numbers"),
        ("colour", {"gain": 1}, "no column 'colour'"),
        (None, {"gain": 1}, "Name the feature"),
    ],
)
def test_bad_input(feature, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        dl.check(TENNIS, feature, **keywords)


def test_backticks_in_a_users_words_are_not_taken_for_code():
    table = TENNIS.rename(columns={"outlook": "`sky`"})
    markup = dl.check(table, best_feature="`sky`")._repr_html_()
    assert "`sky`" in markup
    assert "<code>" not in markup


def test_help_is_folded_and_text_stays_text():
    found = Feedback("wrong", "<b>No</b>", ("one `a<b`", "two"), "def f():\n    return 1 < 2")
    assert repr(found) == "Wrong. <b>No</b>"
    markup = found._repr_html_()
    parts = re.findall(r"</?details>|one|two|def f", markup)
    opening = ["<details>", "one", "<details>", "two", "<details>", "def f"]
    assert parts == opening + ["</details>"] * 3
    for piece in "&lt;b&gt;No", "<code>a&lt;b</code>", ":\n    return 1 &lt; 2</code></pre>", "✗":
        assert piece in markup
    with pytest.raises(ValueError, match="state must be"):
        Feedback("correct", "")
