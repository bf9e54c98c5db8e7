"""The lessons' tasks can be done with the labs' controls, and their answers and prose are true."""

import math
import re
from pathlib import Path

import nbformat
import pytest

import dtree_lab as dl
from dtree_lab import scratch
from dtree_lab.learn.prune import pessimistic_errors
from dtree_lab.practice.exercises import bank

FOLDER = Path(__file__).parents[1] / "notebooks"
LESSONS = {
    path.stem[:2]: nbformat.read(path, as_version=4) for path in sorted(FOLDER.glob("*.ipynb"))
}


def cells(lesson, kind):
    return [cell for cell in LESSONS[lesson].cells if cell.cell_type == kind]


def run(lesson, until):
    """The names that a lesson has made, and the cell that holds `until`. Labs are left out."""
    names = {}
    for cell in cells(lesson, "code"):
        if until in cell.source:
            return names, cell.source
        if not re.search(r"dl\.labs|%%|results|measure", cell.source):
            exec(cell.source, names)
    raise LookupError(until)


def lab_before(exercise):
    """The lab as the lesson opens it, just above an exercise."""
    lesson = next(
        key for key in LESSONS if any(f'"{exercise}"' in c.source for c in cells(key, "code"))
    )
    sources = [cell.source for cell in cells(lesson, "code")]
    above = sources[: next(n for n, source in enumerate(sources) if f'"{exercise}"' in source)]
    opening = next(source for source in reversed(above) if source.startswith("dl.labs."))
    return eval(opening, run(lesson, opening)[0])


def first(control, values, goal):
    """The first value of a control at which the goal is met. It is put back after each try."""
    start = control.value
    for control.value in values:
        if goal():
            return control.value
    control.value = start
    return None


def root(lab):
    return next(iter(lab.tree.to_dict()))


def figure(lab, pattern):
    return float(re.search(pattern, repr(lab))[1])


def first_edit(lab):
    lab.editor.sliders[2].value = 0
    return root(lab)


def biggest_tree(lab):
    sizes = []
    for index in range(len(lab.root.options)):
        lab.root.index = index
        sizes.append(figure(lab, r"(\d+) leaves"))
    return max(sizes)


def twelve_bits(lab):
    lab.times.value = 4
    return first(
        lab.p, [n * lab.p.step for n in range(1, 200)], lambda: "= 12.000 bits" in repr(lab)
    )


def two_bits(lab):
    for slider in lab.sliders:
        slider.value = 5
    return first(lab.classes, range(2, 7), lambda: "entropy 2.000" in repr(lab))


def row_to_remove(lab, goal):
    [row] = [
        n + 1
        for n, slider in enumerate(lab.editor.sliders)
        if first(slider, [0], goal) == 0 and not lab.editor.undo.click()
    ]
    return row


def spoiler_row(lab):
    return row_to_remove(lab, lambda: repr(lab).count("entropy 0.000") == 2)


def ratio_winner(lab):
    return row_to_remove(lab, lambda: not repr(lab).startswith("day"))


def flippers_wins(lab):
    return first(lab.editor.sliders[2], range(11), lambda: repr(lab).startswith("flippers has"))


def worst_root(lab, feature="temperature"):
    lab.step.value, lab.choice.label = 1, feature
    lab.step.value = lab.step.max
    return figure(lab, r"Your tree has (\d+)")


def beat_id3(lab):
    assert lab.tree.n_leaves == 6
    return min(worst_root(lab, feature) for feature in ("top", "bottom", "evening"))


def best_humidity(lab):
    lab.feature.label = "humidity"
    first(lab.cut, range(1, lab.cut.max + 1), lambda: "That is the best" in repr(lab))
    return figure(lab, r"<= ([\d.]+)")


def two_gaps(lab):
    for lab.feature.label in "humidity", "windy":
        lab.blank.click()
    return repr(lab).count("The leaf holds")


def best_depth(lab):
    errors = []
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
    lab.built_in.value, lab.target.label = "penguins", "island"
    return root(lab)


TASKS = [first_edit, biggest_tree, twelve_bits, two_bits, spoiler_row, flippers_wins, worst_root]
TASKS += [beat_id3, ratio_winner, best_humidity, two_gaps, best_depth, pruned_leaves, vote_error]
TASKS += [best_switch, island_root]


@pytest.mark.parametrize("solve", TASKS, ids=lambda solve: solve.__name__)
def test_each_task_can_be_done_with_the_labs_controls(solve):
    name = solve.__name__.replace("_", "-")
    assert dl.exercise(name, solve(lab_before(name))).correct


def test_no_task_is_left_out():
    prose = "".join(cell.source for lesson in LESSONS for cell in cells(lesson, "markdown"))
    assert prose.count("**Task.**") == len(TASKS)


def test_the_other_answers_that_can_be_worked_out():
    date, fish, tennis = map(dl.load, ["date", "fish", "tennis"])
    worked = {
        "one-question": dl.best_feature(date),
        "walk-a-row": dl.id3(date).predict([["yes", "high", "yes", "no"]])[0],
        "one-card": round(math.log2(52), 3),
        "suit-then-rank": dl.information(1 / 52) - dl.information(1 / 4),
        "sunrise": dl.information(1),
        "fifty-fifty": dl.entropy(counts=[50, 50]),
        "rows-in-branch": len(dl.split(fish, "no surfacing")[1]),
        "shape-after-split": dl.split(tennis, "outlook")["rain"].shape[1],
        "branch-entropy": ["no", "yes"][dl.entropy(fish, where={"flippers": 1}) > dl.entropy(fish)],
        "better-question": dl.best_feature(fish),
        "second-question": dl.best_feature(tennis, where={"outlook": "sunny"}),
        "id-column": dl.best_feature(run("07", "dl.id3(days)")[0]["days"]),
        "eight-ways": dl.entropy(counts=[10] * 8),
        "count-cuts": dl.labs.threshold([[x, "y"] for x in (1, 2, 2, 5, 6)]).cut.max,
        "pessimist": float(2 * pessimistic_errors(2.0, 0.0, 0.25)),
        "gap-share": dl.id3([["l", 0]] * 6 + [["r", 1]] * 2).predict_proba([[None]])[1][0],
        "odd-column": dl.read(text=run("11", "dl.read(")[0]["pasted"]).index.name,
    }
    assert [name for name, answer in worked.items() if not dl.exercise(name, answer).correct] == []


def test_claims_that_no_cell_prints():
    assert pessimistic_errors(16.0, 1.0, 0.25) == pytest.approx(2.5, abs=0.05)
    assert dl.explain(dl.load("fish"), "flippers", criterion="error").steps[-1].result == "0"
    assert dl.gain(dl.load("tennis"), "windy") == pytest.approx(0.0481, abs=5e-5)
    names = run("01", "walk-a-row")[0]
    assert names["tree"].predict(names["newcomer"]) != names["other"].predict(names["newcomer"])
    names, clean = run("10", "rules = ")[0], dl.generate("picnic", 2000, seed=5)
    assert dl.c50(names["train"]).score(clean) == 1
    assert {"coin", "radio"} <= set(dl.c45(names["train"]).usage(clean).loc[lambda u: u > 0].index)


@pytest.mark.parametrize("name", bank())
def test_each_exercise_knows_its_answer_and_each_of_its_mistakes(name):
    entry = bank()[name]
    untouched = dl.exercise(name, ...)
    assert (
        untouched.state == "not attempted"
        and untouched.hints
        and entry["why"] in untouched.solution
    )
    assert dl.exercise(name, entry["answer"]).correct
    for slip, message in entry["mistakes"].items():
        feedback = dl.exercise(name, slip)
        assert (feedback.state, feedback.mistake, feedback.message) == ("wrong", slip, message)
    assert dl.exercise(name, "no idea").state == dl.exercise(name, [99]).state == "wrong"


def test_a_feature_can_be_typed_as_the_tree_shows_it():
    assert dl.exercise("island-root", "Species?").correct
    assert not dl.exercise("island-root", "sex?").correct


def test_the_lessons_use_every_exercise_once():
    code = "".join(cell.source for lesson in LESSONS for cell in cells(lesson, "code"))
    assert sorted(re.findall(r'dl\.exercise\("(.*?)"', code)) == sorted(bank())


@pytest.mark.parametrize(
    ("lesson", "blank", "right", "slip"),
    [
        ("03", "entropy=...", 0.940, 0.652),
        ("05", "gain=...", 0.247, 0.694),
        ("05", "gini_index=...", 0.429, 0.438),
        ("06", "best_feature=...", "windy", "temperature"),
        ("07", "gain_ratio=...", 0.049, 0.051),
        ("08", "gain=...", 0.102, 0.838),
        ("10", "gain=...", 0.617, 0.362),
    ],
)
def test_each_sum_is_checked(lesson, blank, right, slip):
    names, source = run(lesson, blank)
    assert eval(source, names).state == "not attempted"
    assert eval(source.replace("...", repr(right)), names).correct
    assert eval(source.replace("...", repr(slip)), names).mistake


def test_each_function_to_write_accepts_its_solution_in_the_lessons_own_cell():
    stubs = [(n, c.source) for n in LESSONS for c in cells(n, "code") if "    ...\n" in c.source]
    assert len(stubs) == 5
    for lesson, source in stubs:
        names, name = run(lesson, source)[0], re.search(r"def (\w+)", source)[1]
        exec(source, names)
        untouched = dl.check_function(names[name])
        assert untouched.state == "not attempted"
        exec(untouched.solution, names)
        assert (
            dl.check_function(names[name]).correct
            and dl.check_function(getattr(scratch, name)).correct
        )


def test_the_planted_bug_is_named_and_its_fix_passes():
    names, source = run("05", "def best_column")
    for code, mended in (source, False), (source.replace("len(rows[0])", "len(rows[0]) - 1"), True):
        exec(code, names)
        feedback = dl.check_function(names["best_column"], "choose_best_feature")
        assert feedback.correct == mended != ("class column" in feedback.message)


@pytest.mark.parametrize("lesson", LESSONS)
def test_decimals_in_the_prose_are_printed_by_a_cell(lesson):
    outputs = [out for cell in cells(lesson, "code") for out in cell.outputs]
    printed = " ".join(out.get("text") or out["data"]["text/plain"] for out in outputs)
    printed += " ".join(cell.source for cell in cells(lesson, "code"))
    numbers = [float(number) for number in re.findall(r"\d+\.\d+", printed)]
    prose = re.sub(r"C4\.5|C5\.0", "", " ".join(cell.source for cell in cells(lesson, "markdown")))
    for quoted in set(re.findall(r"\d+\.\d+", prose)) - {"2.5", "0.0481"}:  # tested above
        assert quoted in {f"{number:.{len(quoted.partition('.')[2])}f}" for number in numbers}


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_reads_well_unrun(lesson):
    for cell in cells(lesson, "code"):
        for output in cell.outputs:
            assert output.get("name") != "stderr" and not any(
                "widget" in kind for kind in output.get("data", ())
            )
            markup = output.get("data", {}).get("text/html", "")
            assert "<svg" not in markup and markup.count("<img") == markup.count('<img alt="')
    links = re.findall(r"\]\((\S+\.ipynb)\)", " ".join(c.source for c in cells(lesson, "markdown")))
    assert links and all((FOLDER / link).exists() for link in links)
