"""Text with each field at a fixed place."""

import pytest

TABLE = """\
id  home town      total
 1  São Paulo        3.5
22  Los Angeles
 3                 120.5
"""
ROWS = [
    {"id": 1, "home town": "São Paulo", "total": 3.5},
    {"id": 22, "home town": "Los Angeles", "total": None},
    {"id": 3, "home town": None, "total": 120.5},
]


def read(weir, content, *options):
    return weir.rows("-f", weir.write("t.txt", content), "--format", "fixed", *options)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n") + "  \r\n",
        TABLE.replace("total\n", "total\n--  -----------    -----\n"),
        "Sales by town, in thousands\n\n" + TABLE,
    ],
)
def test_columns_are_found_from_the_gaps(weir, content):
    assert read(weir, content) == ROWS


def test_given_widths_count_characters(weir):
    rows = read(weir, "é1x2024\nab 0007\n", "--widths", "2,1,4", "--no-header", "--no-infer")
    assert [list(row.values()) for row in rows] == [["é1", "x", "2024"], ["ab", None, "0007"]]


def test_text_past_the_widths_is_never_cut_off(weir):
    path = weir.write("t.fwf", "a b\n1 2\n3 456\n")
    assert "line 3" in weir.fails("run", "-f", path, "--widths", "2,1")
    assert weir.rows("-f", path, "--widths", "2,*")[-1] == {"a": 3, "b": 456}


def test_a_footer_is_left_out(weir):
    assert read(weir, TABLE + "(3 rows in all, by town)\n", "--skip-footer", 1) == ROWS


def test_late_long_values_may_use_the_gap_but_not_cross_it(weir):
    start = "name       n\n" + "ab         1\n" * 30_000
    late = "Mary Ann   2\nab   7654321\n"
    output = weir("run", "-f", weir.write("t.fwf", start + late)).out
    assert output.endswith("Mary Ann,2\nab,7654321\n")
    message = weir.fails("run", "-f", weir.write("t.fwf", start + "Bartholomew3\n"))
    assert "line 30002" in message and "--widths" in message
