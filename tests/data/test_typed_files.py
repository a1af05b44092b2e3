"""Files that declare their types: R's, Parquet, and those of SPSS, Stata and SAS."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import circumflex as cx
from validation.plain_r import in_r

PLAIN = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "tau": [0.125, np.nan, -np.inf, 1 / 3],
        "on": pd.array([True, None, False, True]),
        "site": ["NULL", "NA", None, 'Zürich \\? "a"\n'],
        "arm": pd.Categorical(list("baba"), ["b", "a"]),
    }
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("saved by R")
    in_r(
        "assign('folder', input$folder, globalenv()); source(input$script); 0",
        folder=str(made),
        script=str(Path(__file__).with_name("typed_files.R")),
    )
    (made / "zstd.rds").write_bytes(pa.compress((made / "bare.rds").read_bytes(), "zstd", True))
    return made


@pytest.mark.live_r
@pytest.mark.parametrize(
    "name",
    [
        *("gzip.rds", "bzip2.rds", "xz.rds", "zstd.rds", "bare.rds", "ascii.rds", "native.rds"),
        *("version2.rds", "grouped.rds", "rowwise.rds", "data_table.rds", "in_a_list.rds"),
        *("fast.RData", "workspace.RData", "ascii.RData"),
    ],
)
def test_every_way_that_r_saves_a_table_gives_that_table(folder, name):
    pd.testing.assert_frame_equal(cx.read_table(folder / name), PLAIN, rtol=1e-15, atol=0)


@pytest.mark.live_r
def test_columns_are_what_their_classes_say(folder):
    noon = "2020-07-01 12:30"
    expected = {
        "whole": [1, 2, 3_000_000_000, -5],
        "gaps": [1, np.nan, 7, -1],
        "long": pd.array([2**60 + 1, None, 2**60 + 2, 2**60 + 3]),
        "asked": pd.Categorical(["yes", "NA", "no", "NA"], ["no", "yes", "NA"]),
        "both": pd.Categorical(["NA", "<NA>"] * 2, ["NA", "<NA>"]),
        "written": ["1e+05", "0.3", "123456", "1e-04"],
        "latin": ["é"] * 4,
        "scaled": [-1, -1, 1, 1],
        "day": pd.to_datetime(["2020-01-02", None, "1950-01-01", "2020-01-02"]).as_unit("us"),
        "time": pd.to_datetime([noon, noon, None, noon]).as_unit("us"),
    }
    found = cx.read_table(folder / "classes.rds")
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_exact=True)


@pytest.mark.live_r
def test_each_of_havens_classes_reads_as_the_spss_file_does(folder):
    pyreadstat.write_sav(
        pd.DataFrame({"dx": [3, 1, 9, 2]}),
        folder / "dx.sav",
        variable_value_labels={"dx": {1: "CN", 2: "MCI", 3: "AD", 9: "refused"}},
        missing_ranges={"dx": [9]},
    )
    expected = pd.Categorical(["AD", "CN", None, "MCI"], ["CN", "MCI", "AD"])
    for name in ("dx.sav", "labelled.rds"):
        for _, cells in cx.read_table(folder / name).items():
            pd.testing.assert_extension_array_equal(cells.array, expected)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("name", "sheet", "cause"),
    [
        ("fit.rds", None, "class train.*no table"),
        ("workspace.RData", "compiled", "a function.*no table"),
        ("matrix.rds", None, "a matrix.*as.data.frame"),
        ("list_column.rds", None, "'b' holds a list"),
        ("matrix_column.rds", None, "'b' holds a matrix"),
        ("complex_column.rds", None, "'b' holds complex"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(folder, name, sheet, cause):
    with pytest.raises(cx.InputError, match=cause):
        cx.read_table(folder / name, sheet)


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["bare.rds", "ascii.rds", "gzip.rds", "zstd.rds"])
def test_a_file_that_was_cut_short_is_called_damaged(folder, tmp_path, name):
    whole = (folder / name).read_bytes()
    for length in range(0, len(whole) - 1, 7):
        (tmp_path / "cut.rds").write_bytes(whole[:length])
        with pytest.raises(cx.InputError, match="damaged"):
            cx.read_table(tmp_path / "cut.rds")


@pytest.mark.parametrize(
    ("ending", "write"),
    [
        ("parquet", pd.DataFrame.to_parquet),
        ("sav", pyreadstat.write_sav),
        ("dta", pyreadstat.write_dta),
        ("xpt", pyreadstat.write_xport),
    ],
)
def test_text_that_looks_missing_stays_text(tmp_path, ending, write):
    table = pd.DataFrame({"site": ["NULL", "NA", None, "n/a", ".", "?"], "n": range(6)})
    write(table, tmp_path / f"t.{ending}")
    pd.testing.assert_frame_equal(cx.read_table(tmp_path / f"t.{ending}"), table)


def with_labelled_codes(tmp_path, values, codes):
    labels = {"x": {code: f"label {'abcdef'[i]}" for i, code in enumerate(codes)}}
    table = pd.DataFrame({"x": values, "y": np.arange(len(values)) % 2})
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
    return cx.read_table(tmp_path / "t.sav")


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(11), [0, 10]),
        ([0, 3, 4, 7], [0, 10]),
        (range(11), [0, 5, 10]),
        (range(11), [0, 10, 99]),
        (range(1, 6), [1, 5]),
        (range(1, 8), [1, 3, 5, 7]),
        (range(1, 10), [1, 9]),
        (range(-3, 4), [-3, 0, 3]),
        (range(0, 101, 5), [0, 100]),
    ],
)
def test_a_scale_whose_labels_only_anchor_it_is_numbers(tmp_path, values, codes):
    assert with_labelled_codes(tmp_path, values, codes)["x"].tolist() == list(values)


@pytest.mark.parametrize(
    ("values", "codes"),
    [([1, 2, 3], [1, 3]), (range(1, 7), [1, 2, 3, 6]), ([1, 2, 3, 9], [1, 9]), ([0, 10], [0, 10])],
)
def test_categories_of_which_some_lack_a_label_stay_categories(tmp_path, values, codes):
    assert with_labelled_codes(tmp_path, values, codes)["x"].dtype == "category"


@pytest.mark.parametrize(
    ("values", "codes"),
    [([*range(11), 99], [0, 10, 99]), ([*range(30), 99], [0, 99]), ([-9, *range(30)], [-9, 30])],
)
def test_a_code_for_no_answer_is_never_a_point_of_a_scale(tmp_path, values, codes):
    with pytest.raises(cx.InputError, match=r"'x'.*'label "):
        cx.train("y ~ x", with_labelled_codes(tmp_path, values, codes), "glm")
