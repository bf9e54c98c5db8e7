"""Each task of the lessons can be done with its lab's gestures, and shows what is promised."""

from itertools import pairwise

import pytest
from lessons import LESSONS, click, control, drag, figure, lab_before, prose, root

import dtree_lab as dl
from dtree_lab.practice.exercises import bank


def first_edit(lab):
    lab.set_copies(3, 0)
    return root(lab.tree)


def biggest_tree(lab):
    sizes, question = [], control(lab, "first question")
    for question.label in lab.tree.features:
        sizes.append(figure(lab, r"(\d+) leaves"))
    return max(sizes)


def twelve_bits(lab):
    control(lab, "times it happens").value = 4
    for hundredths in range(50, 0, -1):
        drag(lab, "p", hundredths / 100)
        if "= 12.000 bits" in repr(lab):
            return lab.p.value
    return None


def two_bits(lab):
    classes = control(lab, "classes")
    for classes.value in range(2, 7):
        for n in range(classes.value):
            getattr(lab, f"count_{n}").value = 5
        if "entropy 2.000" in repr(lab):
            return classes.value
    return None


def row_to_remove(lab, goal):
    found = []
    for row in lab.table.index:
        lab.set_copies(row, 0)
        if goal():
            found.append(row)
        lab.undo()
    [row] = found
    return row


def spoiler_row(lab):
    return row_to_remove(lab, lambda: repr(lab).count("entropy 0.000") == 2)


def ratio_winner(lab):
    return row_to_remove(lab, lambda: not repr(lab).startswith("day"))


def flippers_wins(lab):
    for copies in range(11):
        lab.set_copies(3, copies)
        if repr(lab).startswith("flippers has"):
            return copies
    return None


def worst_root(lab, feature="temperature"):
    lab.reset()
    click(lab, "feature", feature)
    control(lab, "step").value = lab.step.max
    assert root(lab.tree) == feature and lab.tree.score(lab.table) == 1
    return figure(lab, r"tree has (\d+)")


def beat_id3(lab):
    assert lab.tree.n_leaves == 6
    smallest = min(worst_root(lab, feature) for feature in ("evening", "top", "bottom"))
    assert "ID3's own tree" in [heading for heading, _ in lab.scene.panels]
    return smallest


def best_humidity(lab):
    control(lab, "cut").label = "humidity"
    for humidity in range(65, 97):
        drag(lab, "cut", humidity)
        if "That is the best" in repr(lab):
            return figure(lab, r"<= ([\d.]+)")
    return None


def two_gaps(lab):
    reached = [repr(lab).count("The leaf holds")]
    for feature in "humidity", "windy":
        lab.set_cell(12, feature, "?")
        reached.append(repr(lab).count("The leaf holds"))
    assert list(map(str, reached[:2])) == list(bank()["two-gaps"]["mistakes"])
    return reached[-1]


def best_depth(lab):
    errors, control(lab, "show test rows").value = [], True
    for lab.depth.value in range(11):
        errors.append(figure(lab, r"([\d.]+)% of the test"))
    assert errors.count(min(errors)) == 1 and errors[0] > errors[-1]
    return errors.index(min(errors))


def pruned_leaves(lab):
    sizes = []
    for lab.method.value in "none", "reduced-error", "pessimistic":
        sizes.append(lab.tree.n_leaves)
    assert [str(size) for size in sizes[:2]] == list(bank()["pruned-leaves"]["mistakes"])
    return sizes[-1]


def vote_error(lab):
    assert figure(lab, r"alone gets ([\d.]+)") == 8.4
    lab.trial.value = 15
    assert figure(lab, r"alone gets ([\d.]+)") == 12
    return figure(lab, r"15 trees gets ([\d.]+)")


def best_switch(lab):
    sizes = {}
    for switch in lab.subsets, lab.global_pruning, lab.winnow:
        switch.value = not switch.value
        sizes[switch.description.removeprefix("C5.0: ")] = figure(lab, r"C5.0: (\d+)")
        switch.value = not switch.value
    assert sorted(sizes.values()) == [5, 5, 13]
    return max(sizes, key=sizes.get)


def island_root(lab):
    lab.built_in.label = "penguins"
    lab.step.label = "2 Columns"
    control(lab, "predict").label = "island"
    lab.step.label = "3 Learn"
    return root(lab.tree)


def largest_tree_root(lab):
    sizes = {
        name: worst_root(lab, name) for name in ("temperature", "windy", "humidity", "outlook")
    }
    assert list(sizes.values()) == [12, 10, 8, 5]
    return max(sizes, key=sizes.get)


def cuts_to_skip(lab):
    classes = lab.table.groupby("temperature")["class"].agg(set).tolist()
    assert len(classes) - 1 == lab.cut.max == 11
    return sum(len(low | high) == 1 for low, high in pairwise(classes))


def overfitting_starts(lab):
    training, new, limit = [], [], control(lab, "depth limit")
    for limit.value in range(6):
        training.append(figure(lab, r"([\d.]+)% of the training"))
        new.append(figure(lab, r"([\d.]+)% of the validation"))
    steps = [n for n in range(1, 6) if training[n] < training[n - 1] and new[n] > new[n - 1]]
    assert steps == [3, 5]
    return steps[0]


def hardest_species(lab):
    assert island_root(lab) == "species"
    branches = lab.tree.to_dict()["species"]
    assert (branches.pop("Gentoo"), branches.pop("Chinstrap")) == ("Biscoe", "Dream")
    [(species, subtree)] = branches.items()
    assert isinstance(subtree, dict)
    return species


TASKS = [first_edit, biggest_tree, twelve_bits, two_bits, spoiler_row, flippers_wins]
TASKS += [largest_tree_root, beat_id3, ratio_winner, cuts_to_skip, two_gaps, overfitting_starts]
TASKS += [best_switch, hardest_species]
RETIRED_TASKS = [worst_root, best_humidity, best_depth, pruned_leaves, vote_error, island_root]


@pytest.mark.parametrize("solve", TASKS + RETIRED_TASKS, ids=lambda solve: solve.__name__)
def test_each_task_can_be_done_in_its_lab(solve):
    name = solve.__name__.replace("_", "-")
    assert dl.exercise(name, solve(lab_before(name))).correct


def test_no_task_is_left_out():
    before_cart = [lesson for lesson in LESSONS if lesson < "12"]  # see test_lessons_cart.py
    assert sum(prose(lesson).count("**Task.**") for lesson in before_cart) == len(TASKS)
