import math
import re
from fractions import Fraction

import numpy as np
import pytest

import dtree_lab as dl
from dtree_lab.practice.feedback import Feedback, Judgement
from dtree_lab.practice.mistakes import ADVICE, LESSON

TENNIS, GOLF = dl.load("tennis"), dl.load("golf")
SUNNY = {"outlook": "sunny"}


@pytest.mark.parametrize(
    ("question", "right", "wrong", "not_understood"),
    [
        ({"counts": [[2, 3], [4, 0], [3, 2]], "name": "gain"},
         [0.246, 0.247, 0.25, 0.24, "0,247", "24.7%", "０.２４７", "gain = 0.247 bits",
          np.float32(0.24674982)],
         [0, 0.2, 1, 0.244, "0.250", -0.247], ["a", True, np.nan, np.inf, "1/0", "3 or 4", [1]]),
        ({"counts": [1, 9], "name": "gini"},
         [0.18, "9/50", Fraction(9, 50)], [0.181, 0.179, 0.2], []),
        ({"counts": [4, 0], "name": "entropy"}, [0, -0.0, "zero", 1e-17], [0.001, 0.01], []),
        ({"counts": [4, 4], "name": "entropy"}, [1, "1.00", "1 bit"], [0.99, 0.999], ["1e999"]),
        ({"counts": [[7, 6], [7, 0], [6, 4]], "name": "gain"}, [0.162, 0.163], [0.167], []),
    ],
)  # fmt: skip
def test_forms_and_precision(question, right, wrong, not_understood):
    def states(typed):
        return [dl.check(counts=question["counts"], **{question["name"]: t}).state for t in typed]

    assert states(right) == ["right"] * len(right)
    assert states(wrong) == ["wrong"] * len(wrong)
    assert states(not_understood) == ["not understood"] * len(not_understood)


def test_a_short_answer_is_not_taken_for_a_cut_off_one():
    assert dl.check(TENNIS, "temperature", gain=0.020).mistake == "natural log"
    assert dl.check(TENNIS, "windy", gain=0.040).state == "wrong"
    assert dl.check(TENNIS, "windy", gain=0.05).correct


def worked(counts, share=float, term=float, log=math.log2, weigh=True):
    """Every score, with `share` and `term` as the rounding on the way."""

    def entropy(ns):
        return term(
            sum(term(-share(n / sum(ns)) * share(log(share(n / sum(ns))))) for n in ns if n)
        )

    def gini(ns):
        return term(1 - sum(term(share(n / sum(ns)) ** 2) for n in ns))

    sizes, classes = (
        [sum(each) for each in counts],
        [sum(each) for each in zip(*counts, strict=True)],
    )
    weights = [share(n / sum(sizes)) if weigh else 1 / len(sizes) for n in sizes]
    left, index = (
        sum(term(w * f(c)) for w, c in zip(weights, counts, strict=True)) for f in (entropy, gini)
    )
    gain, info = entropy(classes) - left, entropy(sizes)
    return {"conditional_entropy": left, "gain": gain, "split_info": info,
            "gain_ratio": gain / info, "gini_index": index}  # fmt: skip


def seeded_counts(n):
    chance = np.random.default_rng(3)
    for _ in range(n):
        counts = chance.integers(0, 9, chance.integers(2, 5, 2))
        if counts.sum(axis=1).all():
            yield counts.tolist()


def three(number):
    return round(number, 3)


def test_working_by_hand_always_passes():
    for counts in seeded_counts(120):
        for way in (three, three), (float, three), (float, float):
            for name, found in worked(counts, *way).items():
                assert dl.check(counts=counts, **{name: three(found)}), (counts, name, found)


def test_a_mistake_that_shows_is_never_right():
    n_tried = 0
    for counts in seeded_counts(80):
        truth, by_hand = worked(counts), worked(counts, three, three)
        for wrong in {"log": math.log}, {"log": math.log10}, {"weigh": False}:
            for name, found in worked(counts, **wrong).items():
                if min(abs(found - truth[name]), abs(found - by_hand[name])) > 0.003:
                    n_tried += 1
                    assert not dl.check(counts=counts, **{name: three(found)}), (counts, name)
    assert n_tried > 500


def test_a_mistake_within_the_allowance_for_rounding_is_still_named():
    counts = [[5, 4], [4, 5]]  # it gains 0.0089, or 0.0062 in nats
    assert dl.check(counts=counts, gain=0.0062).mistake == "natural log"
    counts = [[6, 5], [5, 6]]  # 0.0060, or 0.0041
    assert dl.check(counts=counts, gain=0.0041).mistake == "natural log"


# Each wrong number was worked out from the counts by the method named.
MISTAKES = {
    (None, "entropy", 0.940): {
        "natural log": 0.652, "base 10": 0.283, "lost minus sign": -0.940, "a share": 0.643,
        "unweighted surprises": 2.123, "one term": 0.410, "entropy of a feature": 1.577,
        "gini for entropy": 0.459, "too few digits": 1, "": 0.123,
    },
    (None, "gini", 0.459): {"not taken from 1": 0.541, "entropy for gini": 0.940},
    ("outlook", "gain", 0.247): {
        "stopped at the remainder": 0.6935, "unweighted children": 0.2930, "natural log": 0.1710,
        "base 10": 0.0743, "subtracted backwards": -0.247, "ratio for gain": 0.156,
        "before the split": 0.940, "too few digits": 0.2, "rounding": 0.243,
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


@pytest.mark.parametrize(("feature", "name", "right"), MISTAKES)
def test_each_mistake_has_its_own_message_that_keeps_the_answer_back(feature, name, right):
    assert dl.check(TENNIS, feature, **{name: right}).correct
    mistakes = MISTAKES[feature, name, right]
    found = [dl.check(TENNIS, feature, **{name: typed}) for typed in mistakes.values()]
    assert [(each.state, each.mistake) for each in found] == [
        ("wrong", mistake) for mistake in mistakes
    ]
    assert len({each.message for each in found}) == len(mistakes)
    for each in found:
        assert not any(abs(float(n) - right) < 0.002 for n in re.findall(r"\d\.\d+", each.message))
        assert "= ?" in each.hints[-1]
        assert float(each.solution.split("= ")[-1].split()[0]) == pytest.approx(right, abs=0.001)


def test_mistakes_of_counts_nodes_and_gaps():
    assert dl.check(counts=[5, 5], entropy=0.5).mistake == "a share"
    assert dl.check(counts=[1, 1, 1], entropy=1).mistake == "scaled to 1"
    assert dl.check(counts=[[2, 3], [4, 0], [3, 2]], gain=0.247).correct
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.971).correct
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.152).mistake == "whole table"
    assert dl.check(TENNIS, "humidity", where=SUNNY, gain=0.940).mistake == "the root's entropy"
    gappy = [["a", "y"], ["a", "y"], ["b", "n"], ["b", "n"], [None, "y"]]
    assert dl.check(gappy, "x", columns=["x"], gain=0.8).correct
    assert dl.check(gappy, 0, gain=1).mistake == "missing values ignored"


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
    mistakes = ["lowest gain wins", "class as a feature", "", ""]
    assert found[3].state == "not understood" and dl.check(TENNIS, best_feature="outlook?")
    assert [each.mistake for each in found[1:]] == mistakes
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
        ("outlook", {"gian": 1}, "gian=. Did you mean gain="),
        ("outlook", {"gini": 1}, "gini_index="),
        ("outlook", {"threshold": 1}, "should hold numbers"),
        ("colour", {"gain": 1}, "no column 'colour'"),
        (None, {"gain": 1}, "Name the feature"),
    ],
)
def test_bad_input(feature, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        dl.check(TENNIS, feature, **keywords)


def test_counts_take_no_weights():
    with pytest.raises(ValueError, match="weights="):
        dl.check(counts=[9, 5], weights=[1, 2], entropy=0.94)


def test_backticks_in_a_users_words_are_not_taken_for_code():
    table = TENNIS.rename(columns={"outlook": "`sky`"})
    markup = dl.check(table, best_feature="`sky`")._repr_html_()
    assert "`sky`" in markup
    assert "<code>" not in markup


def test_help_is_folded_and_text_stays_text():
    found = Feedback(
        Judgement.WRONG, "<b>No</b>", ("one `a<b`", "two"), "def f():\n    return 1 < 2"
    )
    assert repr(found) == "Wrong. <b>No</b>"
    markup = found._repr_html_()
    parts = re.findall(r"</?details>|one|two|def f", markup)
    opening = ["<details>", "one", "<details>", "two", "<details>", "def f"]
    assert parts == opening + ["</details>"] * 3
    for piece in "&lt;b&gt;No", "<code>a&lt;b</code>", ":\n    return 1 &lt; 2</code></pre>", "✗":
        assert piece in markup


def test_each_mistake_has_a_lesson():
    assert LESSON.keys() == ADVICE.keys() and LESSON["unweighted children"] == 5


@pytest.mark.parametrize(
    ("name", "state", "typed"),
    [
        ("twelve-bits", "right", [0.125, "1/8", "⅛", "12.5%", "1 in 8", np.float32(0.125)]),
        ("twelve-bits", "wrong", [0.12, 0.13, 0.126, 0.25]),
        ("twelve-bits", "not understood", ["rare", [0.125], True]),
        ("one-card", "right", [5.7, 5.701, "5.70 bits", math.log2(52)]),
        ("one-card", "wrong", [6, 5.6, 3.951]),
        ("pure-node", "right", [0, "0", "Zero."]),
        ("tied-features", "right", ["either", "Both"]),
        ("best-humidity", "right", [80, 82.5]),
        ("best-humidity", "wrong", [85, 79, 84]),
        ("best-switch", "right", ["C5.0: group values", "group_values"]),
        ("negative-gain", "right", [False, "No!", "否"]),
        ("two-bits", "right", ["four", "4 classes", 4.0]),
        ("which-tree", "right", ["(b)", "B", "b) the small one"]),
        ("which-tree", "not understood", ["a small one", "d", 2]),
        ("hardest-species", "not understood", ["emperor"]),
        ("twelve-bits", "not understood", [12.5]),
        ("which-tree", "not attempted", [..., None, "", "..."]),
    ],
)
def test_exercises(name, state, typed):
    assert [dl.exercise(name, each).state for each in typed] == [state] * len(typed)


def test_an_exercise_speaks_of_digits_only_when_the_number_is_near():
    assert "exact" in dl.exercise("twelve-bits", 0.13).message
    assert "decimal" in dl.exercise("one-card", 6).message
    for name in "twelve-bits", "one-card":
        assert dl.exercise(name, 77).message == "Try again, or open a hint."


def test_accents_do_not_matter():
    assert dl.exercise("hardest-species", "Adélie").state != "not understood"


def test_weights_stand_for_repeated_rows():
    counted = TENNIS.groupby(["outlook", "play"], observed=True).size().reset_index(name="n")
    options = {"weights": "n", "target": "play"}
    assert dl.check(counted, "outlook", gain=0.247, **options)
    assert dl.check(counted, entropy=0.94, **options)
    assert dl.check(counted, tree=dl.id3(TENNIS, max_depth=1), **options)


def test_a_number_is_cut_where_the_score_asked_for_likes_best():
    melons = dl.load("watermelon_numeric")
    assert dl.check(melons, "含糖率", gini_index=0.286, criterion="gini")
    assert dl.check(melons, "含糖率", gini_index=0.286)
    assert dl.check(melons, "含糖率", threshold=0.2045, criterion="gini")
    assert dl.check(melons, "含糖率", threshold=0.2045).mistake == "another cut"


def test_two_way_gini_as_li_hang_prints_it():
    loan = dl.load("loan")
    printed = dl.check(loan, "年龄", gini_index=0.44, notation="li")
    assert printed and "one value against the rest" in printed.message
    assert dl.check(loan, "年龄", gini_index=0.44).mistake == "one value against the rest"
    assert dl.check(loan, "信贷情况", value="好", gini_index=0.474)
    assert not dl.check(loan, "信贷情况", value="好", gini_index=0.32, notation="li")
    found = [
        dl.check(loan, "信贷情况", algorithm="cart", gini_index=n) for n in (0.32, 0.474, 0.284)
    ]
    assert [each.mistake for each in found] == ["", "another grouping", "a branch a value"]
    assert found[0] and dl.check(loan, algorithm="cart", best_feature="有自己的房子")


def test_regression():
    steps = dl.load("staircase")
    assert dl.check(steps, "x", threshold=5.5, algorithm="regression")
    assert dl.check(steps, "x", threshold=6.5, algorithm="regression").mistake == "another cut"
    assert dl.check(steps, "x", squared_error=3.36)
    assert dl.check(steps, "x", threshold=5.5, squared_error=0.336).mistake == "mean for sum"
    assert dl.check(steps, "x", threshold=5.5, squared_error=1.058).mistake == "one branch"
    assert dl.check(steps, "x", threshold=5.5, squared_error=1.679).mistake == "weighted the sums"
    assert "smallest squared error, 3.3587" in repr(
        dl.check(steps, "x", threshold=5.5, algorithm="regression")
    )
    assert dl.check(steps, squared_error=27.632)
    assert dl.check(steps, where={"x": "<= 5.5"}, mean=5.06)
    assert dl.check(steps, where={"x": "> 5.5"}, mean=8.23).mistake == "median for mean"
    for scale in 1e-4, 1e3:
        scaled = steps.assign(y=steps.y * scale)
        assert dl.check(scaled, mean=float(f"{6.618 * scale:.4g}"))
        assert not dl.check(scaled, mean=6.7 * scale)


def test_the_weakest_link():
    alpha = dl.cart(GOLF).pruning_path().alpha[1]
    assert dl.check(GOLF, alpha=round(alpha, 3))
    assert dl.check(GOLF, alpha=round(alpha, 3), algorithm="ID3")
    assert dl.check(GOLF, alpha=round(alpha * 14, 3)).mistake == "rows for shares"
    assert dl.check(GOLF, alpha=...).state == "not attempted"


def test_precision_and_recall():
    matrix = [[50, 10], [5, 35]]
    assert dl.check(counts=matrix, positive=1, precision="35/45", recall=0.875)
    assert dl.check(counts=matrix, positive=1, precision=0.875).mistake == "recall for precision"
    assert dl.check(counts=matrix, positive=1, recall=0.85).mistake == "divided by all rows"
    report = dl.id3(TENNIS, max_depth=1).evaluate(TENNIS)
    assert dl.check(counts=report.confusion, positive="no", recall=report.recall["no"])
    with pytest.raises(ValueError, match="positive="):
        dl.check(counts=matrix, recall=0.5)
