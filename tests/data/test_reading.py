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


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cx.read_table(path)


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
