import base64
import re

import numpy as np
import pytest
from tables import uploaded
from test_labs import assert_sound, controls, move

import dtree_lab as dl

DAYS = "no,sky,size,y\n" + "".join(
    f"{n + 1},{['sun', 'rain', '?'][n % 3]},{n % 4 + 1},{['go', 'stay'][n % 3 % 2]}\n"
    for n in range(12)
)


def upload(lab, name, content):
    lab.upload.value = uploaded(name, content)


def download(lab, name):
    lab.take_away.file.value = name
    lab.take_away.export.click()
    return base64.b64decode(re.search('base64,([^"]*)', lab.take_away.link.value)[1])


def run_its_python(lab, folder):
    (folder / "table.xlsx").write_bytes(download(lab, "table.xlsx"))
    names = {}
    exec(download(lab, "model.py").decode(), names)
    return names["model"], names["model"].evaluate(names.get("test", names["table"]))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days.csv").write_text(DAYS)
    return dl.labs.workbench()


def test_every_way_in_gives_the_same_table(lab):
    upload(lab, "days.csv", DAYS.encode())
    uploaded = lab.table
    assert list(uploaded) == ["sky", "size", "y"] and "row names" in lab.frame.value.lower()
    lab.built_in.value = "fish"
    lab.path.value = '"days.csv"'
    assert lab.table.equals(uploaded)
    lab.built_in.value = "fish"
    lab.paste.value = DAYS.replace(",", "\t")
    lab.read.click()
    assert lab.table.equals(uploaded)


def test_a_failed_load_keeps_what_was_there_and_an_option_can_mend_it(lab):
    lab.editor.sliders[0].value = 3
    before = lab.table
    lab.path.value = "nowhere.csv"
    assert "nowhere.csv" in repr(lab) and lab.table.equals(before)
    upload(lab, "one.csv", b"sky,y\n")
    assert "header=False" in repr(lab) and lab.table.equals(before)
    lab.options.value = "header=print(1)"
    assert "Write the options like this" in repr(lab)
    lab.options.value = "header=False"
    assert lab.error is None and lab.table.shape == (1, 2)
    lab.previous.click()
    assert lab.table.equals(before)


def test_edits_survive_a_change_of_class_and_kinds(lab):
    lab.path.value = "days.csv"
    lab.editor.sliders[2].value, lab.editor.cells[0][0].label = 3, "rain"
    lab.editor.add.click()
    edited = lab.table.astype(str)
    lab.target.label = "sky"
    assert list(lab.table) == ["size", "y", "sky"] and len(lab.table) == 8  # the rest have no sky
    lab.column.label = "size"
    for lab.role.value in "number", "ignored", "category":
        assert lab.error is None
    lab.target.label = "y"
    assert lab.table.astype(str).equals(edited)
    lab.column.label, lab.role.value = "sky", "number"
    assert "should hold numbers" in repr(lab) and lab.role.value == "category"


def test_a_new_row_and_an_inner_node(lab):
    lab.step.value = "6 New row"
    lab.new_row.feature.label, lab.new_row.value.value = "humidity", "normal"
    assert "take the branch normal" in lab.frame.value and "Answer: yes" in lab.frame.value
    lab.step.value = "4 Inspect"
    lab.inspect.node.label = "#1 outlook = sunny"
    working = dl.explain(
        lab.table, "humidity", where={"outlook": "sunny"}, algorithm="c45", digits=3
    )
    assert working.to_markdown().partition("\n")[2] in download(lab, "working.md").decode()


def test_a_link_goes_once_it_is_out_of_date(lab):
    assert download(lab, "tree.svg") == lab.tree.export(".svg")
    lab.editor.sliders[0].value = 2
    assert lab.take_away.link.value == ""


@pytest.mark.parametrize("start", ["golf", "penguins", "watermelon_missing", "fish"])
def test_after_random_moves_its_python_reproduces_what_it_shows(lab, start, tmp_path):
    random = np.random.default_rng(len(start))
    lab.built_in.value = start
    lab.learn.options["trials"].max = 4
    for _ in range(40 if start != "penguins" else 20):
        own = [c for row in lab.rows[1:] for c in controls(row) if c is not lab.take_away.export]
        pool = [own, own, [lab.step], controls(lab.editor)][random.integers(4)]
        move(pool[random.integers(len(pool))], random)
        assert_sound(lab)
        model, report = run_its_python(lab, tmp_path)
        assert report.headline in lab.scene.summary, lab.python
        assert str(model) == str(lab.model), lab.python
