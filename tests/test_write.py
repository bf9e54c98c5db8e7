import csv
import io

import openpyxl
import pandas as pd
import pytest

from dtree_lab.data.builtin import TABLES, load
from dtree_lab.data.read import read
from dtree_lab.data.write import save_table, table_bytes

RISKY = ["=1+1", "+x", "@x", "-a", "0-10", "007", "1/2", "Mar 5", "true"]
ODD = ["晴", 'a "b"', "x,y", "x;y", "a\\b", "<b>x</b>", "$$", "None", "R&D"]
TABLE = pd.DataFrame({"=risky": RISKY, "odd": ODD, "size": -1.5, "类别": list("是否是" * 3)})


@pytest.fixture(params=[".csv", ".xlsx"])
def saved_and_read(request, tmp_path):
    def round_trip(table):
        save_table(table, path := tmp_path / f"表{request.param}")
        return read(path)

    return round_trip


@pytest.mark.parametrize("name", TABLES)
def test_built_in_table_reads_back(saved_and_read, name):
    pd.testing.assert_frame_equal(saved_and_read(load(name)), load(name))


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(9),
        pd.Index([1, 1, 2, 3, 3, 3, 4, 5, 9]),
        pd.Index(range(11, 20), name="编号"),
        pd.Index(range(90, 0, -10), name="desk"),
        pd.Index(list("abcdefghi"), name="pupil"),
        pd.Index([f"00{number}" for number in range(9)], name="id"),
    ],
)
def test_odd_text_and_row_names_read_back(saved_and_read, index):
    table = TABLE.set_axis(index)
    pd.testing.assert_frame_equal(saved_and_read(table), table)


def test_numbered_columns_read_back_as_a_header(saved_and_read):
    table = pd.DataFrame([[1, 1, "yes"], [1, 0, "no"], [0, 1, "no"]])
    assert saved_and_read(table).equals(table.rename(columns=str))


def test_text_that_means_something_in_a_workbook_reads_back(saved_and_read):
    words = ["<r>x</r>", "_x0041_", "{=A1}", "http://a.b", "<r><t>&</t></r>", "<r>x</r>"]
    table = pd.DataFrame({"word": words, "windy": [True, False] * 3, "y": list("aabbab")})
    again = saved_and_read(table)
    assert again["word"].tolist() == words
    assert again["windy"].str.lower().tolist() == ["true", "false"] * 3


def test_table_too_large_for_a_sheet_is_refused():
    with pytest.raises(ValueError, match="Save it as .csv"):
        table_bytes(pd.DataFrame({"x": range(2**20), "y": 0}), ".xlsx")


def test_workbook_holds_text_as_text_and_numbers_as_numbers():
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(TABLE, ".xlsx"))).active
    assert [(c.value, c.data_type) for c in sheet["B"]] == [(t, "s") for t in ["=risky", *RISKY]]
    assert sheet["D2"].value == -1.5


def test_csv_is_marked_as_utf8_and_shields_only_what_excel_would_convert():
    text = table_bytes(TABLE, "csv").decode()
    assert text.startswith("\ufeff")
    _, risky, odd, size, _ = zip(*csv.reader(io.StringIO(text[1:])), strict=True)
    assert list(risky) == [f"\t{word}" for word in ["=risky", *RISKY]]
    assert (list(odd[1:]), size[1]) == (ODD, "-1.5")


def test_other_formats_are_refused_before_anything_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"\.xlsx or \.csv, not as '\.xls'"):
        save_table(TABLE, tmp_path / "table.xls")
    assert not list(tmp_path.iterdir())
