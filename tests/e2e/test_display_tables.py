"""Tables for people: aligned on a terminal, in Markdown and in HTML."""

import json
from html.parser import HTMLParser


def show(weir, rows, style):
    source = weir.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return weir("run", "-f", source, "-t", style).out


def test_columns_line_up_by_display_width(weir):
    rows = [
        {"city": "東京", "n": 5},
        {"city": "Zu\u0308rich", "n": 1200},
        {"city": None, "n": None},
    ]
    assert show(weir, rows, "table").splitlines() == [
        "city   |    n",
        "-------+-----",
        "東京   |    5",
        "Zu\u0308rich | 1200",
        "NULL   | NULL",
    ]


def test_a_terminal_gets_controls_as_text(weir):
    rows = [{"\x1b[1m": text} for text in ["\x1b[2J", "a\nb\0", "\x9b\u202e", "NULL"]]
    header, _, *lines = show(weir, rows, "table").splitlines()
    assert header == r"\x1b[1m"
    assert lines == [r"\x1b[2J", r"a\nb\x00", r"\u009b\u202e", '"NULL"']


def test_a_long_or_late_value_is_never_cut(weir):
    rows = [{"a": "x", "b": "y"}] * 400_000 + [{"a": "z" * 500, "b": "end"}]
    lines = show(weir, rows, "table").splitlines()
    assert lines[2] == "x | y"
    assert lines[-1] == "z" * 500 + " | end"
    assert sum(line.endswith("| y") for line in lines) == 400_000


def test_no_rows_still_show_the_header(weir):
    assert (
        weir("run", "-f", weir.write("in.csv", "id,s\n"), "-t", "table").out == "id | s\n---+--\n"
    )


def test_markdown_keeps_markup_as_text(weir):
    rows = [{"my_text": "a|b\n<i>*c*", "n": 1}, {"my_text": "", "n": None}]
    assert show(weir, rows, "markdown").splitlines() == [
        r"| my_text                |   n |",
        r"| ---------------------- | --: |",
        r"| a\|b<br>&lt;i&gt;\*c\* |   1 |",
        r'| ""                     |     |',
    ]


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.cells, self.inside = [], False
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        if tag in ("td", "th"):
            self.cells.append("")
        elif ("class", "null") in attrs:
            self.cells[-1] = None
        self.inside = tag in ("td", "th")

    def handle_endtag(self, tag):
        self.inside = False

    def handle_data(self, data):
        if self.inside:
            self.cells[-1] += data


def test_html_keeps_markup_as_text(weir):
    values = ["<b>bold</b>", "</td>&amp;\"'\né", "", None]
    page = show(weir, [{"<script>": value} for value in values], "html")
    assert Cells(page).cells == ["<script>", *values]
