"""Markup that is safe by type, the ids that labs act on, and the colours of classes."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import dtree_lab as dl
from dtree_lab.views import theme
from dtree_lab.views.markup import Picture, join, row_id, still, tag
from dtree_lab.views.outline import outline
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.tree_svg import Highlights, tree_svg


def marked(picture, attribute):
    root = ElementTree.fromstring(picture.__html__())
    return {mark.get(attribute): mark for mark in root.findall(f".//*[@{attribute}]")}


def drawn(tree, marks=None, **options):
    return tree_svg(outline(tree.fitted, **options), tree.classes, marks)


def test_text_is_escaped_once_wherever_it_stands():
    hostile = "<b a='\"'>&amp;\x00"
    element = ElementTree.fromstring(tag("p", [tag("i", hostile), None, 3], title=hostile))
    assert element.get("title") == element[0].text == hostile.replace("\x00", " ")
    assert element[0].tail == "3"
    assert join(["<", Markup("<br>")], "&") == "&lt;&amp;<br>"
    assert tag("p", tag("p", "x", title=Markup('"'))) == '<p><p title="&#34;">x</p></p>'


def test_a_picture_is_live_in_a_tag_and_an_image_in_a_still():
    picture = Picture(10, 20, tag("circle", r=3), 'a "dot"')
    assert "<circle" in tag("div", picture)
    assert '<img alt="a &#34;dot&#34;"' in still(picture) and "<svg" not in still(picture)


def test_row_ids_are_single_words_that_differ():
    ids = [row_id(name) for name in ["a b", "a%20b", "a\tb", "张 三", 3]]
    assert len(set(ids)) == 5 and all(len(each.split()) == 1 for each in ids)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("yes", "no"), ("Yes", "No"), ("是", "否"), (True, False), (1, 0), ("Play", "Don't Play")],
)
def test_yes_and_no_never_swap_colours(yes, no):
    for size in 1, 2, 3:
        for classes in itertools.permutations([yes, no, "apple"], size):
            colours = {name: theme.colour(n, classes) for n, name in enumerate(classes)}
            assert colours.get(yes, theme.COLOURS[0]) == theme.COLOURS[0]
            assert colours.get(no, theme.COLOURS[1]) == theme.COLOURS[1]
            assert len(set(colours.values())) == size


@pytest.mark.parametrize("name", ["lenses", "penguins", "wine", "breast_cancer"])
def test_the_classes_of_the_course_keep_their_colours_in_any_subset(name):
    classes = dl.load(name).iloc[:, -1].unique().tolist()
    expected = {each: theme.colour(n, classes) for n, each in enumerate(classes)}
    for size in 1, 2:
        for some in itertools.permutations(classes, size):
            assert all(theme.colour(n, some) == expected[each] for n, each in enumerate(some))


def test_other_classes_have_colours_that_ignore_row_order():
    orders = list(itertools.permutations(["oak", "yes", "Y", "elm"]))
    colours = {(name, theme.colour(n, order)) for order in orders for n, name in enumerate(order)}
    assert len(colours) == len({colour for _, colour in colours}) == 4


def test_any_class_keeps_its_colour_in_a_subset_and_when_another_joins():
    whole = ["alder", "birch", "cedar"]
    expected = {name: theme.colour(n, whole) for n, name in enumerate(whole)}
    for some in ["cedar", "birch"], ["cedar"], ["acacia", *whole]:
        colours = {name: theme.colour(n, some) for n, name in enumerate(some)}
        assert all(colours[name] == expected[name] for name in some if name in whole)
        assert len(set(colours.values())) == len(some)


def test_the_key_and_the_counts_name_the_classes_in_one_order():
    tree = dl.id3(dl.load("tennis"))
    key = theme.legend(tree.classes).striptags().split()
    drawing = tree_svg(outline(tree.fitted), tree.classes).body.striptags()
    assert key == ["▲", "no", "●", "yes"] and "▲5 ●9" in drawing


def test_a_small_tree_narrows_a_label_before_it_cuts_it():
    tree = dl.c45(dl.load("penguins"), target="island")
    drawing = tree_svg(outline(tree.fitted, 9), tree.classes).body
    assert "textLength" in drawing and "Gent…" not in drawing and "Bis…" not in drawing


def test_a_mean_on_a_half_reads_the_same_from_weights_and_from_repeats():
    random = np.random.default_rng(0)
    for _ in range(120):
        rows = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": random.integers(0, 9999, 6) / 1000})
        weights = [3, 2, 3, 1, 2, 1]
        repeated = rows.loc[rows.index.repeat(weights)]
        assert str(dl.regression_tree(rows, weights=weights)) == str(dl.regression_tree(repeated))
        working = dl.explain(rows, "x", algorithm="regression", weights=weights)
        assert str(working) == str(dl.explain(repeated, "x", algorithm="regression"))


def test_the_mosaic_does_not_show_a_value_as_a_bare_number():
    lab = dl.labs.gain(dl.load("fish"))
    assert ">= 1<" in str(lab.scene.to_frame()["panels"])


def test_a_node_keeps_its_key_when_a_threshold_moves():
    golf = dl.load("golf")
    before = marked(drawn(dl.id3(golf)), "data-key")
    after = marked(drawn(dl.id3(golf.assign(humidity=golf["humidity"] + 1))), "data-key")
    assert before.keys() == after.keys() and len(before) == 8 + 7


def test_rows_and_branches_carry_ids():
    picture = drawn(dl.id3(dl.load("fish")), Highlights(rows={1: [("Ann Lee", 0), (2, 1)]}))
    assert set(marked(picture, "data-node")) == set("01234")
    assert set(marked(picture, "data-branch")) == set("1234")
    assert set(marked(picture, "data-row")) == {"Ann%20Lee", "2"}


@pytest.mark.parametrize(
    "rows",
    [
        [[*row, sum(row) % 2] for row in itertools.product([0, 1], repeat=6)],
        [[f"v{n}", n % 2] for n in range(60)],
    ],
)
def test_opening_what_is_folded_only_adds_nodes_and_reaches_them_all(rows):
    tree, opened, shown = dl.id3(rows), set(), set()
    while True:
        boxes = outline(tree.fitted, 20, through=opened)
        assert shown <= (shown := {box.node for box in boxes if box.node >= 0})
        if not (folded := [box.node for box in boxes if box.folded]):
            break
        opened.add(folded[len(opened) % len(folded)])
    assert len(shown) == tree.n_nodes


def test_a_dragged_point_is_where_its_axes_say():
    plot = Plot(Axes((0, 10), (1e6, 1e6 + 1)))
    plot.rows(np.array([2.5]), np.array([1e6 + 0.25]), np.array([7.5]), (), names=["a"], drag="p")
    picture = plot.picture("")
    x0, x1, y0, y1, left, right, top, bottom = map(float, picture.attributes["data_axes"].split())
    mark = marked(picture, "data-drag")["p"]
    x, y = map(float, mark.get("data-at").split())
    at = (
        left + (right - left) * (x - x0) / (x1 - x0),
        bottom + (top - bottom) * (y - y0) / (y1 - y0),
    )
    assert (x, y) == (2.5, 1e6 + 0.25) and mark.get("transform") == theme.translate(*at)


def test_the_terms_of_a_working_name_the_rows_that_they_count():
    html = dl.explain(dl.load("tennis"), "outlook").to_html()
    terms = [
        (t.get("data-term"), t.text) for t in ElementTree.fromstring(tag("p", html)).iter("span")
    ]
    assert {("*,1", "9/14 log₂ 9/14"), ("0,1", "2/5 log₂ 2/5"), ("0,*", "5/14 × 0.9710")} <= {
        *terms
    }
