"""Spellings that take more than one column, or an option, to settle."""


def test_thousands_follow_the_decimal_commas_beside_them(weir):
    source = weir.write("in.csv", "units;price\n1.234;1.000,50\n12;2,25\n")
    assert weir.rows("-f", source) == [
        {"units": 1234, "price": 1000.5},
        {"units": 12, "price": 2.25},
    ]


def test_a_lone_decimal_comma_puts_a_neighbours_dots_in_doubt(weir):
    source = weir.write("in.csv", "units;price;id\n1.234;1,5;7\n")
    done = weir("run", "-f", source, "-t", "jsonl")
    assert done.out == '{"units":"1.234","price":1.5,"id":7}\n'
    assert "column units" in done.err and "--decimal-separator" in done.err
    assert weir.rows("-f", source, "--decimal-separator", ",")[0]["units"] == 1234


def test_three_decimals_are_decimals_in_a_table_without_commas(weir):
    assert weir.rows("-f", weir.write("in.csv", "a;b\n1.234;2\n")) == [{"a": 1.234, "b": 2}]


def test_a_zone_that_posix_would_read_backwards_is_refused(weir):
    source = weir.write("in.csv", "at\n2024-01-01 10:00:00\n")
    zoned = ["-f", source, "--column", "at:timestamptz", "--timezone"]
    assert weir.rows(*zoned, "+02:00") == [{"at": "2024-01-01T08:00:00Z"}]
    assert "+01:00" in weir.fails("run", *zoned, "UTC+2")


def test_a_quoted_null_word_is_null_except_among_text(weir):
    weir.write("t.csv", '"n","s"\n"NA","NA"\n"4",NA\n"5","x"\n')
    rows = weir.rows("-f", "t.csv", "--null", "NA")
    assert rows == [{"n": None, "s": "NA"}, {"n": 4, "s": None}, {"n": 5, "s": "x"}]


def test_a_null_word_applies_to_json_strings(weir):
    rows = weir.rows("-f", "-", "--null", "n/a", stdin='{"n":"n/a"}\n{"n":1}\n')
    assert rows == [{"n": None}, {"n": 1}]
