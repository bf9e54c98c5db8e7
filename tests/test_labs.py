"""What holds for every lab, whatever a learner does with it."""

import gc
import html
import json
import re
import threading
import tracemalloc
from dataclasses import replace

import generated
import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from lab_moves import hear, picture, possible_moves, random_move
from tables import random_table, special

import dtree_lab as dl
from dtree_lab.labs import lifetime
from dtree_lab.labs.scene import Copies, Set
from dtree_lab.labs.table_editor import TableLab

LABS = dl.labs.__all__
EDITABLE = [name for name in LABS if issubclass(getattr(dl.labs, name), TableLab)]
TAKING_TABLES = [name for name in LABS if name not in ("surprise", "redundancy")]

# The only moves that may be refused, each with the whole of its message.
CANNOT_SPLIT = r".+ cannot split this node: .+\.|This node is a leaf whatever you choose\. .+"
REFUSALS = {
    "cell": r".+ takes a number, not '(word|<b>)'\.|Every row needs a value of .+",
    "workbench role": r"Column .+ should hold numbers.+|.+ is the column to predict\..+",
    "workbench typed": r"Column .+ should hold numbers.+",
    "grow choice": CANNOT_SPLIT,
    "grow click feature": CANNOT_SPLIT,
}


def opened(name, table=None, **keywords):
    given = [] if table is None else [None, table] if name == "explore" else [table]
    return getattr(dl.labs, name)(*given, **keywords)


def assert_sound(name, lab, move=""):
    """The frame and the controls are what the state alone gives, with nothing remembered."""
    shown = lab.frame.shown
    if lab.error is not None:
        allowed = REFUSALS.get(f"{name} {move}", REFUSALS.get(move, ""))
        assert re.fullmatch(allowed, str(lab.error), re.DOTALL), (move, lab.error)
    assert shown["error"] == str(lab.error or "")
    assert not re.search(r"\b(nan|inf)\b", picture(lab))
    lab._memory.cache_clear()
    fresh = lab._draw(lab.state)[1]
    assert {part: shown[part] for part in fresh} == fresh
    json.dumps(shown, allow_nan=False)
    controls = lab.controls(lab.state)
    assert list(lab.bar.children) == [lab.bar.by_name[name] for name in controls]
    for widget, control in zip(lab.bar.children, controls.values(), strict=True):
        assert {trait: getattr(widget, trait) for trait in control.traits} == control.traits


@pytest.mark.parametrize("name", LABS)
def test_every_kind_of_move_works_and_reset_returns_to_the_opening(name):
    lab, random = opened(name), np.random.default_rng(0)
    first, pictures = picture(lab), set()
    assert all(control.label for control in lab.controls(lab.state).values())
    for kind in possible_moves(lab, random):
        possible_moves(lab, random)[kind]()
        assert_sound(name, lab, kind)
        pictures.add(picture(lab))
        lab.reset()
        assert picture(lab) == first
    assert len(pictures) > 1


@pytest.mark.parametrize("name", LABS)
def test_random_moves_leave_a_true_frame_and_other_labs_alone(name):
    lab, bystander, random = opened(name), opened(name), np.random.default_rng(1)
    untouched = picture(bystander)
    for _ in range(30):
        assert_sound(name, lab, random_move(lab, random))
    assert picture(bystander) == untouched


@pytest.mark.parametrize("name", sorted(set(EDITABLE) - {"regression"}))
def test_random_moves_on_a_table_with_numbers_and_missing_values(name):
    table = random_table(9)
    table.insert(0, "size", np.arange(len(table)) % 7 * 1.5)
    lab, random, untouched = opened(name, table), np.random.default_rng(2), table.copy()
    for _ in range(30):
        assert_sound(name, lab, random_move(lab, random))
    assert table.equals(untouched)


@pytest.mark.parametrize("name", LABS)
def test_a_frame_drawn_ahead_is_the_frame_that_the_step_gives(name, monkeypatch):
    monkeypatch.setattr("dtree_lab.labs.pace.BUDGET", 60)
    monkeypatch.setattr("dtree_lab.labs.pace.SLICE", 60)
    monkeypatch.setattr("dtree_lab.labs.pace.MOST_REACH", 2)
    lab = opened(name)
    sliders = [*lab.frame.shown["sliders"], *([2] if "editor" in lab.frame.shown else [])]
    for slider in sliders:
        state, stops = lab.state, lab._slider(slider).stops
        ((reply, _),) = hear(lab, ahead=slider, have=[], ticket=1)
        assert lab.state == state and len(reply["frames"]) >= min(len(stops), 3)
        for stop, frame in reply["frames"].items():
            lab.handle((Set if isinstance(slider, str) else Copies)(slider, stops[int(stop)]))
            assert lab.frame.shown["cause"] == [slider, int(stop)]
            assert {part: lab.frame.shown[part] for part in frame} == frame
        lab.reset()


def test_a_slider_whose_steps_are_slow_is_not_drawn_ahead():
    lab = dl.labs.grow(generated.mixed(60_000, seed=1), algorithm="c45")
    lab.next.click()
    ((reply, _),) = hear(lab, ahead=0, have=[], ticket=1)
    assert reply == {"ticket": 1, "frames": {}, "more": False}


@pytest.mark.parametrize("name", sorted(set(TAKING_TABLES) - {"regression"}))
def test_any_table_opens_and_its_text_stays_text(name):
    awkward = special()
    awkward = awkward[awkward.iloc[:, -1].isin(awkward.iloc[:8, -1])].copy()
    awkward.insert(1, "n<u>", np.arange(len(awkward)) / 2)
    awkward.insert(1, "m", np.arange(len(awkward)) % 3 / 2)
    one_class = pd.DataFrame({"z": [1.5, 1.5, np.nan, 1.5], "w": 0.5, "none": None, "y": "yes"})
    named = awkward.set_axis([f'<u> "{n}' for n in range(len(awkward))])
    for table in named, one_class, dl.load("penguins"):
        lab = opened(name, table)
        assert_sound(name, lab)
        for markup in picture(lab), lab._repr_mimebundle_()["text/html"]:
            assert not re.search(r"<b>x</b>|<i>\$f|<u>", markup)
        assert table is not named or re.search(
            r"<b>x|R&D|<=30|<i>\$f|<u>", html.unescape(picture(lab))
        )


@pytest.mark.parametrize("name", EDITABLE)
def test_with_nothing_left_a_lab_says_so_and_recovers(name):
    lab = opened(name)
    rows, table = lab.table.index.unique(), lab.table
    lab.state = replace(
        lab.state, table=replace(lab.state.table, copies=0 * lab.state.table.copies)
    )
    lab.set_copies(rows[0], 1)
    assert_sound(name, lab)
    lab.set_copies(rows[0], 0)
    assert "no rows left" in picture(lab) and lab.table.empty
    assert_sound(name, lab)
    lab.undo()
    assert len(lab.table) == 1
    lab.reset()
    assert lab.table.equals(table)


@pytest.mark.parametrize("name", LABS)
def test_a_lab_saves_as_a_page_and_as_a_picture(name, tmp_path):
    lab = opened(name)
    state = lab.state
    for suffix in ".html", ".svg":
        lab.save(tmp_path / f"lab{suffix}")
    page = (tmp_path / "lab.html").read_text("utf-8")
    assert lab.state == state and page.count("</script>") == 1
    assert not re.search(r"https?://(?!www\.w3\.org)", page)
    assert "<svg" in (tmp_path / "lab.svg").read_text("utf-8")
    with pytest.raises(ValueError, match=r"saves as \.html, \.svg, \.png or \.pdf, not as '.doc'"):
        lab.save(tmp_path / "lab.doc")


@pytest.mark.parametrize("name", LABS)
def test_running_a_cell_again_leaves_no_widgets_behind(name, monkeypatch):
    registry = getattr(widgets.widget, "_instances", None) or widgets.Widget.widgets
    alive, labs, random = [], [], np.random.default_rng(0)
    for run in range(3):
        monkeypatch.setattr(lifetime, "current_run", lambda run=run: (f"cell of {name}", str(run)))
        labs.append(opened(name))
        for _ in range(6 if run == 1 else 0):
            random_move(labs[-1], random)
        alive.append(len(registry))
    assert alive[-1] == alive[0]
    assert labs[-1].comm and not labs[0].comm and repr(labs[0]) == repr(labs[-1])


def test_a_fault_shows_in_the_frame_changes_nothing_and_still_raises(monkeypatch):
    lab = dl.labs.gain()
    monkeypatch.setattr(lab, "picture", lambda state: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        lab.criterion.value = "gini"
    assert "ZeroDivisionError" in lab.frame.shown["error"] and lab.criterion.value == "gain"


def test_moves_on_several_threads_all_count():
    lab = dl.labs.grow(step=-1)

    def slide(row):
        for copies in 2, 0, 3:
            lab.set_copies(row, copies)

    threads = [threading.Thread(target=slide, args=[row]) for row in range(1, 7)]
    for act in "start", "join":
        for thread in threads:
            getattr(thread, act)()
    assert len(lab.table) == 14 + 6 * 2
    assert_sound("grow", lab)


def test_memory_stays_flat():
    lab, sizes = dl.labs.gain(), []
    for count in range(360):
        lab.set_copies(1 + count % 2, count // 2 % 7)
        if count == 120:
            tracemalloc.start()
        if count in (239, 359):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 60_000


def test_tab_offers_a_labs_controls():
    assert {"criterion", "feature", "table", "save"} <= set(dir(dl.labs.gain()))
