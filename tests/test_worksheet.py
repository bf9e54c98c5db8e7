import re
from collections import Counter
from html import unescape
from itertools import pairwise
from math import log2

import nbformat
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.practice.stories import STORIES

# An independent calculation, on rows that are dicts with the class under "y".


def records(table):
    return table.rename(columns={table.columns[-1]: "y"}).to_dict("records")


def shares(rows, key="y"):
    return [n / len(rows) for n in Counter(row[key] for row in rows).values()]


def entropy(rows, key="y"):
    return -sum(p * log2(p) for p in shares(rows, key))


def gini(rows):
    return 1 - sum(p * p for p in shares(rows))


def parts(rows, name):
    return {value: [r for r in rows if r[name] == value] for value in {r[name] for r in rows}}


def left(rows, name, measure=entropy):
    return sum(len(part) / len(rows) * measure(part) for part in parts(rows, name).values())


def winner(scores):
    best, *others = sorted(scores, key=scores.get, reverse=True)
    assert all(scores[best] - scores[other] > 0.01 for other in others), "a tie"
    return best


def majority(rows):
    return winner(Counter(row["y"] for row in rows))


def grow(rows, names):
    if len(shares(rows)) == 1:
        return rows[0]["y"]
    best = winner({name: -left(rows, name) for name in names})
    rest = [name for name in names if name != best]
    return {best: {value: grow(part, rest) for value, part in parts(rows, best).items()}}


def paths(tree):
    if not isinstance(tree, dict):
        return [((), tree)]
    [(name, branches)] = tree.items()
    return [(((name, v), *way), y) for v, sub in branches.items() for way, y in paths(sub)]


def answer(tree, row):
    [label] = [y for way, y in paths(tree) if all(row[name] == value for name, value in way)]
    return label


def prune(tree, rows, held):
    if not isinstance(tree, dict):
        return tree
    [(name, branches)] = tree.items()
    below = parts(rows, name), parts(held, name)
    kept = {name: {v: prune(t, below[0][v], below[1].get(v, [])) for v, t in branches.items()}}
    return max([kept, majority(rows)], key=lambda t: sum(answer(t, r) == r["y"] for r in held))


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_the_key_agrees_with_an_independent_calculation(first):
    for seed in range(first, first + 50):
        sheet = dl.worksheet(seed=seed, topics="all")
        check_scores(sheet)
        check_trees(sheet)
        check_threshold(sheet)


def check_scores(sheet):
    key, rows, names = sheet.key.answers, records(sheet.table), list(sheet.table)[:-1]
    gains = {name: entropy(rows) - left(rows, name) for name in names}
    ratios = {name: gains[name] / entropy(rows, name) for name in names}
    ginis = {name: left(rows, name, gini) for name in names}
    assert key["entropy"] == pytest.approx(entropy(rows))
    for topic, scores, sign in ("gain", gains, 1), ("gain_ratio", ratios, 1), ("gini", ginis, -1):
        assert key[topic] == pytest.approx(scores, abs=1e-9)
        *splits, verdict = sheet.key.working[topic]
        printed = [float(split.steps[-1 - (sign < 0)].result) for split in splits]
        assert printed == pytest.approx(list(scores.values()), abs=0.000051)
        assert verdict.startswith(winner({name: sign * scores[name] for name in names}))


def check_trees(sheet):
    key, rows, names = sheet.key.answers, records(sheet.table), list(sheet.table)[:-1]
    given = {question.topic: question.table for question in sheet.questions}
    tree, held, new = grow(rows, names), records(given["test"]), given["classify"]
    assert key["tree"] == tree
    assert max(len(way) for way, _ in paths(tree)) in (2, 3)
    assert {rule.rpartition(" (")[0] for rule in key["rules"]} == {
        f"IF {' AND '.join(f'{n} = {v}' for n, v in way)} THEN {sheet.table.columns[-1]} = {y}"
        for way, y in paths(tree)
    }
    assert key["classify"] == [answer(tree, row) for row in new.to_dict("records")]
    assert new.merge(pd.concat([sheet.table, given["test"]])).empty
    pairs = Counter((row["y"], answer(tree, row)) for row in held)
    assert +Counter(key["test"].confusion.stack().to_dict()) == pairs
    assert key["test"].error == pytest.approx((pairs["yes", "no"] + pairs["no", "yes"]) / len(held))
    assert key["test"].baseline == sum(row["y"] == majority(rows) for row in held) / len(held)
    missed = [r["y"] != majority(part) for part in parts(rows, *tree).values() for r in part]
    assert key["depth"] == pytest.approx(sum(missed) / len(rows))
    assert key["prune"] == prune(tree, rows, held)


def check_threshold(sheet):
    pairs = sorted(sheet.questions[-1].table.to_numpy().tolist())
    cuts = [(a + b) / 2 for (a, _), (b, _) in pairwise(pairs)]
    scores = {cut: -left([{"x": x > cut, "y": y} for x, y in pairs], "x") for cut in cuts}
    assert sheet.key.answers["thresholds"] == winner(scores)


def test_a_seed_fixes_the_sheet_whatever_the_topics():
    assert repr(dl.worksheet(seed=7).key) == repr(dl.worksheet(seed=7).key)
    assert dl.worksheet(seed=7).table.equals(dl.worksheet(seed=7, topics="gini").table)
    assert not dl.worksheet(seed=7).table.equals(dl.worksheet(seed=8).table)


def test_the_sheet_gives_nothing_away(tmp_path):
    sheet = dl.worksheet(seed=3, topics="all")
    page, notebook, *keys = (path.read_text("utf-8") for path in sheet.save(tmp_path))
    rule = f"THEN {sheet.table.columns[-1]} ="
    telling = [f"{sheet.key.answers['entropy']:.4f}", "highest", rule, "<img", "tree says"]
    for text in page, notebook, repr(sheet), sheet._repr_html_():
        assert not [word for word in [*telling, "dtree_lab"] if word in text]
    for text in keys:
        assert all(word in text for word in telling)
        assert not re.search("https?:|<script|<link", text)


@pytest.mark.parametrize("name", ["fish", "golf", "watermelon", "watermelon_missing", "xor"])
def test_a_teachers_table_and_its_notebook(name):
    table = dl.load(name)
    sheet = dl.worksheet(table, topics="all", test=table[:3])
    assert sheet.key.answers["tree"] == dl.id3(table).to_dict()
    assert sheet.key.answers["test"].accuracy == dl.id3(table).score(table[:3])
    assert ("thresholds" in sheet.key.answers) == (name == "golf")
    notebook, space = nbformat.reads(sheet.sheet.to_notebook(), 4), {}
    nbformat.validate(notebook)
    exec("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"), space)
    pd.testing.assert_frame_equal(dl.scores(space["table"]), dl.scores(table))


def test_users_text_stays_text():
    values = ["<b>x</b>", "$$", "a\\b", "R&D", "`x`", "5\"'"]
    table = pd.DataFrame({"<i>": values, "*y*": ["<u>", "no"] * 3})
    key = dl.worksheet(table, topics="all", students=["<s>"])[0].key
    cells = "".join(cell.source for cell in nbformat.reads(key.to_notebook(), 4).cells)
    assert not re.search(r"[$\\`\n]", cells)
    for markup in key.to_html(), cells:
        assert not re.search("<b>x|<[us]>|<th><i>", markup)
        assert all(f"<td>{value}</td>" in unescape(markup) for value in values)


def test_saving_never_overwrites(tmp_path):
    (tmp_path / "key.html").write_text("mine")
    names = [path.name for path in dl.worksheet().save(tmp_path)]
    assert names == ["sheet (2).html", "sheet (2).ipynb", "key (2).html", "key (2).ipynb"]
    assert (tmp_path / "key.html").read_text() == "mine"


def test_a_class_gets_different_sheets():
    sheets = dl.worksheet(students=60, topics="entropy")
    assert len({frozenset(frozenset(r.items()) for r in records(s.table)) for s in sheets}) == 60
    assert {sheet.table.columns[-1] for sheet in sheets} == {story.target for story in STORIES}
    own = dl.worksheet(dl.load("watermelon"), students=10, topics="test")
    assert len({frozenset(sheet.table.index) for sheet in own}) == 10
    for sheet in own:
        assert sorted([*sheet.table.index, *sheet.questions[0].table.index]) == [*range(1, 18)]


def test_names_are_safe_as_file_names(tmp_path):
    students = ["张三", "张三", "CON", "../a\\b:c?.", "", "x" * 300]
    dl.worksheet(students=students, topics="entropy").save(tmp_path / "作业 一")
    saved = sorted(path.stem for path in (tmp_path / "作业 一" / "sheets").glob("*.html"))
    assert saved == ["1 张三", "2 张三", "3 CON", "4 a b c", "5", "6 " + "x" * 40]


@pytest.mark.parametrize(
    ("table", "keywords", "cause"),
    [
        (None, {"topics": ["gain", "trees"]}, "'trees'"),
        (None, {"topics": []}, "topics="),
        (None, {"seed": 1.5}, "seed="),
        (None, {"students": 0}, "students="),
        (None, {"target": "y"}, "target= is for your own table"),
        (None, {"notation": "greek"}, "notation="),
        ("tennis", {"topics": "prune"}, "give test="),
        ("tennis", {"topics": "thresholds"}, "holds numbers"),
        ("tennis", {"test": [["sunny"]]}, "test="),
        ("fish", {"students": 30}, "too small"),
        ("penguins", {}, "at most 60 rows"),
    ],
)
def test_bad_input(table, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        dl.worksheet(table and dl.load(table), **keywords)
