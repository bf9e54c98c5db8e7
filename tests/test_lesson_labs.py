"""Whatever lessons 0 to 11 invite the learner to try in a lab does what they promise."""

import re

import numpy as np
import pytest
from lab_moves import picture
from lessons import CODE, LESSONS, click, control, drag, figure, lab_of, prose, root

import dtree_lab as dl
from dtree_lab.practice.exercises import bank

# Words in italics or bold that name a control or a heading, as each lesson's labs show them.
LABELS = {
    "01": ["Back", "follow row", "first question"],
    "02": ["probability p", "times it happens", "unit"],
    "03": ["classes", "text"],
    "04": ["send the rows down", "split on"],
    "05": ["Before and after", "rank by"],
    "06": ["Next", "step", "Entropy left"],
    "07": ["rank by"],
    "08": ["depth"],
    "09": ["noise %", "pruning", "pruning step", "Next", "confidence factor", "show test rows"],
    "10": ["trial", "test row", "Test error", "close-up of", "training rows", "winnow"],
}


def headings(lab):
    return [str(heading) for heading, _ in lab.scene.panels]


def errors(lab):
    return [figure(lab, rf"([\d.]+)% of the {rows}") for rows in ("training", "validation")]


def child(lab, node, answer):
    """The node at the end of the branch that has this label."""
    fit = lab.tree.fitted
    values = fit.schema.features[fit.nodes.feature[node]].categories
    return int(fit.nodes.children_of(node)[list(values).index(answer)])


@pytest.mark.parametrize("lesson", LABELS)
def test_the_prose_and_the_hints_call_each_control_by_its_label(lesson):
    labs = [lab_of(lesson, source) for source in CODE[lesson] if "dl.labs." in source]
    shown = {each.label for lab in labs for each in lab.controls(lab.state).values()}
    shown |= {heading for lab in labs for heading in headings(lab)}
    assert [label for label in LABELS[lesson] if f"*{label}*" not in prose(lesson)] == []
    entries = [entry for entry in bank().values() if entry["lesson"] == int(lesson)]
    assert {*LABELS[lesson], *re.findall(r"“(.*?)”", str(entries))} <= shown


def test_no_lesson_with_a_lab_is_left_out():
    assert {"00", *LABELS, "11"} == {lesson for lesson in LESSONS if lesson < "12"}


def test_lesson_0s_edits_change_the_tree_and_can_be_taken_back():
    lab = lab_of("00")
    opening = str(lab.tree)
    assert sum("6" in rows for mark, rows in lab.scene.links.items() if "node" in mark) == 3
    lab.set_cell(3, "outlook", "snow")
    lab.set_copies(1, 4)
    assert len(lab.table) == 17 and "snow" in picture(lab)
    lab.undo()
    assert len(lab.table) == 14 and "snow" in str(lab.tree)
    lab.reset()
    assert str(lab.tree) == opening


def test_lesson_1s_branches_leave_fewer_rows_and_a_row_can_be_followed():
    lab, left = lab_of("01"), []
    for answer in "yes", "high", "no":
        click(lab, "branch", child(lab, lab.state.node, answer))
        left.append(headings(lab)[1])
    control(lab, "Back").click()
    assert left == ["8 rows here", "4 rows here", "2 rows here"] and headings(lab)[1] == left[1]
    for row, label in lab.table.accept.items():
        control(lab, "follow row").value = row
        assert f"predicts accept = {label}" in repr(lab)


def test_lesson_2s_line_goes_from_no_information_to_much():
    lab, bits = lab_of("02"), []
    for p in 1, 0.99, 0:
        drag(lab, "p", p)
        bits.append(figure(lab, r"= ([\d.]+) bits"))
    assert bits[0] == 0 and bits[1] < 0.02 and bits[2] > 7
    assert [label for label, _ in control(lab, "unit").options] == ["bits", "nats", "digits"]


def test_lesson_3s_area_goes_from_0_to_1_and_doubling_keeps_it():
    lab = lab_of("03")
    assert picture(lab).count('data-term="1"') >= 2  # the line of the table, and its block
    for counts, entropy in ((4, 6), 0.971), ((3, 3), 1), ((0, 3), 0):
        control(lab, "● A").value, control(lab, "▲ B").value = counts
        assert figure(lab, r"entropy ([\d.]+)") == entropy


@pytest.mark.parametrize("text", ["abcd", "决策树"])
def test_lesson_3s_text_can_have_no_redundancy(text):
    lab = lab_of("03", "redundancy")
    assert figure(lab, r"([\d.]+)%") > 0
    control(lab, "text").value = text
    assert figure(lab, r"([\d.]+)%") == 0


def test_lesson_4s_rows_wait_and_a_node_shows_its_own():
    lab = lab_of("04")
    control(lab, "send the rows down").value = False
    control(lab, "split on").label = "flippers"
    assert re.fullmatch("the root: .*, entropy 0.971", repr(lab))
    control(lab, "send the rows down").value = True
    click(lab, "node", 1)
    assert lab.scene.held == {0, 1, 3, 4} and "The entropy at flippers = 1" in headings(lab)
    terms = set(re.findall(r'data-term="(.*?)"', picture(lab)))
    assert {("1", "2"), ("4", "5")} <= {tuple(lab.scene.links[f"term {term}"]) for term in terms}
    assert "entropy 1.000" in repr(lab)  # more than the table's


def test_lesson_5s_bar_shows_its_split_and_the_error_rate_notices_less():
    lab = lab_of("05")
    click(lab, "feature", "flippers")
    assert "Splitting on flippers" in headings(lab)
    assert "before 0.971" in picture(lab) and "after 0.800" in picture(lab)
    control(lab, "rank by").label = "fall in error rate"
    assert figure(lab, r"flippers: ([\d.]+)") == 0


def test_lesson_6s_table_marks_the_rows_of_the_current_or_clicked_node():
    lab = lab_of("06")
    for _ in range(2):
        control(lab, "Next").click()
    assert set(lab.table.outlook.iloc[list(lab.scene.held)]) == {"sunny"}
    click(lab, "node", child(lab, 0, "rain"))
    assert set(lab.table.outlook.iloc[list(lab.scene.held)]) == {"rain"}
    assert "Splitting on windy" in headings(lab)


def test_lesson_6s_entropy_left_falls_only_when_a_split_gains():
    lab, left = lab_of("06", "grow(stairs)"), []
    click(lab, "feature", "top")
    for step in range(lab.step.max + 1):
        lab.step.value = step
        left.append(figure(lab, r"Entropy left: ([\d.]+)"))
    assert left[:3] == [1, 1, 0.5] and left[-1] == 0 and left == sorted(left, reverse=True)


def test_lesson_6s_melons_open_at_a_tie_and_reach_a_leaf_with_no_rows():
    lab, said = lab_of("06", "watermelon"), ""
    assert "根蒂, 脐部 and 触感 tie" in repr(lab)
    while lab.step.value < lab.step.max:
        control(lab, "Next").click()
        said += repr(lab)
    assert "(no rows)" in said


def test_lesson_7s_day_wins_both_ways_and_a_term_counts_one_branch():
    lab = lab_of("07")
    for control(lab, "rank by").label in "gain", "gain ratio":
        assert repr(lab).startswith("day has the highest")
    click(lab, "feature", "outlook")
    term = re.search(r'SplitInfo\(outlook\) = −<span data-term="(.*?)"', picture(lab))[1]
    assert lab.scene.links[f"term {term}"] == ["1", "2", "8", "9", "11"]


def test_lesson_8s_best_cut_moves_with_the_hottest_day_and_depth_adds_boxes():
    lab = lab_of("08")
    drag(lab, "cut", 84)
    assert "That is the best" in repr(lab) and (lab.table.temperature > 84).sum() == 1
    for temperature in 68, 70, 72:
        drag(lab, "point", temperature, 85, row=1)
        drag(lab, "cut", 80.5)
        assert lab.table.temperature[1] == temperature and "That is the best" in repr(lab)
    lab.reset()
    for control(lab, "depth").value in 3, 4, 5:
        assert f"{lab.depth.value + 1} boxes" in headings(lab)


def test_lesson_8s_five_boxes_classify_the_penguins_and_the_peak_separates_one_species():
    lab, penguins = lab_of("08", "penguins"), dl.load("penguins")
    tree = dl.id3(penguins[[lab.feature.label, lab.other.label, "species"]], max_depth=3)
    assert headings(lab)[-1].startswith("5 boxes") and tree.n_leaves == 5
    assert tree.score(penguins) > 0.9
    drag(lab, "cut", 206.5)
    above = (penguins.flipper_length_mm > 206.5).groupby(penguins.species, observed=True).mean()
    assert "That is the best" in repr(lab) and above.round().to_dict() == {
        "Adelie": 0,
        "Chinstrap": 0,
        "Gentoo": 1,
    }


def test_lesson_8s_row_goes_down_in_fractions_only_if_it_is_asked():
    lab = lab_of("08", "labs.missing")
    opening = repr(lab)
    assert re.search(r"SplitInfo.*1/14 log₂ 1/14", picture(lab))
    assert "×0.38" in picture(lab) and "×0.23" in picture(lab)
    lab.set_cell(1, "outlook", "?")
    assert repr(lab).startswith("Row 1 has no value for outlook, so it goes down in fractions.")
    lab.undo()
    lab.set_cell(3, "windy", "?")
    assert repr(lab).startswith("Row 3 has no value for windy. It is never asked that")
    lab.reset()
    assert repr(lab) == opening


def test_lesson_9s_curves_meet_without_noise():
    lab = lab_of("09")
    assert control(lab, "noise %").value == 20 and np.ptp(errors(lab)) > 20
    lab.noise.value = 0
    assert errors(lab) == [0, 0]


def test_lesson_9s_hail_branch_is_better_pruned_and_the_root_is_not():
    lab, clean = lab_of("09"), dl.generate("picnic", 500)
    assert set(clean[clean.sky == "hail"].iloc[:, -1]) == {"no"} and root(lab.tree) == "sky"
    hail, (training, validation) = child(lab, 0, "hail"), errors(lab)
    click(lab, "node", hail)
    assert "✂" in picture(lab) and lab.tree.to_dict()["sky"]["hail"] == "no"
    assert errors(lab)[0] > training and errors(lab)[1] < validation
    click(lab, "node", hail)
    assert errors(lab) == [training, validation]
    click(lab, "node", 0)
    assert lab.tree.n_leaves == 1 and errors(lab)[1] > validation


@pytest.mark.parametrize("method", ["pre-pruning", "reduced-error", "pessimistic"])
def test_lesson_9s_pruning_can_be_followed_node_by_node(method):
    lab = lab_of("09")
    control(lab, "pruning").value = method
    control(lab, "pruning step").value = 0
    control(lab, "Next").click()
    assert "At the marked node" in picture(lab) and "test rows" not in repr(lab)
    control(lab, "show test rows").value = True
    assert "test rows" in repr(lab)


def test_lesson_9s_lower_confidence_factor_prunes_more():
    lab, sizes = lab_of("09"), []
    lab.method.value = "pessimistic"
    for control(lab, "confidence factor").value in 0.01, 0.1, 0.25, 0.5:
        sizes.append(lab.tree.n_leaves)
    assert sizes == sorted(set(sizes))


def test_lesson_10s_later_trees_are_worse_than_the_first_and_their_vote_is_better():
    lab, alone = lab_of("10"), []
    for control(lab, "trial").value in range(1, 16):
        alone.append(figure(lab, r"alone gets ([\d.]+)"))
    assert sum(error > alone[0] for error in alone[1:]) > 7
    assert figure(lab, r"15 trees gets ([\d.]+)") < alone[0]
    control(lab, "test row").value = 7
    assert "Each tree's vote on test row 7" in headings(lab)


def test_lesson_10s_large_marks_lie_near_the_circle():
    lab = lab_of("10")
    distance = abs(np.hypot(lab.table.x, lab.table.y) - np.sqrt(0.6)).to_numpy()
    heaviest = np.argsort(lab.model.weights[-1])[-20:]
    assert np.median(distance[heaviest]) < np.median(distance) / 2


def test_lesson_10s_c50_needs_a_third_of_id3s_rows():
    lab = lab_of("10", "labs.compare")
    rows, id3 = control(lab, "training rows"), figure(lab, r"ID3: .* ([\d.]+)%")
    assert rows.value == 300
    for rows.value in range(90, 121, 5):
        assert figure(lab, r"C5.0: .* ([\d.]+)%") > id3
    control(lab, "close-up of").label = "C4.5"
    click(lab, "node", 0)
    assert "120 rows here" in headings(lab)


def test_lesson_10s_c50_joins_two_leaves_even_without_groups():
    lab = lab_of("10", "labs.compare")
    control(lab, "C5.0: group values").value = False
    assert "sky in {hail, rain}: no" in str(lab.models["C5.0"])
    assert "sky = cloud" in str(lab.models["C5.0"])


def test_lesson_11s_workbench_asks_explains_and_gives_its_python():
    lab = lab_of("11")
    steps = [label for label, _ in lab.step.options]
    assert len(steps) == 7 and set(re.findall(r"\*\*(\d [A-Z].*?)\*\*", prose("11"))) <= set(steps)
    lab.paste.value = "price;sold\n45.000;no\n52.500;no\n980;yes"
    click(lab, "choice", 0)
    assert lab.table.price.max() == 52_500
    control(lab, "built-in").label = "penguins"
    assert "held back" in repr(lab)
    lab.built_in.label = "tennis"
    lab.step.label = "4 Inspect"
    click(lab, "node", child(lab, 0, "rain"))
    assert "Splitting on windy" in headings(lab)
    lab.step.label = "7 Take away"
    exec(lab.python, names := {})
    assert str(names["model"]) == str(lab.model) and "model.json" in picture(lab)
