import json
import re
import shutil

import pytest

import dtree_lab as dl
from dtree_lab.cli import copy_lessons
from dtree_lab.practice import feedback


def answer(folder, lesson, old, new, shown=None):
    """Edit a lesson's cell as a learner would. With `shown`, the cell was run too."""
    [path] = folder.glob(f"{lesson:02}_*.ipynb")
    content = json.loads(path.read_text("utf-8"))
    [cell] = [c for c in content["cells"] if old in "".join(c["source"]) and "outputs" in c]
    cell["source"] = "".join(cell["source"]).replace(old, new)
    if shown is not None:
        markup = "<div></div>" if isinstance(shown, str) else str(shown._repr_html_())
        data = {"text/plain": str(shown), "text/html": markup}
        cell["outputs"] = [{"output_type": "execute_result", "data": data}]
    path.write_text(json.dumps(content), "utf-8")


@pytest.fixture
def mine(tmp_path):
    copy_lessons(tmp_path / "class" / "Ana")
    return tmp_path / "class" / "Ana"


def states(folder):
    table = dl.progress(folder).table
    return table[table["state"] != "untried"].set_index("exercise")["state"].to_dict()


def test_fresh_lessons_are_untried_and_every_exercise_is_found(mine, monkeypatch):
    monkeypatch.chdir(mine)
    progress = dl.progress()
    assert states(mine) == {} and "Go on with lesson 0" in repr(progress)
    text = "".join(path.read_text("utf-8") for path in mine.glob("*.ipynb"))
    assert set(re.findall(r'dl\.exercise\(\\"([\w-]+)', text)) <= set(progress.table["exercise"])
    assert {"shannon_entropy", "classify", "gain of outlook"} <= set(progress.table["exercise"])
    assert 'href="03_entropy.ipynb"' in progress._repr_html_()
    assert str(mine.parent) not in dl.progress(mine)._repr_html_()


def test_one_learner(mine):
    wrong = dl.check(dl.load("tennis"), "outlook", gain=0.171)
    answer(mine, 5, '"outlook", gain=...', '"outlook", gain=0.171', wrong)
    answer(mine, 2, '"twelve-bits", ...', '"twelve-bits", 1/8')
    answer(mine, 3, '"pure-node", ...', '"pure-node", 1')
    answer(mine, 3, '"fifty-fifty", ...', '"fifty-fifty", 1 bit')
    answer(mine, 3, "entropy=...", "entropy=0.94")
    answer(mine, 4, "    ...", "    return mine", "Right. As the first release saved it.")
    copy_lessons(mine / "backup")
    shutil.copy(mine / "backup" / "02_information.ipynb", mine / "02_information-Copy1.ipynb")
    assert states(mine) == {
        "twelve-bits": "right",
        "fifty-fifty": "wrong",
        "pure-node": "wrong",
        "entropy": "not run",
        "split_dataset": "right",
        "gain of outlook": "wrong",
    }
    assert "natural log" in dl.progress(mine).table["mistake"].tolist()
    assert "Go on with lesson 5" in repr(dl.progress(mine))


def test_feedback_in_another_language_is_read_alike(mine, monkeypatch):
    monkeypatch.setitem(feedback.LOOKS, feedback.Judgement.RIGHT, ("✓", "green", "Richtig."))
    right = dl.check(dl.load("tennis"), "outlook", gain=0.247)
    assert repr(right).startswith("Richtig.")
    answer(mine, 5, '"outlook", gain=...', '"outlook", gain=0.247', right)
    assert states(mine) == {"gain of outlook": "right"}


def test_a_class_shows_who_is_stuck_first(mine):
    copy_lessons(other := mine.parent / "张三 & co")
    answer(other, 3, '"pure-node", ...', '"pure-node", 1')
    (mine / "01_what_is_a_decision_tree.ipynb").write_text("{")
    shutil.copy(other / "03_entropy.ipynb", mine.parent / "bo_12345_03_entropy.ipynb")
    for source in mine.parent, shutil.make_archive(mine.parent, "zip", mine.parent):
        progress = dl.progress(source)
        assert set(progress.table["learner"]) == {"Ana", "bo_12345", "张三 & co"}
        text = repr(progress)
        assert "2 of 3" in text and "pure-node: 2 learners" in text and "damaged" in text
        assert text.index("张三 & co") < text.index("Ana |")


def test_a_folder_without_lessons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no saved lessons" in repr(dl.progress())
    with pytest.raises(ValueError, match="no saved lessons"):
        dl.progress(tmp_path)
