"""Each file gives the table that its author meant, or a question whose choices give it."""

import io

import openpyxl
import pandas as pd
import pytest

import dtree_lab as dl
from dtree_lab.data.dataset import encode
from dtree_lab.data.question import Question
from dtree_lab.data.read import read_with_report
from dtree_lab.data.write import rows_bytes


def table(rows, **keywords):
    return read_with_report(text=rows.replace(" / ", "\n"), **keywords)[0]


def shown(frame):
    """The header and the rows on one line, with a star on each numeric column."""
    names = [f"{n}*" if frame[n].dtype.kind in "if" else str(n) for n in frame]
    cells = ([f"{c:g}" if isinstance(c, float) else str(c) for c in r] for r in frame.values)
    return " / ".join(",".join(row) for row in [names, *cells])


FISH = "0*,1*,2 / 1,1,yes / 1,0,no / 0,1,no"
WALKS = "sky,heat*,go / sun,21,yes / light rain,9,no / sun,18,no"
MEANT = {
    "dataSet = [[1, 1, 'yes'], [1, 0, 'no'], [0, 1, 'no']]": FISH,
    ">>> d = [[1, 1, 'yes'], [1, 0, 'no'], / ... [0, 1, 'no']]": FISH,
    "My three walks / sky\twind\tgo / sun\tcalm\tyes / sun\tgale\tno": (
        "sky,wind,go / sun,calm,yes / sun,gale,no"
    ),
    "a,x,y / Good,7,low / Poor,9,low / Max,9,top": "a,x*,y / Good,7,low / Poor,9,low / Max,9,top",
    "credit,y / Good,0 / Poor,1 / Total,1": "credit,y* / Good,0 / Poor,1 / Total,1",
    "a,b,y / p,u,yes /  / q,v,no / Note: wet days, mostly": "a,b,y / p,u,yes / q,v,no",
    "学号,成绩,,及格 / ,语文,数学, / 1,85,90,是 / 2,55,40,否 / 3,70,80,是": (
        "语文*,数学*,及格 / 85,90,是 / 55,40,否 / 70,80,是"
    ),
    "x;w;y / 1,697;65,5;p / 1,750;70;q": "x*,w*,y / 1.697,65.5,p / 1.75,70,q",
    "x\tw\ty / 1.697\t6,5\tp / 1.751\t7\tq": "x*,w*,y / 1.697,6.5,p / 1.751,7,q",
    "name,h,y / Ann,3,A / Bob,1,B / Max,2,B+": "h*,y / 3,A / 1,B / 2,B+",
    "a,b,y / p,u,yes / q,v,no / r,w,": "a,b,y / p,u,yes / q,v,no / r,w,nan",
    "a,y / p,u / p,u / p,u /  / q,v / q,v / q,v": "a,y / p,u / p,u / p,u / q,v / q,v / q,v",
    "a,Notes,y / p,ill today,u / q,late,v / p,,u": "a,y / p,u / q,v / p,u",
    "d = [[1, 1, 'yes'], [1, 0, 'no'], [0, 1, 'no']] / test = [7, 8]": FISH,
    "a,b / --,-- / ++,- / +,+": "a,b / --,-- / ++,- / +,+",
    "[1, 1, 'yes'], / [1, 0, 'no'], / [0, 1, 'no']": FISH,
    "(1, 1, yes) / (1, 0, no) / (0, 1, no)": FISH,
    "x = np.array([  # fish /  [1, 1, 'yes'], /  [1, 0, 'no'], [0, 1, 'no']])": FISH,
    "def make(): /     d = [[1, 'yes'], [0, 'no']] /     labels = ['fins']"
    " /     return d, labels": ("fins*,class / 1,yes / 0,no"),
    "[['sky','heat','go'], ['sun',21,'yes'], ['light rain',9,'no'], ['sun',18,'no']]": WALKS,
    "go\tsky\theat\twho / d\td\tc\ts / class\t\t\tmeta / yes\tsun\t21\tA / no\tlight rain\t9\tB"
    " / no\tsun\t18\tC": WALKS,
    r"\begin{tabular}{lrl} / \hline / sky & heat & \textbf{go} \\ \hline / sun & $21$ & yes \\"
    r" / light rain & 9 & no \\ / sun & 18 & no \\ / \end{tabular}": WALKS,
    "sky         heat  go / sun         21    yes / light rain  9     no / sun  18  no": WALKS,
    "// my walks, in May, all / sky,heat,go / sun,21,yes // fine"
    " / light rain,9,no / sun,18,no": WALKS,
    "|sky|heat|**go**| / |-|-:|:-| / |sun|21|**yes**| / |light rain|9|no| / |sun|18|no|": WALKS,
    "@relation w / @attribute sky{sun,'light rain'} % up / @attribute\theat\treal [0,50]"
    " / @attribute go {yes,no} / @data / sun\t21\tyes"
    " / 'light rain',9,no % wet / {1 18, 2 no}": WALKS,
    "@relation w / @attribute x integer / @attribute c{a,b} / @data / 1.2,a / 1.9,b": (
        "x*,c / 1.2,a / 1.9,b"
    ),
    "Tid,car,pay,moves / 1,y,52K,no / 2,n,31K,no / 3,y,90K,yes": (
        "car,pay*,moves / y,52,no / n,31,no / y,90,yes"
    ),
    "x,a,y / $50,p,u / -$40,p,v / $7,q,u": "x*,a,y / 50,p,u / -40,p,v / 7,q,u",
    "x,a,y / 120 mmHg,p,u / 95 mmHg,p,v / 80 mmHg,q,u": "x*,a,y / 120,p,u / 95,p,v / 80,q,u",
    "x,a,y / 08:00,p,u / 09:30,p,v / 11:00,q,u": "x,a,y / 08:00,p,u / 09:30,p,v / 11:00,q,u",
    "class,soil,light / a,wet,low / b,dry,low / a,wet,high": (
        "soil,light,class / wet,low,a / dry,low,b / wet,high,a"
    ),
    "Stunden;Fehltage;Note / 10;7;2 / 4;9;4"
    " / 12;0;1": "Stunden*,Fehltage*,Note* / 10,7,2 / 4,9,4 / 12,0,1",
    "a,b,,play / p,u,,yes / q,u,,no / p,v,,no": "a,b,play / p,u,yes / q,u,no / p,v,no",
    "credit,income,approved / Good,50,1 / Poor,20,0 / Average,40,1": (
        "credit,income*,approved* / Good,50,1 / Poor,20,0 / Average,40,1"
    ),
    "name,mark,pass / Ann,70,1 / Bo,40,0 / Max,70,1": "mark*,pass* / 70,1 / 40,0 / 70,1",
    "a,b,x,y / p,u,1.5,0 / p,v,3,1 / ,,4.5,0": "a,b,x*,y* / p,u,1.5,0 / p,v,3,1 / nan,nan,4.5,0",
    "length,urgent,spam / 120,urgent,spam / 80,normal,ham / 95,urgent,ham": (
        "length*,urgent,spam / 120,urgent,spam / 80,normal,ham / 95,urgent,ham"
    ),
    "g,y / AA,p / Aa,p / aa,q / unknown,q": "g,y / AA,p / Aa,p / aa,q / unknown,q",
    "v,y / 3.1,p / 3.10,q / 3.9,p": "v,y / 3.1,p / 3.10,q / 3.9,p",
    'zip,y / "01234",p / "1234",q / "1234",q': "zip,y / 01234,p / 1234,q / 1234,q",
    "x\ty / 1.697\tp / 2.345\tq": "x*,y / 1.697,p / 2.345,q",
    "sky,heat,go / sun,21, / rain,9, / sun,18,": "sky,heat*,go / sun,21,nan"
    " / rain,9,nan / sun,18,nan",
    "flat,price / a,10.5 / b,20 / a,30 / Total,60.5": "flat,price* / a,10.5 / b,20 / a,30",
}


@pytest.mark.parametrize("rows", MEANT)
def test_file_gives_the_table_that_was_meant(rows):
    assert shown(table(rows)) == MEANT[rows]


ASKED = {
    "pay;ok / 45.000;ja / 52.500;nein / 980;nein": "pay*,ok / 45000,ja / 52500,nein / 980,nein",
    "pay\tok / 45.000\tja / 980\tnein": "pay*,ok / 45000,ja / 980,nein",
    "soil,grows,count / wet,yes,12 / dry,no,3": "soil,count*,grows / wet,12,yes / dry,3,no",
    "legs,flies,name / 4,no,cat / 2,yes,bat / 8,no,crab": "legs*,flies / 4,no / 2,yes / 8,no",
    "class,sex,survived / 1st,f,yes / 3rd,m,no": "sex,survived,class / f,yes,1st / m,no,3rd",
    "size,urgent,spam / long,urgent,spam / short,calm,ham / long,calm,ham": (
        "size,urgent,spam / long,urgent,spam / short,calm,ham / long,calm,ham"
    ),
    'sky,go / sun,yes / ",no / ",yes / rain,no': "sky,go / sun,yes / sun,no / sun,yes / rain,no",
    "a,y,Remarks / p,u,checked / q,v,checked": "a,y / p,u / q,v",
    "a,y,why / p,u,ask Li / q,v, / p,v, ": "a,y / p,u / q,v / p,v",
    "a,x,y / p,10,u / q,20,v / Total,31,": "a,x*,y / p,10,u / q,20,v",
    "语文,及格 / 85,是 / 55,否 / 缺考,否": "语文*,及格 / 85,是 / 55,否 / nan,否",
    "a,x,y / p,85,u / q,55,v / 及格率,0.5,": "a,x*,y / p,85,u / q,55,v",
    "计数,年龄,买 / 64,青,否 / 128,中,是": "年龄,计数*,买 / 青,64,否 / 中,128,是",
    "x,y / 1.5,u / 2.5,v / about 3,u": "x*,y / 1.5,u / 2.5,v / nan,u",
}


@pytest.mark.parametrize("rows", ASKED)
def test_doubt_is_a_question_that_each_choice_settles(rows):
    with pytest.raises(Question) as asked:
        table(rows)
    tables = [shown(table(rows, **choice.keywords)) for choice in asked.value.choices]
    assert tables[0] == ASKED[rows] != tables[1]


def test_a_choice_adds_to_the_keywords_already_given():
    with pytest.raises(Question) as asked:
        table("a,x,y / 1,1.5,u / 2,2.5,v / 1,about 3,u", numeric="a")
    assert asked.value.choices[0].keywords == {"numeric": ["a", "x"]}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("sky,sun,sun,rain,rain / heat,21,18,9,12 / go,yes,no,no,yes", "on its side"),
        ("day,1,2,3,4 / sky,sun,sun,rain,fog / go,yes,no,no,yes", "on its side"),
        ("sky air heat go / sun dry 21 yes / light rain wet 9 no / sun dry 8 no", "two words"),
        ("d = [[1, 'a'], [open('made.txt', 'w'), 'b']]", "code and not a value"),
        ("Sky Cond Air Play / sun  hot  yes / sun  hot  no / fog  hot  no", "two words"),
        ("d = [[1, 'a'], [2, 'b']", "Python list"),
        ("d = [[1, 2, 'a'], / [1, 3, 'a'], / [2, 'b']]", "Line 3 has 2 cells"),
        ("X = [[0, 0], [1, 1], [1, 0]] / y = [0, 1, 1]", "y holds the classes"),
        ("d = [{'sky': 'sun', 'go': 'y'}, {'sky': 'fog', 'go': 'n'}]", "a dict"),
        ("wind,rain,go / wind,rain,go / calm,dry,stay", "column names or a row of data"),
        ("x,y / 1e400,a / 2,b", "line 2.*too large"),
    ],
)
def test_message_gives_the_real_cause(rows, cause):
    with pytest.raises(ValueError, match=cause):
        table(rows)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("晴", "gbk"), ("北京", "gbk"), ("20°C", "cp1252"), ("£5", "cp1252"), ("café", "cp1252")],
)
def test_one_foreign_word_is_right_or_is_offered(word, encoding):
    content = f"x,y\nsun,yes\n{word},no\nsun,no\n".encode(encoding)
    try:
        frame = dl.read(io.BytesIO(content))
    except Question as question:
        frame = dl.read(io.BytesIO(content), **dict(question.choices)[word])
    assert frame["x"].tolist() == ["sun", word, "sun"]


@pytest.mark.parametrize(
    ("rows", "encoding", "is_asked"),
    [
        ("météo,été\nélevée,à\nfraîche,é", "utf-8", False),
        ("t,y\n20°C,£5\nwarm,café", "utf-8", False),
        ("姓氏,结果\n艾·力,是\n王,—", "gbk", False),
        ("姓氏,结果\n堃,是\n玥,否", "gbk", True),
        ("天氣,出門\n晴,是\n雨,否", "big5", True),
        ("날씨,외출\n맑음,예\n비,아니오\n흐림,예", "cp949", True),
        ("Größe,y\ngroß,ja\nklein,nein", "cp1252", True),
    ],
)
def test_text_is_read_or_its_words_are_offered(rows, encoding, is_asked):
    content, keywords = rows.encode(encoding), {}
    if is_asked:
        with pytest.raises(Question) as asked:
            dl.read(io.BytesIO(content))
        [keywords] = [k for label, k in asked.value.choices if label.split(",")[0] in rows]
    assert dl.read(io.BytesIO(content), **keywords).equals(table(rows))


def test_workbook_keeps_numbers_as_numbers_and_text_as_text():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ["x", "tags", "y"], [1.697, "1,2", "p"], [45.5, "2,3", "q"], [980, "1,2", "p"]:
        book.active.append(row)
    book.save(content)
    frame = dl.read(io.BytesIO(content.getvalue()))
    assert frame.values.tolist() == [[1.697, "1,2", "p"], [45.5, "2,3", "q"], [980, "1,2", "p"]]


def test_numbers_that_a_workbook_stores_as_text_are_asked_about():
    marks = [[f"{mark},5", "pq"[mark % 2]] for mark in range(6)]
    content = rows_bytes([["x", "y"], *marks], "xlsx")
    with pytest.raises(Question, match="stored as text") as asked:
        dl.read(io.BytesIO(content))
    assert dl.read(io.BytesIO(content), **asked.value.choices[0].keywords)["x"].sum() == 18
    one_slip = rows_bytes([["x", "y"], [7, "p"], [8.25, "q"], marks[0]], "xlsx")
    assert dl.read(io.BytesIO(one_slip))["x"].tolist() == [7, 8.25, 0.5]


def test_data_file_takes_its_names_file_unless_that_is_prose(tmp_path):
    path = tmp_path / "walks.data"
    path.write_text("| May\n" + "sun, 1, 7, yes.\nrain, 2, 8, no.\n" * 60)
    names = "yes, no. | classes\n\nsky: sun,\n rain.\nheat: continuous.\nday: ignore.\n"
    path.with_suffix(".names").write_text(names)
    assert shown(dl.read(path).head(2)) == "sky,heat*,class / sun,1,yes / rain,2,no"
    path.write_text("5.1,3.5,setosa\n4.9,3.0,virginica\n" * 75 + "\n")
    path.with_suffix(".names").write_text("1. Title: Flowers\n\n2. Sources: a garden.\n")
    assert dl.read(path).shape == (150, 3)


def test_count_column_weighs_the_rows():
    counted = table("soil,grows,count / wet,yes,3 / wet,no,1 / dry,no,2 / x,y,0", weights="count")
    repeated = counted.loc[counted.index.repeat(counted["count"]), ["soil", "grows"]]
    assert str(dl.id3(counted)) == str(dl.id3(counted, weights="count")) == str(dl.id3(repeated))


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1], "row 1 has -1"), ([1], "1 numbers for 2"), ([0, 0], "zero"), ("n", "no column 'n'")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        encode([["a", "p"], ["b", "q"]], weights=weights)


def test_test_file_is_matched_however_it_is_spelt():
    tree = dl.id3(table("sky,go / Sunny,yes / Sunny,yes / sunny,yes / Rain,no"))
    assert tree.score(table("sky,go / sunny,YES / sunny,YES / Sunny,YES / rain,no")) == 1
    assert tree.predict([["SUNNY "], ["rain"]]) == ["yes", "no"]


def test_values_that_training_kept_apart_are_not_matched_loosely():
    tree = dl.id3([["AA", "p"], ["Aa", "q"], ["007", "q"]])
    with pytest.warns(UserWarning, match="2 "):
        tree.predict([["aa"], ["7"], ["Aa"]])


def test_other_units_are_refused():
    tree = dl.id3(table("wait,go / 20 min,yes / 90 min,no"))
    assert tree.predict([["25 mins"], [80]]) == ["yes", "no"]
    for rows in [["1 h"]], table("wait,go / 1 h,no / 2 h,no"):
        with pytest.raises(ValueError, match="'min' in training, but here it is in 'h'"):
            tree.predict(rows)


def test_labelled_rows_are_matched_by_name():
    tennis = dl.load("tennis")
    tree, rows = dl.id3(tennis), [row.iloc[::-1] for _, row in tennis.iterrows()]
    assert tree.predict(rows) == tennis["play"].tolist()
    three = dl.read(text=tennis.loc[[1, 3, 4]].to_csv(index=False))
    assert tree.predict(three) == tree.predict(three.set_index("outlook")) == ["no", "yes", "yes"]


@pytest.mark.parametrize("n_rows", [10, 20_000])
def test_amount_is_not_a_class(n_rows):
    prices = table("size,price / " + " / ".join(f"{n % 7},{100 + 3 * n}" for n in range(n_rows)))
    with pytest.raises(ValueError, match=r"amount.*dl.regression_tree.*categorical=\['price'\]"):
        dl.id3(prices)
    assert encode(prices, amounts=True).labels[1] == 103


def test_regression_cuts_small_whole_numbers():
    points = [[1, 1.0], [2, 1], [3, 5], [4, 5]]
    assert dl.regression_tree(points).predict([[9]]) == [5]
    assert not encode(points, categorical=0, amounts=True).schema.features[0].is_numeric
    with pytest.raises(ValueError, match="should hold numbers.*dl.cart"):
        dl.regression_tree(dl.load("tennis"))


def test_insisting_on_classes_works_up_to_the_limit():
    prices = pd.DataFrame({"size": range(251), "price": range(5, 256)})
    assert dl.id3(prices[:10], categorical="price").n_leaves == 10
    with pytest.raises(ValueError, match="251 classes, and the limit is 250"):
        dl.id3(prices, categorical="price")


@pytest.mark.parametrize("other", [1, 1.5])
def test_number_too_large_is_named(other):
    with pytest.raises(ValueError, match="too large.*row 1"):
        dl.id3([[other, "p"], [10**400, "q"]])


def test_categories_match_where_a_test_file_makes_them_look_like_numbers():
    tree = dl.id3(table("stay,go / none,no / 1 week,yes / 2 weeks,no / none,no / all year,yes"))
    assert tree.predict(table("stay,go / 2 weeks,no / 1 week,yes")) == ["no", "yes"]
