"""Reading and writing XML, with Python's ElementTree as the independent party."""

import json
from xml.etree import ElementTree

import pytest

XSI = "http://www.w3.org/2001/XMLSchema-instance"


def read(weir, text, *options, **more):
    return weir.rows("-f", weir.write("in.xml", text), *options, **more)


def refusal(weir, text, *options):
    return weir.fails("run", "-f", weir.write("in.xml", text), *options)


def test_attributes_and_children_are_columns_inferred_like_cells(weir):
    text = f"""
<?xml version="1.0"?>
<!-- an export -->
<export xmlns:xsi="{XSI}" made="today"><orders>
  <order id="1" note="a &amp; b"><zip>01234</zip><day> 2024-01-31 </day><n>2</n><s> x </s></order>
  <order id="2"><zip>90210</zip><n/><s></s></order>
  <order id="3"><zip>
      10115
  </zip><s xsi:nil="true"/></order>
  <order id="4"><s>
     <![CDATA[ <b> ]]>
  </s></order>
</orders></export>"""
    expected = {
        "id": [1, 2, 3, 4],
        "note": ["a & b", None, None, None],
        "zip": ["01234", "90210", "10115", None],
        "day": ["2024-01-31", None, None, None],
        "n": [2, None, None, None],
        "s": [" x ", "", None, " <b> "],
    }
    for rows in (read(weir, text, "--chunk-size", 1), weir.rows("-f", "-", stdin=text)):
        assert {name: [row[name] for row in rows] for name in rows[0]} == expected
    assert weir.types("in.xml")["day"] == "date"


def test_repeated_children_are_lists(weir):
    rows = read(weir, "<r><i><t>a</t><t>b</t></i><i><t>c</t></i></r>")
    assert rows == [{"t": ["a", "b"]}, {"t": ["c"]}]


@pytest.mark.parametrize("count", [9_000, 30_000])
@pytest.mark.parametrize(
    "source", [["in.xml"], ["-"], ["in.xml", "-c", "t", "-q", "SELECT * FROM t"]]
)
def test_a_late_repeat_makes_a_list_in_every_row(weir, count, source):
    text = "<r>" + "<i><t>a</t><o><p>1</p></o></i>" * count
    text += "<i><t>b</t><t>c</t></i><i><o><p>2</p><p>3</p></o></i></r>"
    weir.write("in.xml", text)
    last = [{"t": ["b", "c"], "o": None}, {"t": None, "o": {"p": [2, 3]}}]
    assert weir.rows("-f", *source, stdin=text) == [{"t": ["a"], "o": {"p": [1]}}] * count + last
    assert weir.types("in.xml") == {"t": "json", "o": "json"}


def test_a_repeat_in_one_file_makes_a_list_in_the_others(weir):
    weir.write("in/1.xml", "<r><i><t>a</t></i><i><t>b</t></i></r>")
    weir.write("in/2.xml", "<r><i><t>c</t><t>d</t></i><i><t>e</t></i></r>")
    assert [row["t"] for row in weir.rows("-f", "in")] == [["a"], ["b"], ["c", "d"], ["e"]]


def test_nested_elements_are_json(weir):
    row = '<i id="1"><id>2</id><p c="EUR">1.50</p><a><z>007</z></a><m>x <b>y</b> z</m>own</i>'
    assert read(weir, f"<r>{row}{row}</r>")[0] == {
        "id": 1,
        "id_2": 2,
        "p": 1.5,
        "p.c": "EUR",
        "a": {"z": "007"},
        "m": {"b": "y", "#text": "x y z"},
        "value": "own",
    }


def test_an_attribute_on_some_values_leaves_their_column_typed(weir):
    text = '<r><i><n>1</n></i><i><n unit="kg">2</n></i><i><n>NA</n></i></r>'
    assert read(weir, text, "--null", "NA") == [
        {"n": 1, "n.unit": None},
        {"n": 2, "n.unit": "kg"},
        {"n": None, "n.unit": None},
    ]


def test_a_prefix_shows_where_the_namespace_changes(weir):
    row = "<s:i><s:title>a</s:title><dc:title>b</dc:title></s:i>"
    text = f'<s:r xmlns:s="urn:s" xmlns:dc="urn:dc">{row}{row}</s:r>'
    assert read(weir, text) == [{"title": "a", "dc:title": "b"}] * 2


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("<rows/>", []),
        ("<r><i><a>1</a></i></r>", [{"a": 1}]),
        ("<user><id>1</id><t>a</t><t>b</t></user>", [{"id": 1, "t": ["a", "b"]}]),
        ("<names><name>a</name><name>b</name></names>", [{"value": "a"}, {"value": "b"}]),
        ('<r><i a="1"/><i a="2"/></r>', [{"a": 1}, {"a": 2}]),
        (
            '<orders><order><id>1</id><item n="1"/><item n="2"/></order></orders>',
            [{"id": 1, "item": [{"n": 1}, {"n": 2}]}],
        ),
    ],
)
def test_which_elements_are_rows(weir, text, rows):
    assert read(weir, text) == rows


def test_what_lies_outside_the_rows_is_reported(weir):
    weir.write("in.xml", "<rss><title>News</title><item><a>1</a></item><item><a>2</a></item></rss>")
    done = weir("run", "-f", "in.xml", "--report", "report.json")
    assert done.out == "a\n1\n2\n"
    assert "/rss/title" in done.err
    report = json.loads((weir.folder / "report.json").read_text())
    assert report["sources"][0]["values_outside_rows"] == 1
    assert weir("run", "-f", "in.xml", "--row-path", "/rss/item").err == ""


@pytest.mark.parametrize("users", [2, 30_000])
def test_two_tables_need_a_row_path_even_if_one_comes_late(weir, users):
    text = f"<db>{'<user><id>1</id></user>' * users}<l>{'<order><n>5</n></order>' * 2}</l></db>"
    assert "/db/user or /db/l/order; choose with --row-path" in refusal(weir, text)
    for path in ("/db/l/order", "order", "//order", "/db/*/order/"):
        assert read(weir, text, "--row-path", path) == [{"n": 5}] * 2


def test_a_row_under_another_name_is_not_dropped(weir):
    text = "<zoo><cat><n>1</n></cat><cat><n>2</n></cat><dog><n>3</n></dog></zoo>"
    assert "--row-path" in refusal(weir, text)
    assert read(weir, text, "--row-path", "/zoo/*") == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_a_row_path_must_match_unless_its_list_is_empty(weir):
    assert "/r/i" in refusal(weir, '<r><i a="1"/><i a="2"/></r>', "--row-path", "/r/item")
    assert read(weir, "<r><v>1</v><items/></r>", "--row-path", "/r/items/item") == []


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("ISO-8859-2", "iso8859-2"),
        ("UTF-16", "utf-16"),
        ("utf-16", "utf-8"),
        ("UTF-8", "utf-8-sig"),
    ],
)
def test_encodings(weir, declared, saved):
    text = f'<?xml version="1.0" encoding="{declared}"?><r><a>Łódź</a></r>'
    assert read(weir, text.encode(saved)) == [{"a": "Łódź"}]


def test_internal_entities_are_expanded(weir):
    text = (
        '<!DOCTYPE r [<!ENTITY a "A"><!ENTITY b "&a;&amp;B">]><r><i x="&b;">&b;</i><i>&b;</i></r>'
    )
    assert read(weir, text) == [{"x": "A&B", "value": "A&B"}, {"x": None, "value": "A&B"}]


@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY e SYSTEM "{folder}/private.txt">]',
        '[<!ENTITY % p SYSTEM "{folder}/private.dtd"> %p;]',
        'SYSTEM "{folder}/private.dtd"',
    ],
)
def test_nothing_outside_the_document_is_loaded(weir, doctype):
    weir.write("private.txt", "hidden-words")
    weir.write("private.dtd", '<!ENTITY e "hidden-words">')
    weir.write("in.xml", f"<!DOCTYPE r {doctype.format(folder=weir.folder)}><r><a>&e;</a></r>")
    done = weir("run", "-f", "in.xml", code=2)
    assert "external" in done.err
    assert "hidden-words" not in done.out + done.err


LAUGHS = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{i} "{f"&e{i - 1};" * 10}">' for i in range(1, 10)
)


@pytest.mark.parametrize(
    ("entities", "body"),
    [
        (LAUGHS, "<a>&e9;</a>"),
        (LAUGHS, '<a b="&e9;"/>'),
        (f'<!ENTITY e "{"x" * 50_000}">', "<a>&e;</a>" * 50_000),
        (f'<!ATTLIST a b CDATA "{"x" * 50_000}">', "<a/>" * 50_000),
    ],
    ids=["text", "attribute", "flat", "default"],
)
def test_entity_bombs_are_refused(weir, entities, body):
    assert "entities" in refusal(weir, f"<!DOCTYPE r [{entities}]><r>{body}</r>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<r>\n<i>1</i>\n<i>2</j>\n</r>", "line 3: invalid XML"),
        ("<r>\n<i>1</i>\n<i>2</i>", "ends too soon"),
        ("<r>1</r>\n<r>2</r>", "line 2: invalid XML: more follows"),
        ("<a>" * 5000, "levels of nesting"),
    ],
    ids=["mismatch", "cut", "roots", "deep"],
)
def test_bad_xml_is_a_clear_error(weir, text, message):
    assert message in refusal(weir, text)


def test_written_text_stays_text_and_null_stays_null(weir):
    texts = ["<b>&amp;]]>", " a\r\n", "", None, "é\t😀"]
    weir.write("in.json", json.dumps([{"n": 1, "s": text} for text in texts]))
    done = weir("run", "-f", "in.json", "-t", "xml", "--row-element", "item")
    cells = ElementTree.fromstring(done.stdout).findall("item/s")
    assert [None if cell.get(f"{{{XSI}}}nil") else cell.text or "" for cell in cells] == texts
    assert [row["s"] for row in read(weir, done.stdout)] == texts


def test_nested_values_and_odd_names_read_back(weir):
    row = {
        "Order No": 1,
        "1st": [[1], []],
        "a:b": {"x y": ["z"], "": None},
        "_x0020_": "a",
        "😀": 2,
    }
    weir.write("in.json", json.dumps(row))
    done = weir("run", "-f", "in.json", "-t", "xml")
    assert "_x0020_" in done.err
    assert ElementTree.fromstring(done.stdout).findtext("row/Order_x0020_No") == "1"
    assert read(weir, done.stdout) == [row]


def test_a_character_that_xml_cannot_hold_is_a_bad_row(weir):
    weir.write("in.jsonl", '{"s":"a"}\n{"s":"b\\u0001"}\n')
    assert "U+0001" in weir.fails("run", "-f", "in.jsonl", "-e", "out.xml")
    done = weir("run", "-f", "in.jsonl", "-t", "xml", "--on-error", "skip", code=1)
    assert [cell.text for cell in ElementTree.fromstring(done.stdout).iter("s")] == ["a"]
