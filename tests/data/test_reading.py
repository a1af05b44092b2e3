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
