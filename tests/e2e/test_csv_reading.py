"""The grammar of delimited text: quotes, line ends, ragged rows, and chunk edges."""

import csv
import io
import json
import random
from decimal import Decimal

import pytest

KERNELS = pytest.mark.parametrize("env", [{}, {"WEIR_NO_SIMD": "1"}], ids=["vector", "portable"])


def cells(weir, content, *options, name="t.csv", **more):
    rows = weir.rows("-f", weir.write(name, content), "--no-infer", *options, **more)
    return [list(row.values()) for row in rows]


def rejects(weir, content, *options, **more):
    """The rows that are kept, and the error log's entries."""
    log = weir.folder / "log.jsonl"
    log.unlink(missing_ok=True)
    rows = cells(weir, content, "--on-error", "skip", "--error-log", log, *options, code=1, **more)
    return rows, [json.loads(line) for line in log.read_text().splitlines()]


def test_a_late_fraction_widens_the_column(weir):
    path = weir.write("t.csv", "qty\n" + "3\n" * 500_000 + "2.75\n")
    lines = weir("run", "-f", path, "-t", "jsonl").out.splitlines()
    assert (len(lines), lines[0], lines[-1]) == (500_001, '{"qty":3.0}', '{"qty":2.75}')


def test_a_late_huge_integer_keeps_its_digits(weir):
    path = weir.write("t.csv", "n\n" + "5\n" * 500_000 + "18446744073709551615\n")
    assert weir("run", "-f", path, "-t", "jsonl").out.endswith('{"n":18446744073709551615}\n')


def test_a_late_quoted_field_is_one_value(weir):
    path = weir.write("t.csv", "id,s\n" + "1,a\n" * 500_000 + '2,"b,c"\n')
    assert weir("run", "-f", path, "-t", "jsonl").out.endswith('{"id":2,"s":"b,c"}\n')


@pytest.mark.parametrize("options", [[], ["--column", "amt:decimal(20,3)"]])
def test_a_long_decimal_keeps_every_digit(weir, options):
    path = weir.write("t.csv", "amt\n91234567890123456.789\n")
    assert weir.rows("-f", path, *options, exact=True) == [
        {"amt": Decimal("91234567890123456.789")}
    ]


@KERNELS
@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('id,item\n1,5" nail\n2,bolt\n', [["1", '5" nail'], ["2", "bolt"]]),
        ('id,item\n1,5"" x 3"\n2,"a,b"\n', [["1", '5"" x 3"'], ["2", "a,b"]]),
        ('id,item\n1,"Big" Joe\n2,"b" \n', [["1", '"Big" Joe'], ["2", "b"]]),
        ('id,item\n1,""\n2,\n3,""""', [["1", ""], ["2", None], ["3", '"']]),
        ('id,item\r1,"a\rb"\r2,c\r', [["1", "a\rb"], ["2", "c"]]),
        ("id,item\r\n\r\n1,a\n   \n2,b\r\n\n\n", [["1", "a"], ["2", "b"]]),
        ("id,item\n1,a\0b\n", [["1", "a\0b"]]),
        ("id,item\n1,a,\n2,b,\n", [["1", "a"], ["2", "b"]]),
        ("id,item,\n1,a\n2,b\n", [["1", "a"], ["2", "b"]]),
        ("id,item,\n1,a,\n", [["1", "a", None]]),
        ("id,item\n1,a\n,\n2,b\n,\n", [["1", "a"], [None, None], ["2", "b"], [None, None]]),
        ('id\r\n1\r\n\r\n""\r\n\r\n', [["1"], [None], [""], [None]]),
        ("id,item\n", []),
        ("", []),
    ],
)
def test_fields_are_read_as_meant(weir, env, content, rows):
    assert cells(weir, content, env=env) == rows


def test_names_may_span_lines_repeat_or_be_blank(weir):
    path = weir.write("t.csv", 'id,"net\nprice",,id,"a""b"\n1,9,8,7,6\n')
    assert weir.rows("-f", path) == [{"id": 1, "net\nprice": 9, "_c2": 8, "id_2": 7, 'a"b': 6}]


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ('id,s\n1,"a \\"b\\" c"\n', ["--escape", "\\"], [["1", 'a "b" c']]),
        ("id,s\n1,a\\,b\\\\ C:\\d\n", ["--escape", "\\"], [["1", "a,b\\ C:\\d"]]),
        ("id,s\n1,'a,''b'\n", ["--quotechar", "'"], [["1", "a,'b"]]),
        ('id,s\n1,"a\n2,b"\n', ["--quote", "none"], [["1", '"a'], ["2", 'b"']]),
        ('id||s\n1||a|b\n2||"c||d"\n', ["-d", "||"], [["1", "a|b"], ["2", "c||d"]]),
        ("id§s\n1§a¢\n", ["-d", "§"], [["1", "a¢"]]),
        ("id|s,t\n1|a,b\n", ["-d", "pipe"], [["1", "a,b"]]),
        ('// it"s\nid,s\n1,a\n// "\n2,b\n', ["--comment", "//"], [["1", "a"], ["2", "b"]]),
        ("id,s,t\n1\n2,b\n", ["--pad-rows"], [["1", None, None], ["2", "b", None]]),
        ("id,s\n1 , a \n2,b\n", ["--trim"], [["1", "a"], ["2", "b"]]),
        ("id,s\n1,a\n", ["--no-header"], [["id", "s"], ["1", "a"]]),
        ("id,s\n1,a\n", ["--header-row", "0"], [["id", "s"], ["1", "a"]]),
        ('"x\ny,z\nid,s\n1,a\n', ["--header-row", "3"], [["1", "a"]]),
        ("x\n1,a\n", ["--header-row", "2", "--no-header"], [["1", "a"]]),
    ],
)
def test_options_pin_the_dialect(weir, content, options, rows):
    assert cells(weir, content, *options) == rows


def test_a_space_delimiter_reads_a_process_list(weir):
    listing = 'USER   PID COMMAND\nroot     1 init  splash\n  ada 4012 sh -c "a, b\nbob 7\n'
    assert weir.rows("-f", "-", "-d", " ", stdin=listing) == [
        {"USER": "root", "PID": 1, "COMMAND": "init  splash"},
        {"USER": "ada", "PID": 4012, "COMMAND": 'sh -c "a, b'},
        {"USER": "bob", "PID": 7, "COMMAND": None},
    ]


@KERNELS
def test_ragged_rows_are_bad_rows_with_their_lines(weir, env):
    rows, log = rejects(weir, 'id,s\n1,"a\nb"\n\n2,b,extra\n3\n4,d\n5,e,\n', env=env)
    assert rows == [["1", "a\nb"], ["4", "d"]]
    assert [(entry["row"], entry["line"]) for entry in log] == [(2, 5), (3, 6), (5, 8)]
    assert log[0]["record"] == {"id": "2", "s": "b", "_c2": "extra"}
    assert "--pad-rows" in log[1]["message"]


def test_a_bad_row_leaves_the_output_untouched(weir):
    output = weir.write("out.csv", "before")
    message = weir.fails("run", "-f", weir.write("t.csv", "a,b\n1,2,3\n4,5,6\n"), "-e", output)
    assert "t.csv" in message and "line 2" in message
    assert output.read_text() == "before"


@KERNELS
def test_an_unclosed_quote_names_its_line(weir, env):
    path = weir.write("t.csv", 'id,s\n1,a\n2,"b\n3,c\n')
    assert "line 3: a quote opens" in weir.fails("run", "-f", path, "--on-error", "skip", env=env)


@KERNELS
def test_a_lost_quote_cannot_swallow_rows_silently(weir, env):
    rows, log = rejects(weir, 'id,s\n1,"a\n2,b\n3,"c"\n4,d\n', env=env)
    assert (rows, log[0]["line"]) == ([["4", "d"]], 2)


@pytest.mark.parametrize("size", [1, 7, 4096])
def test_the_footer_and_padding_are_left_out_at_any_chunk_size(weir, size):
    options = ["--chunk-size", size, "--report", "report.json"]
    table = "id,s\r\n1,a\r\n,\r\n,\r\n2,\r\n,\r\n,\r\n,\r\n"
    kept = [["1", "a"], [None, None], [None, None], ["2", None]]
    assert cells(weir, table, *options) == kept
    report = json.loads((weir.folder / "report.json").read_text())
    assert report["sources"][0]["blank_rows_skipped"] == 3
    assert len(cells(weir, table, "--keep-blank-rows", *options)) == 7
    footer = 'Total,3\r\n\r\n"Source:\r\nus"\r\n\r\n'
    assert cells(weir, table + footer, "--skip-footer", 2, *options) == kept


def random_table(seed, count):
    """Text with every kind of field and line end; its rows; and the line where each starts."""
    chance = random.Random(seed)
    text, rows, lines = "id,a,b\n", [], []
    for number in range(count):
        row, spelt = [str(number)], [str(number)]
        for _ in range(2):
            value = "".join(chance.choices('ab é€😀",\n\r', k=chance.choice([0, 1, 3, 9, 70])))
            if chance.random() < 0.5:
                value = "x" + value.translate({ord(mark): None for mark in ",\n\r"})
                spelt.append(value)
            else:
                spelt.append('"' + value.replace('"', '""') + '"')
            row.append(value)
        rows.append(row)
        lines.append(len(text.encode().splitlines()) + 1)
        text += ",".join(spelt) + chance.choice(["\n", "\r\n", "\r", "\n\n"])
    return text, rows, lines


@KERNELS
def test_chunk_edges_at_every_offset_change_nothing(weir, env):
    text, rows, _ = random_table(1, 60)
    assert [row for row in csv.reader(io.StringIO(text, newline="")) if row][1:] == rows
    for size in [1, 2, 3, 5, 63, 64, 65, 127, 1000, 100_000]:
        options = ["--chunk-size", size, "--threads", 1 + size % 4]
        assert cells(weir, text, *options, env=env) == rows, size


@KERNELS
@pytest.mark.parametrize("size", [1, 300, 100_000])
def test_every_row_knows_its_line(weir, env, size):
    text, _, lines = random_table(2, 80)
    _, log = rejects(weir, text, "--column", "id:date", "--chunk-size", size, env=env)
    assert [(entry["row"], entry["line"]) for entry in log] == list(enumerate(lines, 1))


def test_the_vector_kernels_agree_with_the_portable_ones_on_noise(weir):
    chance = random.Random(3)
    noise = "".join(chance.choices('a,"\n\r', weights=[5, 4, 3, 2, 1], k=20_000))
    pinned = ["-d", ",", "--quote", '"', "--header-row", 1, "--chunk-size", 90, "--threads", 1]
    outcomes = []
    for env in [{}, {"WEIR_NO_SIMD": "1"}]:
        rows, log = rejects(weir, "x,y\n" + noise + 'a"a\n', *pinned, env=env)
        outcomes.append((rows, [(entry["row"], entry["line"], entry["record"]) for entry in log]))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0][0]) > 100


def test_a_query_reads_only_some_columns(weir):
    path = weir.write("t.csv", 'a,b,c\n1,"x""y",3\n4,z,6\n')
    assert weir.rows("-f", path, "-q", "SELECT c, b FROM t WHERE c < 5") == [{"c": 3, "b": 'x"y'}]
    assert weir.rows("-f", path, "-q", "SELECT count(*) AS n FROM t") == [{"n": 2}]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--quote", "ab"], "--quote"),
        (["-d", '"'], "--delimiter"),
        (["--header-row", "9"], "--header-row"),
        (["--header-row", "x"], "--header-row"),
    ],
)
def test_a_wrong_option_is_named(weir, options, named):
    assert named in weir.fails("run", "-f", weir.write("t.csv", "a,b\n1,2\n"), *options)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rare_quotes_are_read_at_every_place_in_a_vector(weir, end):
    rows = []
    for shift in range(130):
        rows += [["x" * (1500 + shift), "y"], ['a"', "b," + "\r\n" * 40], ["", '"']]
    text = io.StringIO()
    csv.writer(text, lineterminator=end).writerows([["a", "b"], *rows])
    content = text.getvalue().replace('"a"""', 'a"')
    expected = [[cell or None for cell in row] for row in rows]
    assert cells(weir, content, "--header", "--chunk-size", 5000) == expected
