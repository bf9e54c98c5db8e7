import re
from collections import Counter
from html import unescape
from itertools import pairwise
from math import log2
from statistics import mean, pvariance

import nbformat
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.practice.homework.stories import STORIES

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
    return max([majority(rows), kept], key=lambda t: sum(answer(t, r) == r["y"] for r in held))


@pytest.mark.parametrize("first", range(0, 30, 10))
def test_the_key_agrees_with_an_independent_calculation(first):
    for seed in range(first, first + 10):
        sheet = dl.worksheet(seed=seed, topics="all")
        check_scores(sheet)
        check_trees(sheet)
        check_threshold(sheet)
        check_two_way(sheet)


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
    assert max(len(way) for way, _ in paths(tree)) == 2 and len(paths(tree)) == 6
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
    # Each question shows its point.
    assert key["test"].baseline < key["test"].accuracy < 1
    assert 1 < len(paths(key["prune"])) < len(paths(tree))
    assert sum(answer(key["prune"], r) != r["y"] for r in held) / len(held) < key["test"].error
    assert set(key["classify"]) == {"yes", "no"} and key["depth"] > 0


def check_threshold(sheet):
    pairs = sorted(sheet.questions[-1].table.to_numpy().tolist())
    cuts = [(a + b) / 2 for (a, _), (b, _) in pairwise(pairs)]
    scores = {cut: -left([{"x": x > cut, "y": y} for x, y in pairs], "x") for cut in cuts}
    assert sheet.key.answers["thresholds"] == winner(scores)


def check_two_way(sheet):
    rows, key = records(sheet.table), sheet.key.answers
    for name, index in key["cart"].items():
        ways = ([{"x": r[name] == v, "y": r["y"]} for r in rows] for v in parts(rows, name))
        assert index == pytest.approx(min(left(way, "x", gini) for way in ways))
    x, y = zip(*sorted(sheet.questions[-2].table.to_numpy().tolist()), strict=True)
    errors = {n: n * pvariance(y[:n]) + (6 - n) * pvariance(y[n:]) for n in range(1, 6)}
    n = winner({n: -error for n, error in errors.items()})
    expected = [mean(x[n - 1 : n + 1]), mean(y[:n]), mean(y[n:]), errors[n]]
    assert list(key["regression"].values()) == pytest.approx(expected)


def test_a_seed_fixes_the_sheet_whatever_the_topics():
    assert repr(dl.worksheet(seed=7).key) == repr(dl.worksheet(seed=7).key)
    assert dl.worksheet(seed=7).table.equals(dl.worksheet(seed=7, topics="gini").table)
    assert not dl.worksheet(seed=7).table.equals(dl.worksheet(seed=8).table)


def test_the_sheet_gives_nothing_away(tmp_path):
    sheet = dl.worksheet(seed=987654321, topics="all")
    page, notebook, *keys, marking = (path.read_text("utf-8") for path in sheet.save(tmp_path))
    rule = f"THEN {sheet.table.columns[-1]} ="
    telling = [f"{sheet.key.answers['entropy']:.4f}", "highest", rule, "<img", "tree says"]
    telling.append("987654321")
    for text in page, notebook, repr(sheet), sheet._repr_html_():
        assert not [word for word in telling if word in text]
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
    notebook, space = nbformat.reads(sheet.to_notebook(), 4), {}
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
    assert names == [
        "sheet (2).html",
        "sheet (2).ipynb",
        "key (2).html",
        "key (2).ipynb",
        "marking (2).json",
    ]
    assert (tmp_path / "key.html").read_text() == "mine"


def test_a_class_gets_different_sheets():
    sheets = dl.worksheet(seed=1, students=30, topics="entropy")
    assert len({frozenset(frozenset(r.items()) for r in records(s.table)) for s in sheets}) == 30
    assert {sheet.table.columns[-1] for sheet in sheets} == {story.target for story in STORIES}
    own = dl.worksheet(dl.load("watermelon"), seed=1, students=10, topics="test")
    assert len({frozenset(sheet.table.index) for sheet in own}) == 10
    for sheet in own:
        assert sorted([*sheet.table.index, *sheet.questions[0].table.index]) == [*range(1, 18)]


@pytest.mark.parametrize("name", ["tennis", "watermelon_missing"])
def test_sheets_from_a_teachers_table_are_fair_and_equally_hard(name):
    sheets = dl.worksheet(dl.load(name), seed=2, students=8, topics=["tree", "test", "prune"])
    shapes = set()
    for sheet in sheets:
        tree, key = dl.id3(sheet.table), sheet.key.answers
        assert key["test"].accuracy > key["test"].baseline
        assert isinstance(key["prune"], dict) and key["prune"] != key["tree"]
        shapes.add((len(sheet.table), tree.n_nodes - tree.n_leaves, tree.depth))
    assert len(shapes) == 1


def test_a_table_that_cannot_make_the_point_says_so():
    assert "teach little: test" in repr(dl.worksheet(dl.load("xor"), students=2, topics="test"))


@pytest.mark.parametrize("name", [None, "tennis"])
def test_a_late_enrolment_changes_nobodys_sheet(name):
    table = name and dl.load(name)
    before = dl.worksheet(table, seed=4, students=["Bo", "张三"])
    after = dl.worksheet(table, seed=4, students=["Ana", "张三", "Bo"])
    assert [s.to_notebook() for s in before] == [s.to_notebook() for s in after[:0:-1]]


def test_without_a_seed_one_is_chosen_and_kept_with_the_keys(tmp_path):
    first, second = (dl.worksheet(students=["Ana"], topics="gain") for _ in range(2))
    assert first.seed != second.seed
    assert repr(dl.worksheet(seed=first.seed, students="Ana", topics="gain")[0]) == repr(first[0])
    for path in first.save(tmp_path):
        is_key = "key" in str(path.relative_to(tmp_path))
        assert (str(first.seed) in path.read_text("utf-8")) == is_key


def test_counts_give_the_key_of_the_repeated_rows():
    table, counts = dl.load("tennis"), [1, 2, 3, 1, 5, 1, 1, 2, 1, 1, 4, 1, 1, 2]
    sheet = dl.worksheet(table.assign(n=counts), weights="n", topics=["gain", "tree", "depth"])
    repeated = table.loc[table.index.repeat(counts)]
    assert sheet.table["count"].tolist() == counts
    assert sheet.key.answers["gain"] == pytest.approx(dl.scores(repeated)["gain"].to_dict())
    assert sheet.key.answers["tree"] == dl.id3(repeated).to_dict()


def test_names_are_safe_as_file_names(tmp_path):
    students = ["张三", "张三", "CON", "../a\\b:c?.", "", "x" * 300]
    dl.worksheet(students=students, topics="entropy").save(tmp_path / "作业 一")
    saved = sorted(path.stem for path in (tmp_path / "作业 一" / "sheets").glob("*.html"))
    assert saved == ["1 张三", "2 张三 (2)", "3 CON", "4 a b c", "5 no name", "6 " + "x" * 40]


@pytest.mark.parametrize(
    ("table", "keywords", "cause"),
    [
        (None, {"topics": ["gain", "trees"]}, "'trees'"),
        (None, {"topics": []}, "topics="),
        (None, {"seed": 1.5}, "seed="),
        (None, {"students": 0}, "students="),
        (None, {"students": "Ana, Bo"}, "list of names"),
        (None, {"students": "张三、李四"}, "list of names"),
        (None, {"students": pd.DataFrame({"name": ["Ana"]})}, "list of names"),
        (None, {"students": ["Ana", None]}, "Name 2"),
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


def test_students_who_share_rows_get_different_pages_and_are_named():
    sheets = dl.worksheet(dl.load("fish"), seed=1, students=list("ABCDE"), topics="entropy")
    rows = {sheet.student: sorted(sheet.table.to_numpy().tolist()) for sheet in sheets}
    sharing = {name for name in rows if list(rows.values()).count(rows[name]) > 1}
    assert sharing and set(re.findall(r"\b[A-E]\b", repr(sheets).split("\n", 1)[1])) == sharing
    assert len({tuple(sheet.table.index) for sheet in sheets}) == 5
