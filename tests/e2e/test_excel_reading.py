"""Workbooks from openpyxl and xlwt, and handmade ones for what those cannot write."""

import io
import json
import struct
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

BOTH = pytest.mark.parametrize("kind", ["xlsx", "xls"])
TABLE = [["sku", "what"], [1, "nut"], [2, "bolt"]]
ROWS = [{"sku": 1, "what": "nut"}, {"sku": 2, "what": "bolt"}]
FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


def placed(rows):
    """Each cell's row, column, value and number format. A cell may be (value, format)."""
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if isinstance(cell, tuple):
                yield r, c, *cell
            elif cell is not None:
                yield r, c, cell, FORMATS.get(type(cell), "General")


def save_xlsx(path, sheets, hidden, mac):
    book = openpyxl.Workbook()
    book.remove(book.active)
    if mac:
        book.epoch = CALENDAR_MAC_1904
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for r, c, value, code in placed(rows):
            sheet.cell(r + 1, c + 1, value).number_format = code
    book.save(path)


def save_xls(path, sheets, hidden, mac):
    book = xlwt.Workbook()
    book.dates_1904 = mac
    styles = {}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for r, c, value, code in placed(rows):
            if value == "#N/A":
                sheet.row(r).set_cell_error(c, "#N/A!")
            else:
                sheet.write(r, c, value, styles.setdefault(code, xlwt.easyxf("", code)))
    book.save(path)


def workbook(weir, kind, sheets, hidden=(), mac=False):
    path = weir.folder / f"book.{kind}"
    sheets = sheets if isinstance(sheets, dict) else {"Data": sheets}
    (save_xlsx if kind == "xlsx" else save_xls)(path, sheets, hidden, mac)
    return path


@BOTH
@pytest.mark.parametrize("mac", [False, True])
def test_cells_keep_their_types(weir, kind, mac):
    moment = datetime(2024, 1, 31, 10, 0, 59)
    cells = {
        "whole": (-7, -7),
        "cents": (12.34, 12.34),
        "third": (1 / 3, 1 / 3),
        "flag": (True, True),
        "code": ("12", "12"),
        "words": (" <é> & 😀\n", " <é> & 😀\n"),
        "day": (date(2024, 1, 1), "2024-01-01"),
        "moment": (moment, "2024-01-31T10:00:59"),
        "clock": (time(6, 30), "06:30:00"),
        "serial": ((45292, '0 "days"'), 45292),
        "styled": ((45292, "[$-409]d-mmm-yy;@"), "2028-01-02" if mac else "2024-01-01"),
        "span": ((1.5, "[h]:mm"), "36:00:00"),
    }
    path = workbook(weir, kind, [list(cells), [cell for cell, _ in cells.values()]], mac=mac)
    assert weir.rows("-f", path) == [{name: value for name, (_, value) in cells.items()}]
    assert weir.types(path)["day"] == "date"


@BOTH
def test_early_dates_allow_for_the_leap_day_that_never_was(weir, kind):
    path = workbook(weir, kind, [["d"], *([(serial, "d/m/yyyy")] for serial in (1, 59, 60, 61))])
    days = [row["d"] for row in weir.rows("-f", path)]
    assert days == ["1900-01-01", "1900-02-28", "1900-02-29", "1900-03-01"]


@BOTH
def test_sheets_are_chosen_by_visibility_name_position_or_pattern(weir, kind):
    sheets = {"Old": [["n"], [0]], "Q1": [["n"], [1]], "Q2": [["m", "n"], [9, 2]]}
    path = workbook(weir, kind, sheets, hidden=["Old"])
    assert weir.rows("-f", path) == [{"n": 1}]
    assert weir.rows("-f", path, "--sheet", "old") == [{"n": 0}]
    assert weir.rows("-f", path, "--start-page", 2) == [{"m": 9, "n": 2}]
    assert weir.rows("-f", path, "--sheet", "*") == [{"n": 1, "m": None}, {"n": 2, "m": 9}]
    found = weir.rows("-f", path, "--sheet", "Q?", "-q", "SELECT _sheet, n FROM book")
    assert found == [{"_sheet": "Q1", "n": 1}, {"_sheet": "Q2", "n": 2}]
    assert "'Q1', 'Q2'" in weir.fails("run", "-f", path, "--sheet", "Q3")


@BOTH
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([["Stock report"], [], *TABLE], []),
        ([[], ["Stock"], *([None, None, *row] for row in TABLE)], []),
        ([*TABLE[:2], [], TABLE[2]], []),
        ([["a", "b"], [7, 8], *TABLE], ["--header-row", 3]),
        ([*TABLE, [], ["Total", 3]], ["--skip-footer", 1]),
        ([[5, 5], *([5, *row, 5] for row in TABLE), [5, 5]], ["--range", "B2:C4"]),
        ([[5, *row, 5] for row in TABLE], ["--range", "Data!$B:$C"]),
    ],
)
def test_the_table_is_found_in_the_sheet(weir, kind, rows, options):
    assert weir.rows("-f", workbook(weir, kind, rows), *options) == ROWS


def test_a_sheet_without_a_header_loses_no_row(weir):
    assert len(weir.rows("-f", workbook(weir, "xlsx", TABLE[1:]))) == 2
    assert len(weir.rows("-f", workbook(weir, "xlsx", TABLE), "--header-row", 0)) == 3


@BOTH
def test_far_and_late_cells_become_columns(weir, kind):
    rows = [[None, "a", None, None, "d"], *[[None, 1, None, None, 2]] * 300, [7, 3, *[None] * 4, 9]]
    found = weir.rows("-f", workbook(weir, kind, rows))
    assert found[0]["d"] == 2
    assert {k: v for k, v in found[-1].items() if v} == {"a": 3, "_c5": 9, "_A": 7}


@BOTH
def test_an_error_cell_is_a_bad_row_unless_it_is_named(weir, kind):
    path = workbook(weir, kind, [["a", "b"], [1, 2], [3, "#N/A"]])
    message = weir.fails("run", "-f", path)
    assert "B3" in message and "--null '#N/A'" in message
    assert weir.rows("-f", path, "--null", "#N/A") == [{"a": 1, "b": 2}, {"a": 3, "b": None}]
    skipping = ["--on-error", "skip", "--error-log", "log"]
    assert weir.rows("-f", path, *skipping, code=1) == [{"a": 1, "b": 2}]
    assert json.loads((weir.folder / "log").read_text())["record"] == {"a": 3, "b": "#N/A"}


@BOTH
def test_many_long_strings_arrive_on_a_pipe(weir, kind):
    texts = [("é€"[i % 2] + "x<" * (i % 50 * 40))[: i * 7 + 1] + str(i) for i in range(600)]
    path = workbook(weir, kind, [["s"], *([text] for text in texts)])
    assert [row["s"] for row in weir.rows("-f", "-", stdin=path.read_bytes())] == texts


@BOTH
def test_a_workbook_cut_short_is_refused(weir, kind):
    path = workbook(weir, kind, TABLE)
    path.write_bytes(path.read_bytes()[:2000])
    assert "cut short" in weir.fails("run", "-f", path)


def with_sheet_xml(weir, xml):
    path = weir.folder / "made.xlsx"
    with (
        zipfile.ZipFile(workbook(weir, "xlsx", TABLE)) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))
    return path


def sheet_xml(cells):
    return f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"


def test_every_spelling_of_a_cell_is_read(weir):
    cells = {
        "<c><f>1+1</f><v>2</v></c>": 2,
        '<c t="str"><f>A1&amp;"x"</f><v>2&#x78;_x000D_</v></c>': "2x\r",
        '<c t="str"><f>""</f><v></v></c>': None,
        "<c><v>1.1000000000000001</v></c>": 1.1,
        "<c><v>1E+3</v></c>": 1000,
        "<c t = 'b'>\n <!-- > --> <v> 0 </v></c >": False,
        '<x:c t="d"><x:v>2024-01-31T10:00:00</x:v></x:c>': "2024-01-31T10:00:00",
        "<c/>": None,
        '<c t="inlineStr"><is><r><t>a</t></r><r><t><![CDATA[<b>]]></t></r>'
        "<rPh><t>aid</t></rPh></is></c>": "a<b>",
    }
    [row] = weir.rows("-f", with_sheet_xml(weir, sheet_xml("".join(cells))), "--no-header")
    assert list(row.values()) == list(cells.values())


def test_a_formula_without_a_result_is_null_with_a_warning(weir):
    done = weir("run", "-f", workbook(weir, "xlsx", [["a", "b"], [1, "=A2"]]))
    assert done.out == "a,b\n1,\n" and "B2" in done.err


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (sheet_xml("<c><v>1</v></c>")[:-24], "cut short"),
        (sheet_xml('<c t="s"><v>99</v></c>'), "string"),
        (sheet_xml('<c r="ZZZZ1"><v>1</v></c>'), "XFD"),
        ('<!DOCTYPE w [<!ENTITY e "x">]>' + sheet_xml("<c><v>&e;</v></c>"), "DTD"),
    ],
)
def test_a_broken_sheet_is_refused(weir, xml, message):
    assert message in weir.fails("run", "-f", with_sheet_xml(weir, xml))


def test_a_wrong_checksum_is_refused(weir):
    path = workbook(weir, "xlsx", TABLE)
    with zipfile.ZipFile(path) as package:
        checksum = struct.pack("<I", package.getinfo("xl/worksheets/sheet1.xml").CRC)
    path.write_bytes(path.read_bytes().replace(checksum, b"none"))
    assert "damaged" in weir.fails("run", "-f", path)


def record(kind, layout="", *values, tail=b""):
    body = struct.pack("<" + layout, *values) + tail
    return struct.pack("<HH", kind, len(body)) + body


def test_an_excel_5_sheet_with_formula_results_in_any_order(weir):
    def start(offset):
        return (
            record(0x809, "HH", 0x500, 5)
            + record(0x42, "H", 1251)
            + record(0x85, "IHB", offset, 0, 1, tail=b"S")
            + record(0x0A)
        )

    sheet = [
        record(0x809, "HH", 0x500, 16),
        record(0x06, "HHHd", 0, 2, 0, 2.5),
        record(0x06, "HHH", 0, 0, 0, tail=b"\0\0\0\0\0\0\xff\xff"),
        record(0x207, "H", 3, tail="мир".encode("cp1251")),
        record(0x06, "HHH", 0, 1, 0, tail=b"\1\0\1\0\0\0\xff\xff"),
        record(0x809, "HH", 0x500, 32) + record(0x203, "HHHd", 0, 0, 0, 9) + record(0x0A),
        record(0x0A),
    ]
    container = io.BytesIO()
    xlwt.CompoundDoc.XlsDoc().save(container, start(len(start(0))) + b"".join(sheet))
    path = weir.write("old.xls", container.getvalue())
    assert weir.rows("-f", path, "--no-header") == [{"_c0": "мир", "_c1": True, "_c2": 2.5}]


def test_a_totals_row_is_kept_with_a_warning(weir):
    done = weir("run", "-f", workbook(weir, "xlsx", [["what", "n"], ["nut", 3], ["Total", 3]]))
    assert done.out.endswith("Total,3\n") and "--skip-footer 1" in done.err


def test_an_empty_first_sheet_gives_a_warning(weir):
    done = weir("run", "-f", workbook(weir, "xlsx", {"Cover": [], "Data": TABLE}))
    assert done.out == "" and "'Cover'" in done.err and "--sheet" in done.err


def test_a_note_on_the_first_sheet_gives_a_warning(weir):
    path = workbook(weir, "xlsx", {"Cover": [["Exported from the shop"]], "Data": TABLE})
    assert "--sheet" in weir("run", "-f", path).err
    assert weir("run", "-f", path, "--sheet", "Cover").err == ""
