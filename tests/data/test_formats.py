"""One table, saved by each kind of program, reads as its clean CSV file does."""

import datetime
import gzip
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, strategies

import circumflex as cx
from circumflex.data import limits
from rbridge import environment

STAGES = ["none", "mild", "severe"]
TABLE = pd.DataFrame(
    {
        "age": [61, 70, 58, 66],
        "tau": [0.125, np.nan, 0.9370754132978618, 2.5],
        "site": ["None", "north", None, "north"],
        "seen": pd.to_datetime(["2020-01-02", "2021-03-14", None, "1999-12-31"]).as_unit("us"),
        "stage": pd.Categorical(["severe", "none", None, "severe"], STAGES),
    }
)
CODED = TABLE.assign(stage=[3, 1, np.nan, 3], seen=TABLE["seen"].dt.date)
LABELS = {"stage": dict(enumerate(STAGES, 1))}


def assert_same(found, expected=TABLE):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_with_a_title_and_gaps_reads_as_text_does(tmp_path):
    rows = TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()
    path = workbook(
        tmp_path / "t.XLSX", {"empty": [], "data": [["Export"], [], list(TABLE), *rows, []]}
    )
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    assert_same(cx.read_table(path), TABLE.astype({"stage": object}).infer_objects())
    assert_same(cx.read_table(path), cx.read_table(tmp_path / "t.csv"))


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = workbook(tmp_path / "t.xlsx", {"notes": [["a"], [1]], "data": [["b"], [2]]})
    with pytest.raises(cx.InputError, match=r"'notes', 'data'.*--sheet"):
        cx.read_table(path)
    with pytest.raises(cx.InputError, match="Did you mean 'data'"):
        cx.read_table(path, "dta")
    assert cx.read_table(path, "data")["b"].tolist() == [2]


def test_a_number_that_a_spreadsheet_made_a_date_is_refused(tmp_path):
    rows = [[i / 7, i % 2] for i in range(9)] + [[datetime.date(2020, 3, 1), 1]]
    table = cx.read_table(workbook(tmp_path / "t.xlsx", {"data": [["tau", "y"], *rows]}))
    with pytest.raises(cx.InputError, match=r"'tau'.*'2020-03-01'.*data row 10"):
        cx.train("y ~ tau", table, "glm")


def test_parquet_keeps_the_order_of_levels(tmp_path):
    TABLE.set_index("age").to_parquet(tmp_path / "pandas.parquet")
    assert_same(cx.read_table(tmp_path / "pandas.parquet"))
    stages = pl.DataFrame({"stage": pl.Series(["severe", "none"], dtype=pl.Enum(STAGES))})
    stages.write_parquet(tmp_path / "polars.parquet")
    found = cx.read_table(tmp_path / "polars.parquet")["stage"]
    assert found.cat.categories.tolist() == STAGES


def test_spss_keeps_labels_and_drops_declared_gaps(tmp_path):
    coded = CODED.fillna({"stage": 9, "tau": -99})
    pyreadstat.write_sav(
        coded,
        tmp_path / "t.sav",
        variable_value_labels={"stage": LABELS["stage"] | {9: "refused"}},
        missing_ranges={"stage": [9], "tau": [-99]},
    )
    assert_same(cx.read_table(tmp_path / "t.sav"))


def test_stata_keeps_labels(tmp_path):
    pyreadstat.write_dta(CODED, tmp_path / "t.dta", variable_value_labels=LABELS)
    assert_same(cx.read_table(tmp_path / "t.dta"))


def test_sas_transport_files_are_read(tmp_path):
    pyreadstat.write_xport(CODED.drop(columns="stage"), tmp_path / "t.xpt")
    assert_same(cx.read_table(tmp_path / "t.xpt"), TABLE.drop(columns="stage"))


def test_a_labelled_code_in_a_measurement_is_not_taken_for_a_number(tmp_path):
    ages = pd.DataFrame({"age": [*range(60, 79), 999], "y": [0, 1] * 10})
    pyreadstat.write_sav(ages, tmp_path / "t.sav", variable_value_labels={"age": {999: "unknown"}})
    with pytest.raises(cx.InputError, match=r"'age'.*'unknown'.*data row 20"):
        cx.train("y ~ age", cx.read_table(tmp_path / "t.sav"), "glm")


@pytest.mark.live_r
def test_r_files_keep_factors_dates_and_gaps(tmp_path):
    code = """
    t <- data.frame(age = c(61L, 70L, 58L, 66L), tau = c(0.125, NA, 0x1.dfc8592d2b29ep-1, 2.5),
      site = c("None", "north", NA, "north"),
      seen = as.Date(c("2020-01-02", "2021-03-14", NA, "1999-12-31")),
      stage = factor(c("severe", "none", NA, "severe"), c("none", "mild", "severe")))
    saveRDS(t, "t.rds"); other <- 1:3; save(t, other, file = "t.RData", compress = "xz")
    u <- t; class(u) <- c("tbl_df", "tbl", "data.frame")
    u$stage <- structure(c(3, 1, NA, 3), labels = c(none = 1, mild = 2, severe = 3),
                         class = c("haven_labelled", "vctrs_vctr", "double"))
    save(t, u, file = "two.rda")
    names(t)[2] <- "age"; saveRDS(t, "twice.rds")
    """
    subprocess.run([environment.prefix() / "bin" / "Rscript", "-e", code], cwd=tmp_path, check=True)
    expected = TABLE.assign(tau=[0.125, np.nan, float.fromhex("0x1.dfc8592d2b29ep-1"), 2.5])
    for name, sheet in [("t.rds", None), ("t.RData", None), ("two.rda", "u")]:
        assert_same(cx.read_table(tmp_path / name, sheet), expected)
    for name, message in [("two.rda", "several tables"), ("twice.rds", "repeated 'age'")]:
        with pytest.raises(cx.InputError, match=message):
            cx.read_table(tmp_path / name)


@pytest.mark.parametrize("ending", ["xlsx", "xls", "parquet", "sav", "dta", "sas7bdat", "rds"])
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n" * 50])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, ending, content):
    (tmp_path / f"t.{ending}").write_bytes(content)
    with pytest.raises(cx.InputError, match="damaged"):
        cx.read_table(tmp_path / f"t.{ending}")


@given(strategies.lists(strategies.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_number_survives_either_decimal_mark(tmp_path_factory, numbers):
    path, table = (
        tmp_path_factory.mktemp("numbers") / "t.csv",
        pd.DataFrame({"a": 0.5, "b": numbers}),
    )
    for separator, mark in (",.", ";,"):
        table.to_csv(path, sep=separator, decimal=mark, index=False)
        assert cx.read_table(path)["b"].astype(float).tolist() == numbers


def test_oversized_files_are_refused_before_they_are_read(tmp_path):
    (tmp_path / "long.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 2_000_001, 1))
    (tmp_path / "wide.csv").write_text(("a," * limits.MAX_COLUMNS + "a\n") * 2)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(tmp_path / "sparse.xlsx")
    for name, message in [
        ("long.csv.gz", "2,000,001 rows"),
        ("wide.csv", "30,001 columns"),
        ("huge.csv", "300 MB"),
        ("sparse.xlsx", "up to cell XFD1000000"),
    ]:
        with pytest.raises(cx.InputError, match=message):
            cx.read_table(tmp_path / name)
