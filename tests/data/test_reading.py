import numpy as np
import openpyxl
import pandas as pd
import pytest

import circumflex as cx

CLEAN = "dose,âge,arm,ok\n0.5,61,None,TRUE\n1.25,,drug a,FALSE\n2,70,drug a,TRUE\n"
EXPECTED = pd.DataFrame(
    {
        "dose": [0.5, 1.25, 2],
        "âge": [61, None, 70],
        "arm": ["None", "drug a", "drug a"],
        "ok": [True, False, True],
    }
)


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cx.read_table(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        "Trial export\n\n" + CLEAN,
        "Trial export,,,\n,,,\n" + CLEAN + ",,,\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("\n", ",\n"),
        EXPECTED.to_csv(),
        EXPECTED.to_csv(index_label=False),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content), EXPECTED)


def test_numbers_are_read_to_the_last_bit(tmp_path):
    assert read(tmp_path, "a,b\n0.9370754132978618,1e-320\n").iloc[0].tolist() == [
        0.9370754132978618,
        1e-320,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n", "Line 4 .* has 3 cells"),
        ("a,b\nx,2\ny,4\nTotal,6\n", "Line 4 .* is a summary"),
        ("a,a\n1,2\n", "repeated 'a'"),
        ('a,b\n"1,234",2.5\n"7",3\n', "'1,234' could be a decimal or"),
        ("a,b\n", "at least one row"),
        ("", "at least one row"),
        (b"PK\x03\x04\x81\x8d\x00\x8f\x90", "not a text file"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(cx.InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2", "-"], [1234.5, 2, None]),
        (["1.234,5", "2", "missing"], [1234.5, 2, None]),
        (["1 234,5", "\N{MINUS SIGN}2", "#DIV/0!"], [1234.5, -2, None]),
        (["1.5", "2,5", "+3"], [1.5, 2.5, 3]),
        (["+", "-", "?"], ["+", "-", None]),
        (
            ["9007199254740993", "9007199254740992", ""],
            ["9007199254740993", "9007199254740992", None],
        ),
        (["01/02/2020", "03/04/2020", ""], ["01/02/2020", "03/04/2020", None]),
    ],
)
def test_cells_mean_what_they_say(tmp_path, cells, expected):
    found = read(tmp_path, "a;b\n" + "".join(f"{cell};x\n" for cell in cells))["a"]
    assert found.astype(object).where(found.notna(), None).tolist() == expected


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%Y/%m/%d"])
def test_dates_with_one_reading_are_dates(tmp_path, spelling):
    dates = pd.Series(pd.to_datetime(["2020-01-02", "2021-03-24"]))
    assert read(tmp_path, "a\n" + "\n".join(dates.dt.strftime(spelling)))["a"].tolist() == [*dates]


def test_an_unclosed_quote_does_not_swallow_rows(tmp_path):
    with pytest.raises(cx.InputError, match="Line 3 opens a quote"):
        read(tmp_path, 'a,b\n1,x\n2,"5 tall\n3,x\n4,x\n')


def test_utf_8_with_rare_signs_stays_utf_8(tmp_path):
    assert read(tmp_path, "µg,±\n1,≥5\n").to_dict("list") == {"µg": [1], "±": ["≥5"]}


def column(tmp_path, content, name, **options):
    found = read(tmp_path, content, **options)[name]
    return found.astype(object).where(found.notna(), None).tolist()


@pytest.mark.parametrize(
    "content",
    [
        'income,codes\n"45,000","1,2"\n"52,500",3\n900,4\n',
        'income,codes\n"45,123","1,2"\n"52,517",3\n',
        "income\tcodes\n45,123\t1,2\n52,517\t3\n",
        "income;codes\n45,000;1,2\n52,500;3\n",
        "income;codes\n45.123;1,2\n52.517;3\n",
        "income;codes\n950;0.5\n1.204;3\n",
        "income\n950\n1.200\n12.500\n",
    ],
)
def test_one_column_does_not_decide_how_another_is_read(tmp_path, content):
    with pytest.raises(cx.InputError, match=r"'income'.*could be a decimal or a number of thous"):
        read(tmp_path, content)


def test_a_column_with_two_readings_is_settled_by_decimal(tmp_path):
    content = "a;b\n950;x\n1.200;y\n12.500;x\n"
    with pytest.raises(cx.InputError, match=r"'a'.*'1.200'.*1.2 if.*1200 if.*decimal="):
        read(tmp_path, content)
    assert column(tmp_path, content, "a", decimal=",") == [950, 1200, 12500]
    assert column(tmp_path, content, "a", decimal=".") == [950, 1.2, 12.5]
    content = 'income,codes\n"45,000","1,2"\n900,4\n'
    assert read(tmp_path, content, decimal=".").to_dict("list") == {
        "income": [45000, 900],
        "codes": ["1,2", "4"],
    }
    with pytest.raises(cx.InputError, match="decimal must be"):
        read(tmp_path, content, decimal=";")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1.204;x\n1.317;y\n", [1.204, 1.317]),
        ("a\tb\n1.204\tx\n1.310\ty\n", [1.204, 1.31]),
        ("a;b\n1,204;0,5\n1,317;2\n", [1.204, 1.317]),
        ("a\tb\n61.000\t0.512\n70.000\t1.250\n", [61, 70]),
        ("a\tb\n61,000\t0,512\n70,500\t1,250\n", [61, 70.5]),
        ("a,b\n950,x\n1.200,y\n", [950, 1.2]),
        ("a;b\n950;x\n1.200;y\n1.200.000;y\n", [950, 1200, 1200000]),
        ("a;b\n0.125;1,5\n2;2\n", [0.125, 2]),
    ],
)
def test_a_column_that_leaves_no_doubt_is_read(tmp_path, content, expected):
    assert column(tmp_path, content, "a") == expected


@pytest.mark.parametrize(
    "last_lines",
    [
        "Total (n=3),6,2",
        "Gesamt,6,2",
        ",6,2",
        "Total,6,",
        "Mean,2,0.67",
        "Sum,6,2\nSD,1,0.58",
    ],
)
@pytest.mark.parametrize("ids", ["abc", "123"])
def test_a_summary_is_known_by_its_numbers(tmp_path, last_lines, ids):
    with pytest.raises(cx.InputError, match=r"Line 5 .* is a summary"):
        read(tmp_path, "id,x,y\n{},1,0\n{},2,1\n{},3,1\n".format(*ids) + last_lines)


@pytest.mark.parametrize(
    "content",
    [
        "grade,x,y\nGood,1,0\nPoor,2,1\nAverage,3,0\n",
        "grade,x\nLow,1\nHigh,3\nAverage,2\n",
        "surgery,x,y\nPartial,1,0\nNone,5,1\nTotal,4,1\n",
        "id,x,y\na,1,0\nb,2,1\nc,3,1\n",
        "id,filled\na,1.25\nb,7.5\nc,2.125\nd,3.625\n",
    ],
)
def test_a_last_subject_is_not_a_summary(tmp_path, content):
    assert len(read(tmp_path, content)) == content.count("\n") - 1


@pytest.mark.parametrize("seed", range(30))
def test_random_tables_are_read_and_their_totals_refused(tmp_path, seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(8, 60)
    exact = pd.DataFrame(
        {"x": rng.normal(seed % 3, 1, n_rows), "age": rng.integers(50, 90, n_rows)}
    )
    exact = exact.assign(y=rng.integers(0, 2, n_rows)).rename(index="s{}".format)
    options = {"index_label": "id", "float_format": "%.2f"}
    assert len(read(tmp_path, exact.to_csv(**options))) == n_rows
    for summary in (exact.sum(), exact.mean()):
        content = pd.concat([exact, summary.to_frame("Ensemble").T]).to_csv(**options)
        with pytest.raises(cx.InputError, match="is a summary"):
            read(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        'h,y\n4 ft,0\n"5 ft,1\n6 ft,0\n"7 ft,1\n8 ft,0\n',
        'h,y\n4 ft,0\n"5 ft,1\n6 ft,0\n7 ft",1\n8 ft,0\n',
        'y;h\n0;tall\n1;"\n0;short\n1;"\n',
        'y,h\n0,"a"\n1,"b\n0,"c"\n1,"d"\n',
    ],
)
def test_stray_quotes_do_not_merge_rows(tmp_path, content):
    with pytest.raises(cx.InputError, match="Line 3 opens a quote"):
        read(tmp_path, content)


def test_quotes_that_are_meant_are_kept(tmp_path):
    content = 'y,note\n1,"two\nlines, here"\n0,5\' 7"\n1, "a, ""b"""\n'
    assert column(tmp_path, content, "note") == ["two\nlines, here", "5' 7\"", 'a, "b"']


def test_a_dash_among_labels_is_a_label_whatever_other_columns_hold(tmp_path):
    content = "protein,x,seen\n-,1.5,-\n1+,-,2020-01-02\n2+,3,2020-01-03\n"
    assert column(tmp_path, content, "protein") == ["-", "1+", "2+"]
    assert column(tmp_path, content, "x") == [1.5, None, 3]
    assert column(tmp_path, content, "seen")[:2] == [None, pd.Timestamp("2020-01-02")]


def test_dashes_under_the_names_are_no_subject(tmp_path):
    content = CLEAN.replace("ok\n", "ok\n-,-,-,-\n")
    pd.testing.assert_frame_equal(read(tmp_path, content), EXPECTED)
    assert column(tmp_path, "a,b\n-,-\n+,-\n", "a") == ["-", "+"]


@pytest.mark.parametrize(
    "content",
    [
        '"","x"\n"1",1.5\n"2",2\n"3",3.5\n',
        '"";"x"\n"a";1,5\n"b";2\n"c";3,5\n',
        '"x"\n"1"\t1.5\n"2"\t2\n"3"\t3.5\n',
        '"x"\n"a",1.5\n"b",2\n"c",3.5\n',
        '"x"\n1,5\n2\n3,5\n',
        ",x\n0,1.5\n1,2\n2,3.5\n",
        "x\n1.5\n2\n3.5\n",
        "Title,\n,x\n0,1.5\n1,2\n2,3.5\n",
    ],
)
def test_one_column_keeps_its_name(tmp_path, content):
    assert read(tmp_path, content).to_dict("list") == {"x": [1.5, 2, 3.5]}


def test_a_title_above_two_columns_is_no_name(tmp_path):
    assert list(read(tmp_path, "Title\nid,x\n1,5\n2,6\n")) == ["id", "x"]


def test_codes_can_be_kept_as_typed(tmp_path):
    content = "site;x\n01;1\n1;2\nNA;3\n1.200;5\n"
    assert column(tmp_path, content, "site", as_text=["site"]) == ["01", "1", None, "1.200"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_regular_and_irregular_files_are_read_alike(tmp_path, end):
    regular = ("Title\n\n" + CLEAN.replace("\n1.25", "\n\n1.25")).replace("\n", end)
    for content in (regular, regular + "  " + end):
        pd.testing.assert_frame_equal(read(tmp_path, content), EXPECTED)


def test_a_sheet_knows_its_own_numbers_and_has_one_form_of_each_accent(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "name"], [950, "Jose\N{COMBINING ACUTE ACCENT}"], [1.204, "José"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    for decimal in (None, ","):
        found = cx.read_table(tmp_path / "t.xlsx", decimal=decimal)
        assert found.to_dict("list") == {"a": [950, 1.204], "name": ["José", "José"]}


def test_a_summary_is_known_although_it_is_numbered_like_a_subject(tmp_path):
    content = '"","id","x","y"\n"1","a",1,0\n"2","b",2,1\n"3","c",3,1\n"4","Total",6,2\n'
    with pytest.raises(cx.InputError, match="is a summary"):
        read(tmp_path, content)
