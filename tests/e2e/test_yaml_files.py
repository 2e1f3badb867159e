"""Reading and writing YAML, with PyYAML as the independent party."""

import json
import math

import pytest
import yaml

ROWS = [
    {"id": 1, "name": "Zoë: #1\nnext", "tags": ["a", {"b": None}], "ok": True},
    {"id": 2, "name": "", "tags": [], "ok": None},
]


def read(weir, text, *options, **more):
    return weir.rows("-f", weir.write("in.yaml", text), *options, **more)


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(ROWS, sort_keys=False),
        yaml.safe_dump({"users": ROWS}, allow_unicode=True).replace("\n", "\r\n"),
        yaml.safe_dump_all(ROWS, explicit_start=True) + "---\n",
        "# two lists\n" + yaml.safe_dump_all([ROWS[:1], ROWS[1:]]),
    ],
    ids=["list", "wrapped", "documents", "lists"],
)
def test_documents_become_rows_as_in_json(weir, text):
    assert read(weir, text, "--chunk-size", 3) == ROWS
    assert weir.rows("-f", "-", stdin=text) == ROWS


def test_titles_with_colons_do_not_make_a_piped_table_yaml(weir):
    table = "Report: Sales\nYear: 2024\n\nid,name\n1,a\n2,b\n"
    assert weir.rows("-f", "-", stdin=table) == [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]


def test_row_path(weir):
    text = yaml.safe_dump({"kind": "List", "data": {"items": ROWS}})
    assert read(weir, text, "--row-path", "data.items") == ROWS
    assert '"items"' in weir.fails("run", "-f", "in.yaml", "--row-path", "/data/rows")


def test_only_unmistakable_scalars_are_typed(weir):
    codes = ["NO", "yes", "off", "01234", "+4930123456", "1E5", "0x1F", "1_000", "12:30:99", "."]
    values = {"~": None, "True": True, "-5": -5, ".5": 0.5, "1.5e3": 1500, "'7'": "7"}
    values |= {"!!str 7": "7", "!!int '7'": 7, "!Ref x": "!Ref x", "-.inf": "-Infinity"}
    values |= {code: code for code in codes}
    [row] = read(weir, "".join(f"k{i}: {text}\n" for i, text in enumerate(values)))
    assert list(row.values()) == list(values.values())


def test_codes_beside_numbers_make_a_column_of_text(weir):
    assert read(weir, "- zip: 01234\n- zip: 90210\n") == [{"zip": "01234"}, {"zip": "90210"}]


def test_anchors_and_merge_keys(weir):
    text = """
- &base {size: 1, tags: &tags [a, b], &key name: x}
- size: 2
  <<: *base
- &both
  <<: [{size: 3, name: y}, *base]
  tags: [*tags]
- {<<: *both, *key : z}
"""
    assert read(weir, text) == yaml.safe_load(text)


def test_a_long_file_keeps_its_rows_and_lines(weir):
    text = "rows:\n" + "".join(f"  - id: {i}\n    l:\n      - x\n" for i in range(20_000))
    assert [row["id"] for row in read(weir, text)] == list(range(20_000))
    weir.write("in.yaml", text + "  - id: many\n")
    assert "line 60002" in weir.fails("run", "-f", "in.yaml", "--column", "id:int64")


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "aliases expand"),
        ("a: &x [*x]", "*x"),
        ("a: 1\n[b]: 2\n", "line 2: a key is itself a list"),
        ("a: 1\n<<: 2\n", "line 2: << takes a mapping"),
        ("- a: 1\n- a: 2\n   b: 3\n", "line 3: invalid YAML"),
        ("a: 1\nb: 2\nc: x\x02\n", "line 3: invalid YAML"),
        ("[" * 2000, "levels of nesting"),
    ],
    ids=["bomb", "cycle", "key", "merge", "indent", "control", "deep"],
)
def test_bad_yaml_is_a_clear_error(weir, text, message):
    assert message in weir.fails("run", "-f", weir.write("in.yaml", text))


def test_written_values_read_back_with_their_types(weir):
    texts = [
        "NO",
        "y",
        "null",
        "~",
        "012",
        "1e3",
        "1:30",
        "2024-13-01",
        "",
        " a",
        "a ",
        "a: b",
        "- a",
    ]
    texts += ["a #b", "*a", "<<", "=", 'q"\\', "\x00\x1b\x7f\x85\u2028\ufeff\t\r\n", "é 名 😀"]
    rows = [
        {
            "text": text,
            "no": 1e21,
            "k" * 1100: 1.5e-9,
            "nested": {text: [text, 1e30, None], "l": {}},
        }
        for text in texts
    ]
    weir.write("in.json", json.dumps(rows))
    weir("run", "-f", "in.json", "-e", "out.yml")
    assert yaml.safe_load((weir.folder / "out.yml").read_bytes()) == rows
    assert weir.rows("-f", "out.yml") == rows


def test_special_floats_and_no_rows(weir):
    weir.write("in.jsonl", '{"x": NaN}\n{"x": -Infinity}\n')
    nan, low = yaml.safe_load(weir("run", "-f", "in.jsonl", "-t", "yaml").out)
    assert math.isnan(nan["x"])
    assert low == {"x": -math.inf}
    assert yaml.safe_load(weir("run", "-f", weir.write("in.csv", "a\n"), "-t", "yaml").out) == []
