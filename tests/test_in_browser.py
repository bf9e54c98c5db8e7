"""The labs in real JupyterLab, with real drags, touches and key presses."""

import base64
import json
import sys
from ast import literal_eval
from pathlib import Path

import browser
import numpy as np
import projector
import pytest
from lab_moves import pick

import dtree_lab as dl

IMPORT = "import dtree_lab as dl"
SIDES = [("x", "width"), ("y", "height")]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# Besides each lab as it opens: the states that the lessons' tasks reach.
STATES = [
    "lab = dl.labs.grow(step=-1); lab.set_copies(3, 0); lab",
    "lab = dl.labs.grow(); lab.choice.label = 'temperature'; lab.step.value = 99; lab",
    "dl.labs.grow(dl.load('watermelon'), step=2)",
    "dl.labs.grow(dl.load('golf'), algorithm='c45', step=2)",
    "dl.labs.gain(dl.load('fish'))",
    "t = [[a, b, c, a ^ b] for a, b, c in zip([0] * 4 + [1] * 4, [0, 0, 1, 1] * 2, "
    "[0, 0, 1, 0, 1, 1, 0, 1])]; lab = dl.labs.grow(t); lab.choice.index = 2; "
    "lab.step.value = 99; lab",
    "t = dl.load('tennis'); t.insert(0, 'day', [f'D{n}' for n in t.index]); "
    "dl.labs.gain(t, criterion='gain_ratio')",
    "dl.labs.threshold(dl.load('penguins'), 'flipper_length_mm')",
    "lab = dl.labs.prune(method='pessimistic'); lab.step.value = 16; lab",
    "lab = dl.labs.prune(method='cost-complexity'); lab.step.value = 44; lab",
    "dl.labs.walk(root='shared_hobby')",
    "lab = dl.labs.surprise(0.125); lab.times.value = 4; lab",
    "lab = dl.labs.entropy(); lab.classes.value = 6; lab",
    "lab = dl.labs.missing(); lab.set_cell(1, 'outlook', None); lab",
    "lab = dl.labs.boost(); lab.trial.value = 12; lab",
    "lab = dl.labs.compare(); lab.rules.value = lab.boost.value = True; lab",
    "dl.labs.regression(depth=6)",
    "dl.labs.forest(trees=100)",
]
UNNAMED = """lab => [...lab.querySelectorAll('select, input, textarea, button, .noUi-handle')]
    .filter(c => c.offsetParent && (c.tabIndex < 0 || !(c.getAttribute('aria-label')
        || c.labels?.[0]?.textContent.trim() || c.title || c.placeholder || c.textContent.trim())))
    .map(c => c.outerHTML)"""
DIFFERENCES = Path(__file__).with_name("differences.js").read_text("utf-8")
FRESH = """import base64, json
def fresh(lab):
    lab._memory.cache_clear()
    sliders = {
        name: control.position if "options" in control.traits else control.traits["value"]
        for name, control in lab.controls(lab.state).items() if control.stops
    }
    return base64.b64encode(json.dumps(lab._draw(lab.state)[1] | {"sliders": sliders}).encode())
"""


def caption(output):
    return output.locator(".dl-caption").inner_text()


def lit(lab, kind):
    marks = lab.locator(f".dl-lit[data-{kind}]")
    return set(marks.evaluate_all(f"marks => marks.map(mark => mark.dataset.{kind})"))


def open_lab(course, call, **options):
    notebook = course.notebook(IMPORT, f"(lab := dl.labs.{call})", **options).run_all()
    return notebook, notebook.show().output()


def random_gesture(notebook, lab, random):
    """One gesture, which does not wait for the kernel."""
    kinds = {
        "slider": ".dl-controls .noUi-handle, [data-line] [type=range]",
        "mark": ".dl-content [role=button]",
        "handle": "[data-drag]",
        "button": ".dl-controls > button:enabled:not(.dl-upload), [data-set]",
        "choice": ".dl-controls select",
        "cell": "[data-column]",
    }
    kind = pick(random, ["slider", "slider", *kinds])
    parts, page = lab.locator(kinds[kind]).filter(visible=True).element_handles(), notebook.page
    if not parts or not (box := (part := pick(random, parts)).bounding_box()):
        return
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if kind == "slider" and random.random() < 0.6:
        part.focus()
        page.wait_for_timeout(pick(random, [0, 120]))  # with and without frames drawn ahead
        for _ in range(4):
            page.keyboard.press(pick(random, ["ArrowLeft", "ArrowRight", "ArrowRight", "Home"]))
    elif kind in ("slider", "handle"):
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + random.uniform(-60, 60), y + random.uniform(-20, 20), steps=4)
        page.mouse.up()
    elif kind == "choice":
        part.evaluate(
            """(list, share) => {
                list.selectedIndex = Math.floor(share * list.length);
                list.dispatchEvent(new Event('change', {bubbles: true}));
            }""",
            random.random(),
        )
    elif kind == "cell":
        part.focus()
        page.keyboard.insert_text(pick(random, ["?", "7", "new"]))
        page.keyboard.press("Enter")
    else:
        page.mouse.click(x, y)


def test_random_gestures_end_on_the_frame_that_a_fresh_draw_gives(course):
    names, random = dl.labs.__all__, np.random.default_rng(0)
    cells = [f"({name} := dl.labs.{name}())" for name in names]
    notebook = course.notebook(f"{IMPORT}\n{FRESH}", *cells, delay=0.04).run_all()
    for cell, name in enumerate(names, 1):
        lab = notebook.show(cell).output(cell)
        height = lab.bounding_box()["height"]
        assert lab.locator(".dl-lab").evaluate(UNNAMED) == [], name
        for _ in range(2):
            for _ in range(5):
                random_gesture(notebook, lab, random)
            notebook.page.evaluate("document.activeElement.blur()")
            frame = json.loads(base64.b64decode(notebook.idle().python(f"fresh({name})")[1:]))
            assert lab.evaluate(DIFFERENCES, frame) == [], name
            assert notebook.python(f"isinstance({name}.error, RuntimeError)") == "False", name
        assert lab.bounding_box()["height"] == height, name


def test_every_lab_suits_a_projector(course):
    cells = [f"dl.labs.{name}()" for name in dl.labs.__all__]
    assert "\n".join(projector.faults(course, cells + STATES)) == ""


def test_grow_by_mouse_and_keyboard(course):
    notebook, lab = open_lab(course, "grow(step=0)")
    lab.get_by_role("button", name="Play or pause").click()
    lab.get_by_text("outlook has the highest gain, 0.247").wait_for()
    lab.get_by_role("button", name="Play or pause").click()
    notebook.press(notebook.slider(), "End")
    lab.locator('tr[data-row="6"] th').hover()
    assert len(lit(lab, "node")) == 3
    lab.locator('[data-key="/rain/"]').click()
    lab.get_by_text("windy has the highest gain, 0.971").wait_for()
    assert lab.locator("[data-look=held]").count() == 5
    lab.locator('span[data-term="*,0"]').hover()
    assert lit(lab, "row") == {"6", "14"}
    lab.locator('[data-feature="1"]').press("Enter")
    lab.get_by_text("You chose temperature").wait_for()
    lab.get_by_role("button", name="Undo").click()
    lab.get_by_text("windy has the highest gain, 0.971").wait_for()

    for share in 0.3, 0.7:
        notebook.drag(notebook.row_slider(1), share)
    lab.get_by_role("button", name="Undo").click()
    assert notebook.idle().row_slider(1).input_value() == "3"
    cell = lab.get_by_label("outlook of row 2")
    cell.fill("snow")
    cell.press("Enter")
    assert notebook.idle().python("lab.table.outlook[2]") == "'snow'"
    with notebook.page.expect_download() as download:
        lab.get_by_role("button", name="Download").click()
    download.value.save_as(course.folder / "edited.xlsx")
    assert len(dl.read(course.folder / "edited.xlsx")) == 16

    lab.get_by_role("button", name="Present").click()
    notebook.page.wait_for_function("document.fullscreenElement?.offsetHeight === innerHeight")
    assert notebook.errors() == []


def test_a_step_drawn_ahead_needs_no_kernel_and_rows_travel(course):
    notebook, lab = open_lab(course, "grow()")
    notebook.handle(notebook.slider()).focus()
    notebook.idle().script("kernel.requestExecute({code: 'import time; time.sleep(2)'})")
    step = """lab => new Promise(done => addEventListener('keyup', () => done([
        lab.querySelector('.dl-caption').textContent,
        lab.querySelector('.dl-frame').getAnimations({subtree: true})
            .filter(motion => motion.effect.target.dataset.row).length,
    ]), {once: true}))"""
    for motion, key, words, travelling in [
        ("no-preference", "ArrowRight", "humidity has the highest", 5),
        ("reduce", "ArrowLeft", "outlook has the highest", 0),
    ]:
        notebook.page.emulate_media(reduced_motion=motion)
        lab.evaluate(f"lab => {{ window.seen = ({step})(lab) }}")
        notebook.page.keyboard.press(key)
        said, n_moving = notebook.page.evaluate("window.seen")
        assert words in said and n_moving == travelling


def test_a_large_tree_fits_zooms_pans_and_unfolds_by_touch(course):
    table = "dl.generate('mixed', 2000, noise=0.1)"
    notebook, lab = open_lab(course, f"explore(dl.c45({table}, prune=False), {table})")
    tree, panel = lab.locator("svg.dl-tree"), lab.locator(".dl-content").first.bounding_box()
    whole = tree.bounding_box()
    assert whole["width"] <= panel["width"] + 1 and whole["height"] <= panel["height"] + 1
    session = course.context.new_cdp_session(notebook.page)

    def touch(*moments):
        for place, fingers in enumerate([*moments, []]):
            kind = "touchEnd" if not fingers else "touchMove" if place else "touchStart"
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        notebook.idle()

    n_nodes, folded = tree.locator("[data-node]").count(), tree.locator("[data-folded]").last
    box = folded.bounding_box()
    touch([(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)])
    assert tree.locator("[data-node]").count() > n_nodes
    x, y = panel["x"] + panel["width"] / 2, panel["y"] + panel["height"] / 2
    touch(*([(x - gap, y), (x + gap, y)] for gap in range(20, 121, 20)))
    zoomed = tree.bounding_box()
    assert zoomed["width"] > 1.5 * whole["width"]
    touch(*([(x, y + shift)] for shift in (0, -20, -40, -60)))
    assert tree.bounding_box()["y"] == pytest.approx(zoomed["y"] - 60, abs=2)
    lab.get_by_role("button", name="Zoom out").press("0")
    assert tree.bounding_box()["height"] <= panel["height"] + 1


def test_dragging_a_cut_and_a_point(course):
    notebook, lab = open_lab(course, "threshold()")
    cut, point = lab.locator('[data-drag="cut"]'), lab.locator('[data-drag][data-row="1"]')
    cut.press("ArrowRight")
    assert notebook.idle().python("lab.cut.value") == "2"
    target = lab.locator('[data-drag][data-row="4"]').bounding_box()  # 70 degrees, 96% humidity
    point.hover()
    notebook.page.mouse.down()
    notebook.page.mouse.move(*(target[a] + target[b] / 2 for a, b in SIDES), steps=6)
    notebook.page.mouse.up()
    place = "tuple(lab.table.loc[1, ['temperature', 'humidity']].astype(float).tolist())"
    assert literal_eval(notebook.idle().python(place)) == pytest.approx((70, 96), abs=0.5)
    lab.get_by_role("button", name="Undo").click()
    assert notebook.idle().python(place) == "(85.0, 85.0)"


def test_an_upload_past_the_limit_is_never_sent_and_the_next_one_works(course, tmp_path):
    notebook, lab = open_lab(course, "workbench()")
    notebook.page.evaluate("socketBytes = 0")

    def upload(name):
        with notebook.page.expect_file_chooser() as chooser:
            lab.get_by_role("button", name="Upload").click()
        chooser.value.set_files(tmp_path / name)

    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(104_000_000)
    upload("huge.csv")
    assert "It has 104 MB, and the limit is 50 MB" in lab.locator(".dl-error").inner_text()
    assert notebook.idle().page.evaluate("socketBytes") < 100_000
    rows = [f"{sky * 1000},{n % 7}.5,{'yn'[n % 2]}" for n, sky in enumerate("晴雨" * 2000)]
    (tmp_path / "天气.csv").write_text("\n".join(["天,风,class", *rows]), "utf-8")  # 12 MB
    upload("天气.csv")
    lab.get_by_label("风 of row 1", exact=True).wait_for()
    assert notebook.python("len(lab.table)") == "4000" and notebook.errors() == []
    (course.folder / "days.csv").write_text("sky,go\nsun,yes\nrain,no\nsun,yes\nrain,no\n")
    lab.get_by_placeholder("mine.xlsx").press_sequentially("days.csv\n")
    lab.get_by_label("sky of row 1", exact=True).wait_for()


def test_a_saved_page_works_with_no_python(course, tmp_path):
    dl.labs.grow(dl.load("watermelon"), step=0).save(tmp_path / "grow.html")
    page, requests = course.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "grow.html").as_uri())
    assert "Every row starts" in caption(page)
    page.get_by_role("slider", name="step").press("End")
    assert "9 leaves" in caption(page) and page.locator("[data-node]").count() == 14
    assert len(requests) == 1


def test_running_again_frees_the_old_lab_and_a_restart_recovers(course):
    cells = [f"{IMPORT}, ipywidgets", "dl.labs.gain()", "dl.labs.gain()"]
    notebook = course.notebook(*cells).run_all()
    count = "len(getattr(ipywidgets.widget, '_instances', None) or ipywidgets.Widget.widgets)"
    before = notebook.python(count)
    assert notebook.run_all().python(count) == before
    notebook.restart().run_all().show(1).press(notebook.row_slider(3), "Home")
    assert caption(notebook.output(1)).startswith("humidity")
    assert caption(notebook.show(2).output(2)).startswith("outlook")


def test_plain_jupyterlab_saves_the_frame_on_screen_and_leaves_other_widgets(course):
    with browser.serve([sys.executable, "-m", "jupyterlab"]) as server:
        plain = browser.Course(server, course.context)
        cells = [f"{IMPORT}, ipywidgets", "dl.labs.grow()", "ipywidgets.IntSlider()"]
        notebook = plain.notebook(*cells).run_all().show(1)
        saved = notebook.press(notebook.slider(), "End").save()
        ours, theirs = (cell.outputs[0].data for cell in saved.cells[1:])
        assert WIDGET_VIEW not in ours and WIDGET_VIEW in theirs
        assert "The finished tree" in ours["text/plain"]
        assert "outlook has the highest" not in caption(notebook.output(1))  # it is still live
        output = notebook.restart().reload().show(1).output(1)
        assert output.get_by_alt_text("A decision tree of 8 nodes").is_visible()
        assert "The finished tree" in output.inner_text() and "0.247" in output.inner_text()
        notebook.page.close()


def test_dollar_signs_are_not_typeset_and_large_type_still_fits(course):
    cells = ["dl.large_type(1.25)", "t = dl.load('restaurant')", "dl.explain(t, 'Price')"]
    notebook = course.notebook(IMPORT, *cells, "(lab := dl.labs.gain(t, 'Price'))").run_all()
    for cell in 3, 4:
        assert "H($$$)" in notebook.show(cell).output(cell).inner_text()
    assert notebook.page.locator("mjx-container").count() == 0
    assert notebook.output().bounding_box()["height"] < 655
    assert notebook.drag(notebook.slider(), 0.7).python("len(lab.table)") == "18"
