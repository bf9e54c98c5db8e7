"""The labs in real JupyterLab, with real drags and key presses."""

import re

import browser
import pytest

import dtree_lab as dl

IMPORT = "import dtree_lab as dl, pandas as pd"
UNNAMED = """lab => [...lab.querySelectorAll('select, input, textarea, button, .noUi-handle')]
    .filter(c => c.offsetParent && (c.tabIndex < 0 || !(c.getAttribute('aria-label')
        || c.labels?.[0]?.textContent.trim() || c.title || c.placeholder || c.textContent.trim())))
    .map(c => c.outerHTML)"""


def caption(output):
    return output.locator(".dl-caption").inner_text()


def test_every_lab_follows_a_drag_and_a_key_at_a_steady_height(course):
    names = dl.labs.__all__
    notebook = course.notebook(
        IMPORT, *(f"({name} := dl.labs.{name}())" for name in names)
    ).run_all()
    for cell, name in enumerate(names, 1):
        output = notebook.show(cell).output(cell)
        slider, frame = notebook.slider(within=output), output.locator(".dl-frame")
        height, pictures = output.bounding_box()["height"], [frame.inner_html()]
        notebook.drag(slider, 0.6)
        pictures.append(frame.inner_html())
        notebook.press(slider, "ArrowLeft", "ArrowLeft")
        assert pictures[0] != pictures[1] != frame.inner_html(), name
        shown = float(slider.locator(".widget-readout").inner_text())
        assert float(notebook.python(f"{name}.main.value")) == pytest.approx(shown), name
        assert output.bounding_box()["height"] == height < 560, name
        assert output.locator(".dl-lab").evaluate(UNNAMED) == [], name
    assert notebook.errors() == []


def test_grow_steps_plays_and_takes_a_learners_choice(course):
    notebook = course.notebook(IMPORT, "dl.labs.grow(step=0)").run_all()
    lab = notebook.show().output()
    lab.get_by_role("button", name="Next").click()
    lab.get_by_text("outlook has the highest gain, 0.247").wait_for()
    lab.get_by_label("play or pause").click()
    lab.get_by_text("humidity has the highest gain, 0.971").wait_for()
    lab.get_by_role("button", name="play from the start").click()
    lab.get_by_text("Every row starts at the root").wait_for()
    lab.get_by_label("split on").select_option(label="windy")
    lab.get_by_text("You chose windy").wait_for()
    notebook.press(notebook.slider("step"), "End")
    assert "Your tree has 10 leaves" in caption(lab) and "ID3's has 5" in caption(lab)


@pytest.mark.parametrize("name", ["watermelon2", "vote", "mushroom"])
def test_grow_steps_through_and_edits_a_real_table(course, reference, name):
    path = str(reference / "tables" / f"{name}.csv")
    notebook = course.notebook(
        IMPORT, f"table = pd.read_csv({path!r})", "(lab := dl.labs.grow(table))"
    )
    lab = notebook.run_all().show().output()
    notebook.press(notebook.slider("step"), "ArrowRight", "ArrowRight")
    assert re.search(r">3 of \d+ nodes", lab.inner_html())
    notebook.drag(notebook.slider(), 1.0)
    cell = lab.locator(".dl-row").nth(1).locator("select").last
    cell.select_option(index=1 - cell.evaluate("cell => cell.selectedIndex"))
    assert notebook.idle().python("len(lab.table) - len(table)") == "9"
    assert notebook.python("lab.table.iloc[10, -1] != table.iloc[1, -1]") == "True"
    assert notebook.python("str(lab.tree) == str(dl.id3(lab.table))") == "True"
    assert notebook.python("lab.scene.summary").split(":")[0][1:] in caption(lab)
    assert notebook.errors() == []


def test_the_workbench_takes_a_gbk_file_changes_its_class_and_exports(course, tmp_path):
    melons, path = dl.load("watermelon"), tmp_path / "西瓜.csv"
    melons[["好瓜", "色泽", "纹理", "根蒂"]].to_csv(path, index_label="编号", encoding="gbk")
    notebook = course.notebook(IMPORT, "dl.labs.workbench()").run_all()
    lab, page = notebook.show().output(), notebook.page

    def upload(file):
        with page.expect_file_chooser() as chooser:
            lab.get_by_role("button", name="Upload").click()
        chooser.value.set_files(file)

    upload(path)
    lab.get_by_text("the class is 根蒂").wait_for()
    (tmp_path / "huge.csv").write_bytes(b"1,2\n" * 3_000_000)
    upload(tmp_path / "huge.csv")
    assert "rows" in lab.locator(".dl-error").inner_text()
    lab.get_by_role("button", name="2 Columns").click()
    lab.get_by_label("the class is").select_option(label="好瓜")
    lab.get_by_role("button", name="7 Take away").click()
    lab.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        lab.get_by_text("Download tree.svg").click()
    wanted = dl.c45(melons[["色泽", "纹理", "根蒂", "好瓜"]]).export(".svg")
    assert download.value.path().read_bytes() == wanted


def test_running_again_frees_the_old_lab_and_a_restart_recovers(course):
    notebook = course.notebook(
        f"{IMPORT}, ipywidgets", "dl.labs.gain()", "dl.labs.gain()"
    ).run_all()
    count = "len(ipywidgets.widgets.widget._instances)"
    before = notebook.python(count)
    assert notebook.run_all().run_all().python(count) == before
    upper, lower = notebook.restart().run_all().output(1), notebook.output(2)
    notebook.show(1).press(upper.locator(".dl-row .widget-slider").nth(2), "Home")
    assert caption(upper).startswith("humidity")
    assert caption(notebook.show(2).output(2)).startswith("outlook") and lower.count() == 1


def test_a_lesson_run_saved_and_reopened_shows_its_pictures(course):
    notebook = course.lesson("00").run_all()
    notebook.save()
    page = notebook.restart().reload().page
    notebook.show(6)
    assert page.get_by_alt_text("A decision tree of 8 nodes").count() == 2
    assert "model not found" not in page.locator(".jp-Notebook").inner_text()


def test_dollar_signs_are_not_typeset(course):
    cells = ["t = dl.load('restaurant')", "dl.explain(t, 'Price')", "dl.labs.gain(t, 'Price')"]
    notebook = course.notebook(IMPORT, *cells).run_all()
    for cell in 2, 3:
        assert "H($$$)" in notebook.show(cell).output(cell).inner_text()
    assert notebook.page.locator("mjx-container").count() == 0


def test_large_type_enlarges_a_lab_whose_sliders_still_work(course):
    notebook = course.notebook(IMPORT, "dl.large_type(1.25)", "(lab := dl.labs.gain())").run_all()
    assert notebook.show().output().locator(".dl-scene").bounding_box()["height"] == 625
    notebook.drag(notebook.slider(), 0.7)
    assert notebook.python("len(lab.table)") == "20"


def test_voila_shows_a_lesson_with_live_labs_and_no_code(course, tmp_path):
    with browser.voila(course.folder / "06_growing_a_tree.ipynb", tmp_path) as address:
        page = course.context.new_page()
        page.goto(address)
        page.get_by_role("button", name="Next").first.click()
        page.get_by_text("outlook has the highest gain, 0.247").wait_for()
        text = page.locator("body").inner_text()
        assert "The same problem, only smaller" in text and "import dtree_lab" not in text
