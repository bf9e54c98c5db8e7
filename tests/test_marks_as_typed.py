"""Answers as students really type them get their mark, or a teacher's look, and never a bare 0."""

import json
from math import log2

import pandas as pd
import pytest
from classroom import notebook

import dtree_lab as dl

HOURS = pd.DataFrame(
    {"自习（小时）": [40, 48, 60, 72, 80, 90, 95, 96], "结果": list("差差好好好差好好")}
)
PATHS = [
    "IF x <= 54 THEN 差",
    "IF x > 54 AND x <= 85 THEN 好",
    "IF x > 54 AND x > 85 AND x <= 92.5 THEN 差",
    "IF x > 54 AND x > 85 AND x > 92.5 THEN 好",
]


@pytest.fixture
def marked(tmp_path):
    def marked(table, topic, source, cell_type="code"):
        sheet = dl.worksheet(table, seed=1, topics=[topic, "gini"])
        sheet.save(tmp_path / "keys")
        content = json.loads(notebook(sheet, {"gini": sheet.key.answers["gini"]}))
        (cell,) = (each for each in content["cells"] if f'answers["{topic}"] =' in each["source"])
        cell["source"] = f'{source}\n\ndl.check_form(answers, "{topic}", table)'
        cell["cell_type"] = cell_type
        (tmp_path / "in.ipynb").write_text(json.dumps(content))
        marks = dl.mark(tmp_path / "in.ipynb", keys=tmp_path / "keys")
        return marks.table[topic].fillna(-1).item(), marks.problems["problem"].tolist()

    return marked


@pytest.mark.parametrize(
    ("changes", "mark"),
    [
        ({}, 1),
        ({"92.5": "92.50", "54": "54.0"}, 1),
        ({"<= 85": "< 85", "> 85": "≥ 85"}, 1),
        ({"54": "48"}, 1),
        ({"IF ": "如果", " AND ": "且", " THEN ": "，则结果＝", ">": "＞"}, 1),
        ({"92.5": "95.5"}, 0.5),
        ({"54 THEN 差": "54 THEN 好"}, 0.75),
        ({"x <= 54": "时间 <= 54"}, -1),
        ({"54 THEN 差": "54 THEN 不好"}, -1),
    ],
)
def test_rules_are_marked_by_their_meaning(marked, changes, mark):
    text = repr(PATHS)
    for old, new in changes.items():
        text = text.replace(old, new)
    source = 'answers["rules"] = ' + text.replace("x", "自习(小时)")
    assert marked(HOURS, "rules", source) == (mark, ["unreadable answer"] if mark < 0 else [])


def test_the_keys_own_rules_are_right_whatever_the_table_calls_things(marked):
    table = pd.DataFrame(
        {
            "age is": ["<=30", "<=30", ">40", ">40", "31-40", "31-40"],
            "R&D and x>1": ["salt and pepper", "a, b", "salt and pepper", "a, b", "a, b", "a, b"],
            "pay": ["<=50K", "top (1)", "top (1)", "<=50K", ">50K", ">50K"],
        }
    )
    rules = [str(rule) for rule in dl.id3(table).rules()]
    assert marked(table, "rules", f'answers["rules"] = {rules}') == (1, [])


def test_a_tree_may_have_the_signs_of_a_chinese_keyboard(marked):
    tree = repr(dl.id3(HOURS).to_dict()).replace(">", "＞").replace("<=", "＜＝")
    assert marked(HOURS, "tree", f'answers["tree"] = {tree}') == (1, [])


def test_a_space_before_an_answer_does_not_matter(marked):
    assert marked(HOURS, "entropy", ' answers["entropy"] = 0.954') == (1, [])


@pytest.mark.parametrize(
    ("source", "cell_type"),
    [
        ('answer["entropy"] = 0.954', "code"),
        ('answers["entropy"] == 0.954', "code"),
        ('answers["entropy"] = ...\n0.954', "code"),
        ('answers["entropy"] = ...  # 0.954', "code"),
        ('answers["entropy"] = 0.954', "markdown"),
    ],
)
def test_writing_that_sets_no_answer_is_not_a_blank(marked, source, cell_type):
    assert marked(HOURS, "entropy", source, cell_type) == (-1, ["unreadable answer"])


def test_a_word_from_the_cells_own_note_counts_as_writing(marked):
    assert marked(HOURS, "classify", 'answers["classify"] == ["好", "差"]')[0] == -1


def test_an_untouched_cell_is_a_blank(marked):
    assert marked(HOURS, "entropy", 'answers["entropy"] = ...') == (0, ["left blank"])


def test_the_sheet_says_how_its_key_scores_missing_values():
    table = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", None], "go": list("yynny")})
    sheet = dl.worksheet(table, topics=["gain", "gain_ratio"])
    assert "multiply its gain by their share" in sheet.intro
    assert sheet.key.answers["gain"]["sky"] == pytest.approx(4 / 5)
    assert "one more branch" in sheet.intro
    split_info = -sum(n / 5 * log2(n / 5) for n in (2, 2, 1))
    assert sheet.key.answers["gain_ratio"]["sky"] == pytest.approx(4 / 5 / split_info)


def test_a_bare_percentage_is_asked_for_in_the_learners_own_digits():
    assert '"85%"' in dl.exercise("matrix-accuracy", 85).message
