"""Workbooks that weir writes, as openpyxl and calamine read them."""

import json
from datetime import datetime, time

import openpyxl
import pytest
from python_calamine import CalamineWorkbook


def write(weir, content, *options, name="in.csv", **more):
    weir("run", "-f", weir.write(name, content), "-e", "out.xlsx", *options, **more)
    return weir.folder / "out.xlsx"


def test_values_keep_their_types(weir):
    cells = {
        "-12": -12,
        "0.30000000000000004": 0.30000000000000004,
        "true": True,
        "": None,
        "007": "007",
        "2024-01-31": datetime(2024, 1, 31),
        "1900-02-28": datetime(1900, 2, 28),
        "2024-01-31T10:00:00.25": datetime(2024, 1, 31, 10, 0, 0, 250000),
        "2024-01-31T10:00:00Z": datetime(2024, 1, 31, 10),
        "06:30:00": time(6, 30),
    }
    names = [f"c{i}" for i in range(len(cells))]
    path = write(weir, f"{','.join(names)}\n{','.join(cells)}\n", "--out", "sheet=A & B")
    assert list(openpyxl.load_workbook(path)["A & B"].values) == [(*names,), (*cells.values(),)]
    assert weir.rows("-f", path) == weir.rows("-f", "in.csv")


@pytest.mark.parametrize(
    "text",
    [
        "9007199254740993",
        "91234567890123456.789",
        "1899-12-31",
        "2024-01-31T10:00:00.000001",
        "=1+1",
        "#N/A",
    ],
)
def test_what_excel_would_change_stays_text(weir, text):
    cell = openpyxl.load_workbook(write(weir, f"v\n{text}\n")).active["A2"]
    assert (cell.value, cell.data_type) == (text, "s")


def test_any_text_survives(weir):
    texts = [" <a> & b ", "a\r\nb\tc", "\x01\x1b", "_x0041_", "😀\uffff", ""]
    lines = "".join(json.dumps({"n": 1, "s": text}) + "\n" for text in texts)
    path = write(weir, lines, name="in.jsonl")
    assert [row["s"] for row in weir.rows("-f", path)] == texts
    assert [row[1] for row in openpyxl.load_workbook(path).active.values][1:3] == texts[:2]


def test_pieces_from_several_threads_make_one_sheet(weir):
    rows = [[i, f"row {i}"] for i in range(20_000)]
    content = "n,s\n" + "".join(f"{n},{s}\n" for n, s in rows)
    path = write(weir, content, "--chunk-size", 10_000, "--threads", 3)
    assert CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()[1:] == rows


def test_a_text_too_long_for_a_cell_is_a_bad_row(weir):
    content = f"n,s\n1,{'é' * 32767}\n2,{'x' * 32768}\n3,c\n"
    assert "32,767" in weir.fails("run", "-f", weir.write("in.csv", content), "-e", "out.xlsx")
    path = write(weir, content, "--on-error", "skip", code=1)
    assert [row[0] for row in openpyxl.load_workbook(path).active.values] == ["n", 1, 3]


def test_one_row_past_the_limit_is_an_error(weir):
    path = write(weir, "n\n" + "1\n" * 1_048_575)
    path.unlink()
    assert "1,048,576" in weir.fails("run", "-f", "in.csv", "--no-header", "-e", path)
    assert not path.exists()


def test_a_table_without_rows_keeps_its_header(weir):
    assert list(openpyxl.load_workbook(write(weir, "a,b\n")).active.values) == [("a", "b")]
