"""Every control of every lab, moved in order and then at random."""

import gc
import html
import re
import tracemalloc

import generated
import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from tables import random_table, special, uploaded

import dtree_lab as dl
from dtree_lab.labs import lifetime
from dtree_lab.views import pruning

LABS = dl.labs.__all__
EDITABLE = ["split", "gain", "grow", "threshold", "missing"]
TAKING_TABLES = [name for name in LABS if name not in ("surprise", "redundancy")]


def controls(widget):
    if isinstance(widget, widgets.Box):
        return [control for child in widget.children for control in controls(child)]
    return [] if isinstance(widget, widgets.HTML) else [widget]


def move(control, random):
    if isinstance(control, widgets.Button):
        control.click()
    elif isinstance(control, widgets.Checkbox):
        control.value = not control.value
    elif isinstance(control, widgets.FileUpload):
        control.value = uploaded("days.csv", b"sky,y\nsun,go\nrain,stay\nsun,go\n")
    elif isinstance(control, widgets.Dropdown | widgets.ToggleButtons):
        others = [n for n in range(len(control.options)) if n != control.index]
        control.index = int(random.choice(others)) if others else control.index
    elif isinstance(control.value, str):
        control.value = str(random.choice(["71.5", "0.4", "?", "", "word"]))
    else:
        steps = min(round((control.max - control.min) / control.step), 400)
        control.value = control.min + control.step * int(random.integers(steps + 1))


def assert_sound(lab):
    """Typing nonsense may be refused, in words of ours. Nothing else may go wrong."""
    refusals = (
        "takes|cannot split|leaf whatever|no rows|is the class|numbers|options|file|feature|table"
    )
    assert lab.error is None or re.search(refusals, str(lab.error)), repr(lab.error)
    assert (lab.error is not None) == ("dl-error" in lab.frame.value)
    assert not re.search(r"\b(nan|inf)\b", lab.frame.value)


def fresh(name, lab):
    """A new lab on the edited table, with the same settings."""
    twin = getattr(dl.labs, name)(lab.table)
    for setting in "algorithm", "criterion", "feature", "other", "depth", "cut":
        if hasattr(lab, setting):
            getattr(twin, setting).value = getattr(lab, setting).value
    if name == "grow":
        twin.act(lambda: twin.plan.update(lab.plan))
        twin.step.value = lab.step.value
    return twin


@pytest.mark.parametrize("name", LABS)
def test_every_control_has_a_label_and_can_be_moved(name):
    lab, random, frames = getattr(dl.labs, name)(), np.random.default_rng(0), set()
    for control in controls(lab)[::-1]:
        assert control.description or control.tooltip
        move(control, random)
        assert_sound(lab)
        frames.add(lab.frame.value)
        assert lab.frame.value.count("<svg xmlns") == lab.frame.value.count(
            'role="img" aria-label="'
        )
    assert len(frames) > 1
    assert lab._repr_mimebundle_().keys() >= {"text/plain", "text/html"}


@pytest.mark.parametrize("name", EDITABLE)
@pytest.mark.parametrize("seed", range(3))
def test_after_random_moves_the_picture_is_that_of_the_edited_table(name, seed):
    table = [None, dl.load("watermelon_numeric"), random_table(9)][seed]
    if seed == 2:
        table.insert(0, "size", np.arange(len(table)) % 7 * 1.5)
    lab, bystander, random = (
        *(getattr(dl.labs, name)(table) for _ in "ab"),
        np.random.default_rng(seed),
    )
    untouched = bystander.frame.value, bystander.table
    for _ in range(25):
        own = [c for row in lab.children[:-1] for c in controls(row)]
        pool = [own, lab.editor.sliders[: len(lab.editor.on_page)], controls(lab.editor)][
            random.integers(3)
        ]
        move(pool[random.integers(len(pool))], random)
        assert_sound(lab)
        if name == "missing":
            assert str(lab.tree) == str(dl.c45(lab.table))
            row = lab.editor.sheet.lines.to_frame().iloc[[lab.row.value - 1]]
            assert lab.scene.summary.endswith(repr(dl.c45(lab.table).path(row)))
        else:
            twin = fresh(name, lab)
            assert lab.scene.summary == twin.scene.summary and str(lab.tree) == str(twin.tree)
            twin.close()
    assert bystander.frame.value == untouched[0] and bystander.table.equals(untouched[1])


@pytest.mark.parametrize("name", sorted(set(LABS) - {*EDITABLE, "workbench"}))
def test_after_random_moves_the_picture_depends_only_on_the_controls(name):
    lab, random = getattr(dl.labs, name)(), np.random.default_rng(1)
    for _ in range(12):
        move(random.choice(controls(lab)), random)
        assert_sound(lab)
        twin = getattr(dl.labs, name)()
        for ours, theirs in zip(controls(lab), controls(twin), strict=True):
            if not isinstance(ours, widgets.Button | widgets.ToggleButtons):
                theirs.value = ours.value
        if name == "walk":
            twin.act(lambda twin=twin: setattr(twin, "line", lab.line))
        assert repr(lab) == repr(twin)
        twin.close()


def test_labs_without_an_editor_agree_with_the_functions():
    prune = dl.labs.prune(method="pessimistic")
    prune.confidence.value, prune.depth.value = 0.1, 5
    tree = dl.c45(prune.table, confidence=0.1, max_depth=5)
    assert str(prune.tree) == str(tree) and f"{1 - tree.score(prune.test):.1%} of the test" in repr(
        prune
    )
    compare = dl.labs.compare()
    compare.rows.value, compare.rules.value = 120, True
    assert str(compare.models["C5.0"]) == str(dl.c50(compare.table, rules=True))
    boost = dl.labs.boost(trials=4)
    assert str(boost.model) == str(dl.c50(boost.table, trials=4))
    assert f"{dl.entropy(dl.load('lenses')):.3f}" in repr(dl.labs.entropy(dl.load("lenses")))


def test_compare_goes_on_without_id3_where_there_are_too_many_gaps():
    lab = dl.labs.compare(generated.mixed(1000, gaps=0.7, seed=5))
    assert lab.error is None and lab.models["ID3"] is None
    assert "too many gaps for ID3" in lab.frame.value
    assert str(lab.tree) == str(dl.c45(lab.table))


def test_replaying_the_pruning_ends_on_the_pruned_tree():
    raised = 0
    for seed in range(12):
        tree = dl.c45(dl.generate("mixed", 300, noise=0.2, seed=seed))
        replayed = pruning.just_before(tree.fitted, None, 0)
        assert str(dl.Tree(replayed, tree.class_counts)) == str(tree)
        raised += any(review.recounted for review in tree.fitted.reviews)
    assert raised


@pytest.mark.parametrize("name", TAKING_TABLES)
def test_any_table_opens_and_its_text_stays_text(name):
    awkward = special()
    awkward.insert(1, "n<u>", np.arange(len(awkward)) / 2)
    one_class = pd.DataFrame({"z": [1.5, 1.5, np.nan, 1.5], "gaps": None, "y": "yes"})
    for table in awkward.set_axis(["<u>"] * len(awkward)), one_class, dl.load("penguins"):
        lab = getattr(dl.labs, name)(table)
        lab.main.value = lab.main.max
        assert lab.error is None
        assert_sound(lab)
        markup = "".join(
            widget.value for widget in widgets_of(lab) if isinstance(widget, widgets.HTML)
        )
        assert not re.search("<b>x</b>|<i>\\$f|<u>", markup)
        assert table.shape[0] != len(awkward) or re.search(
            "<b>x|R&D|<=30|<i>\\$f|n<u>", html.unescape(markup)
        )


def widgets_of(widget):
    return [
        widget,
        *(part for child in getattr(widget, "children", ()) for part in widgets_of(child)),
    ]


@pytest.mark.parametrize("name", [*EDITABLE, "workbench"])
def test_with_nothing_left_a_lab_says_so_and_recovers(name):
    lab = getattr(dl.labs, name)()
    before = repr(lab)
    for slider in lab.editor.sliders:
        slider.value = 0
    assert "no rows left" in lab.frame.value and lab.error is None and lab.table.empty
    for _ in lab.editor.sliders:
        lab.editor.undo.click()
    assert repr(lab) == before


def test_the_editor():
    golf = dl.load("golf")
    lab = dl.labs.gain(golf)
    editor = lab.editor
    for editor.sliders[0].value in 2, 3, 4:
        pass
    editor.cells[1][2].value, editor.cells[2][0].label = "61.5", "?"
    editor.add.click()
    edited = lab.table
    assert list(edited.index) == [1, 1, 1, *range(1, 16)]
    assert edited.humidity[2] == 61.5 and pd.isna(edited.outlook[3])
    editor.cells[1][2].value = "damp"
    assert "humidity takes a number, not 'damp'" in html.unescape(lab.frame.value)
    assert editor.cells[1][2].value == "61.5" and lab.table.equals(edited)
    editor.reset.click()
    assert len(lab.table) == 14
    editor.undo.click()
    assert lab.table.equals(edited)
    for _ in range(4):  # the whole drag is one edit
        editor.undo.click()
    assert lab.table.astype(str).equals(
        golf.astype({"temperature": float, "humidity": float}).astype(str)
    )
    assert golf.equals(dl.load("golf"))


def test_a_long_table_is_edited_a_page_at_a_time():
    lab = dl.labs.split(dl.load("penguins"))
    lab.editor.page.value = 21
    lab.editor.columns.index = 1
    lab.editor.sliders[3].value = 0
    lab.editor.cells[0][None].label = "Adelie"
    assert list(lab.table.index[-2:]) == [342, 343] and lab.table.species[341] == "Adelie"


def test_an_edit_that_changes_the_winner_is_marked():
    gain, grow = dl.labs.gain(), dl.labs.grow(step=-1)
    for lab in gain, grow:
        assert "dl-changed" not in lab.frame.value
        lab.editor.sliders[8].value = 3
    assert "A new winner: it was outlook" in gain.frame.value
    assert "Your edit changed the tree" in grow.frame.value and repr(grow).startswith(
        "The finished"
    )


def test_drawn_nodes_stay_where_they_are_as_the_tree_grows():
    lab, drawn, left = dl.labs.grow(dl.load("watermelon"), step=0), set(), []
    for step in range(lab.step.max):
        lab.step.value = step
        boxes = set(re.findall(r'<rect (x="\S+" y="\S+" width="\S+")[^>]* rx=', lab.frame.value))
        assert drawn <= boxes
        drawn = boxes
        left.append(float(repr(lab).split()[-1]))
    assert (
        len(drawn) == 14
        and left == sorted(left, reverse=True)
        and (left[0], left[-1]) == (0.998, 0)
    )


def test_choosing_a_split_yourself():
    lab = dl.labs.grow()
    lab.choice.label = "temperature"
    assert str(lab.tree) == str(dl.id3(lab.table, root="temperature"))
    assert "You chose temperature; ID3 would take outlook" in repr(lab)
    lab.next.click()
    lab.choice.label = "temperature"
    assert "cannot split this node: one value here" in repr(lab)
    lab.step.value = lab.step.max
    assert f"Your tree has {lab.tree.n_leaves} leaves" in repr(lab) and "ID3's has 5" in repr(lab)
    lab.forget.click()
    assert lab.tree.n_leaves == 5


def test_a_fault_shows_in_the_frame_and_still_raises(monkeypatch):
    lab = dl.labs.gain()
    monkeypatch.setattr(lab, "picture", lambda data: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        lab.main.value = 3
    assert "ZeroDivisionError" in lab.frame.value and len(lab.table) == 16


def test_memory_stays_flat_over_2000_moves():
    lab, sizes = dl.labs.grow(), []
    tracemalloc.start()
    for count in range(2400):
        lab.editor.sliders[count % 2].value = count // 2 % 5
        if count in (399, 2399):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 200_000


@pytest.mark.parametrize("name", LABS)
def test_running_a_cell_again_leaves_no_widgets_behind(name, monkeypatch):
    alive, labs = [], []
    for run in range(100 if name == "grow" else 3):
        monkeypatch.setattr(lifetime, "current_run", lambda run=run: (f"cell of {name}", str(run)))
        labs.append(getattr(dl.labs, name)())
        for control in controls(labs[-1])[:12] if run == 1 else []:
            move(control, np.random.default_rng(0))
        alive.append(len(widgets.widget._instances))
    assert alive[-1] == alive[0]
    assert labs[-1].comm and not labs[0].comm and repr(labs[0]) == repr(labs[-1])
