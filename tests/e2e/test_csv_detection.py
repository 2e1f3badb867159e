"""Delimited text as people save it, read with no options."""

import json

import pytest

ROWS = [{"sku": 1, "what": "nut, small"}, {"sku": 2, "what": "bolt"}]
BODY = "1,nut,0.5\n2,bolt,1.5\n3,nail,2.5\n"
TABLE = "sku,what,cost\n" + BODY


def read(weir, content, *options, name="t.csv"):
    return weir.rows("-f", weir.write(name, content), *options)


@pytest.mark.parametrize(
    "content",
    [
        "sku;what\n1;nut, small\n2;bolt\n",
        "sku\twhat\n1\tnut, small\n2\tbolt\n",
        "sku|what\n1|nut, small\n2|bolt\n",
        "sku\x01what\n1\x01nut, small\n2\x01bolt\n",
        '"sku";"what"\r\n"1";"nut, small"\r\n"2";"bolt"\r\n',
        "sku,what\n1,'nut, small'\n2,'bolt'\n",
        'sku, what\n1, "nut, small"\n2, bolt\n',
        'sku, what\n1,"nut, small"\n2, bolt\n',
        "sep=^\r\nsku^what\r\n1^nut, small\r\n2^bolt\r\n",
        '\n\nsku,what\n1,"nut, small"\n2,bolt',
        "\ufeffsku;what\r1;nut, small\r2;bolt\r",
        "sku\twhat\r\n1\tnut, small\r\n2\tbolt\r\n".encode("utf-16"),
    ],
)
def test_the_dialect_is_found_in_a_file_and_on_a_pipe(weir, content):
    assert read(weir, content) == ROWS
    assert weir.rows("-f", "-", stdin=content) == ROWS


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("note\nhello\nred;green\n", [{"note": "hello"}, {"note": "red;green"}]),
        ("tags\na|b\nc|d\n", [{"tags": "a|b"}, {"tags": "c|d"}]),
        ("id,tags\n1,a;b;c\n", [{"id": 1, "tags": "a;b;c"}]),
        ("1,5;2,5\n3,5;4,5\n", [{"_c0": 1.5, "_c1": 2.5}, {"_c0": 3.5, "_c1": 4.5}]),
        (b"ville;n\nOrl\xe9ans;1\n", [{"ville": "Orléans", "n": 1}]),
        ('id,s\n1,"a \\"b\\", c"\n', [{"id": 1, "s": 'a "b", c'}]),
        ('id,s\n1,"C:\\"\n', [{"id": 1, "s": "C:\\"}]),
        ("id,s\n1,'007'\n", [{"id": 1, "s": "'007'"}]),
        ("id,s\n1, a\n", [{"id": 1, "s": " a"}]),
        ('id\ts\n1\t"a\n2\tb\n', [{"id": 1, "s": '"a'}, {"id": 2, "s": "b"}]),
    ],
)
def test_lookalikes_do_not_mislead(weir, content, rows):
    assert read(weir, content) == rows


@pytest.mark.parametrize(
    "content",
    [
        "first,last\nAda,King\nAlan,Turing\n",
        "land,2019,2020\nChad,15,16\nPeru,32,33\n",
        "2019,2020,2021\n15,16,17\n32,33,34\n",
        "land,2020\nChad,15\nPeru,32\n",
        "land,2024-01-01,2024-02-01\nChad,15,16\nPeru,32,33\n",
        "age,10,25,50\n1,3.5,4.5,5.5\n2,4.5,5.5,6.5\n",
        "0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5\n",
        "gene,1,2,3\nabc,10,7,0\nxyz,5,9,2\n",
        "land,kode,2020\nChad,TCD,15.5\nPeru,PER,32.25\n",
        ",a,b\n0,x,y\n1,p,q\n",
        "a,,\n1,2,3\n4,5,6\n",
        "# x,y\n1,2\n3,4\n",
    ],
)
def test_a_header_is_recognised(weir, content):
    names = [name or f"_c{i}" for i, name in enumerate(content.split("\n")[0].split(","))]
    rows = read(weir, content)
    assert (list(rows[0]), len(rows)) == (names, 2)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "1,2,3\n4,5,6\n7,8,9\n",
        "2019,2020\n2020,2021\n2021,2022\n",
        "a,1,2,3\nb,4,5,6\nc,7,8,9\n",
        "apple,2000\npear,150\nplum,3400\n",
        "nut,NA,2024-01-31\nbolt,2,2024-02-01\nnail,3,2024-02-02\n",
        "AB-1042,nut\nCD-2210,bolt\nEF-0007,nail\n",
        "Ada,ada@example.org\nAlan,alan@example.org\nJoan,joan@example.org\n",
        "nut,open,north\nbolt,open,north\nnail,open,north\n",
        "7,,\n2,bolt,1.5\n3,nail,2.5\n",
    ],
)
def test_a_first_row_like_the_others_is_data(weir, content):
    rows = read(weir, content)
    assert (next(iter(rows[0])), len(rows)) == ("_c0", 3)


@pytest.mark.parametrize(
    ("titles", "count"),
    [
        ("Stock\n", 1),
        ("Stock report,,\n,,\n", 1),
        ("Stock of nuts, bolts, nails, and more\nAs of 2024-01-31\n\n", 2),
        ('"Source","Our shop"\n\n"Updated","2024-01-31"\n\n', 2),
        ("# Exported: 2024-01-31\n# By: us, them, all\n", 2),
        ("Details,,Values\n", 1),
        ("".join(f"Note {i}\n" for i in range(40)), 40),
    ],
)
def test_titles_are_skipped_and_counted(weir, titles, count):
    assert read(weir, titles + TABLE, "--report", "report.json") == read(weir, TABLE)
    report = json.loads((weir.folder / "report.json").read_text())
    assert report["sources"][0]["title_rows_skipped"] == count


def test_titles_are_found_above_any_table(weir):
    assert read(weir, "Stock, 2024\n" + TABLE.replace(",", ";")) == read(weir, TABLE)
    assert read(weir, "Stock report\n\n" + BODY) == read(weir, BODY)
    assert read(weir, "People\n\nfirst,last\nAda,King\n") == [{"first": "Ada", "last": "King"}]


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("1,many,2,3\n4,5,6,7\n8,9,1,2\n", "--no-header"),
        ("price\n1,5\n2,5\n", "--header-row"),
        ("a,b\nx,y,z\np,q,r\n", "--header-row"),
    ],
)
def test_what_cannot_be_settled_names_the_option(weir, content, option):
    assert option in weir.fails("run", "-f", weir.write("t.csv", content))


def test_without_a_header_no_title_is_skipped(weir):
    assert len(read(weir, "Stock report,,\n,,\n" + TABLE, "--no-header")) == 6


def test_inspect_shows_the_options_that_pin_what_was_found(weir):
    path = weir.write("t.txt", "Stock\n\n" + TABLE.replace(",", "\t"))
    shown = weir("inspect", path).out
    assert "--delimiter tab" in shown and "--header-row 3" in shown


def test_binary_data_is_not_taken_for_text(weir):
    assert "--format" in weir.fails("run", "-f", "-", stdin=bytes(range(256)) * 4)


def test_a_small_table_above_a_wider_one_is_no_title(weir):
    assert len(read(weir, "n,s,\n1,a,\n2,b,\n,,\n" + TABLE)) == 7
    people = "who,where,why,,,,\n" + "Ada,home,tea,,,,\n" * 20
    assert len(read(weir, people + "a,b,c,d,e,f,g\n" + "1,2,3,4,5,6,7\n" * 60)) == 81


def test_a_totals_row_is_kept_with_a_warning(weir):
    path = weir.write("t.csv", TABLE + "Total,,4.5\n")
    done = weir("run", "-f", path)
    assert done.out.endswith("Total,,4.5\n") and "--skip-footer 1" in done.err
    assert weir("run", "-f", path, "--skip-footer", 1).err == ""


def test_without_inference_cells_keep_their_spaces(weir):
    assert read(weir, "a, b\n1, 2\n", "--no-infer") == [{"a": "1", " b": " 2"}]


def test_closing_delimiters_make_columns_only_where_values_follow(weir):
    padded = "a,b,,\n" + "1,2,,\n" * 200_000
    assert weir("run", "-f", weir.write("t.csv", padded)).out.startswith("a,b\n1,2\n")
    noted = weir.write("t.csv", padded + "3,4,late,\n")
    output = weir("run", "-f", noted).out
    assert output.startswith("a,b,_c2\n1,2,\n") and output.endswith("3,4,late\n")
    found = weir.rows("-f", noted, "-q", "SELECT * FROM t WHERE a = 3")
    assert found == [{"a": 3, "b": 4, "_c2": "late"}]


def test_a_lone_column_of_decimal_commas_is_not_split(weir):
    assert read(weir, "sum\r\n1.234,50\r\n-2,5\r\n") == [{"sum": 1234.5}, {"sum": -2.5}]
    assert read(weir, "sum\n1,5\n2\n", "--decimal-separator", ",") == [{"sum": 1.5}, {"sum": 2}]
    assert "line 2" in weir.fails("run", "-f", "t.csv")
