"""The JSON and JSON Lines writers, read back by Python."""

import json

ROWS = [{"id": i, 'a "b"': f"é\n\t{i}", "l": [i, {"x": None}], "none": None} for i in range(500)]


def test_an_array_is_one_document_however_many_pieces_made_it(weir):
    weir.write("in.jsonl", "\n".join(map(json.dumps, ROWS)))
    weir("run", "-f", "in.jsonl", "--chunk-size", 500, "-e", "out.json")
    assert json.loads((weir.folder / "out.json").read_text()) == ROWS


def test_no_rows_are_an_empty_array_or_no_lines(weir):
    weir.write("in.csv", "a,b\n")
    assert weir("run", "-f", "in.csv", "-t", "json").out == "[]\n"
    assert weir("run", "-f", "in.csv", "-t", "ndjson").out == ""


def test_each_part_is_an_array_of_its_own(weir):
    weir.write("in.csv", "k,v\na,1\nb,2\na,3\n")
    weir("run", "-f", "in.csv", "-e", "out/", "-t", "json", "--out", "partition_by=k")
    parts = sorted((weir.folder / "out").glob("*/*.json"))
    assert [[row["v"] for row in json.loads(part.read_text())] for part in parts] == [[1, 3], [2]]
