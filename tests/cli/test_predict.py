"""`circumflex predict` gives, row for row, what the model gives for the frame that was meant."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli.app import app
from circumflex.errors import CircumflexWarning
from circumflex.inference.recalibration import Recalibration
from circumflex.training.saved import SavedModel

ONCE = cx.TrainControl("none")


def cohort(levels=("a", "b")):
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"glu": rng.integers(70, 200, 60), "bmi": rng.normal(30, 5, 60).round(1)})
    x["site"] = pd.Categorical(np.resize(np.array(levels, object), 60), levels)
    return x, pd.Series(np.where(rng.random(60) < x.glu / 270, "Yes", "No"), name="y")


def fitted(levels=("a", "b"), formula=None, **options):
    x, y = cohort(levels)
    data = (formula, x.join(y)) if formula else (x, y)
    return cx.train(*data, method="glm", control=ONCE, event="Yes", **options)


@pytest.fixture
def predict(tmp_path):
    def run(fit, content, *options):
        fit.save(tmp_path / "m.cxm")
        path = content
        if isinstance(content, str):
            (path := tmp_path / "new.csv").write_text(content)
        arguments = ["predict", str(tmp_path / "m.cxm"), str(path), *options]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return pd.read_csv(io.StringIO(done.stdout), dtype=str, na_filter=False), done.stderr

    return run


def risks(found):
    return [float(cell) if cell else None for cell in found["probability_Yes"]]


def meant(fit, site, glu=100, bmi=30.5):
    rows = pd.DataFrame({"glu": glu, "bmi": bmi, "site": pd.Series(site, dtype=object)})
    return fit.predict_proba(rows)["Yes"].tolist()


def rows_of(sites):
    return "glu,bmi,site\n" + "".join(f"100,30.5,{site}\n" for site in sites)


@pytest.mark.parametrize("formula", [None, "y ~ glu + bmi + factor(site)"])
@pytest.mark.parametrize(
    "levels",
    [
        ("01", "02"),
        ("1", "01", "1.0"),
        ("NA", "EU", "null"),
        ("TRUE", "true", "maybe"),
        ("-", "1", "."),
        ("1.200", "950"),
        ("2020-01-02", "2020-01-03"),
    ],
)
def test_a_cell_spelt_like_a_level_is_that_level(predict, tmp_path, levels, formula):
    fit, book = fitted(levels, formula), openpyxl.Workbook()
    for row in [["glu", "bmi", "site"], *([100, 30.5, level] for level in levels)]:
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    for content in (rows_of(levels), tmp_path / "new.xlsx"):
        assert risks(predict(fit, content)[0]) == meant(fit, levels)


@pytest.mark.parametrize(
    ("levels", "cells"), [((1, 2), ["1.0", "02"]), ((False, True), ["false", "True"])]
)
def test_levels_that_are_numbers_or_truths_may_be_written_in_any_way(predict, levels, cells):
    fit = fitted(levels)
    assert risks(predict(fit, rows_of([*cells, "-"]))[0]) == [*meant(fit, levels), None]


@pytest.mark.parametrize("levels", [("01", "02"), ("01", "1")])
def test_a_code_is_not_taken_for_another(predict, levels):
    with pytest.raises(cx.InputError, match="'001', never seen"):
        predict(fitted(levels), rows_of(["001"]))


def test_a_typed_file_gives_codes_as_numbers_and_keeps_its_identifiers(predict, tmp_path):
    fit = fitted(("01", "02"))
    new = pd.DataFrame({"id": [7, None, 9], "glu": 100, "bmi": 30.5, "site": [2, 1, None]})
    new.to_parquet(tmp_path / "new.parquet")
    found, _ = predict(fit, tmp_path / "new.parquet", "--keep", "id")
    assert risks(found) == [*meant(fit, ["02", "01"]), None]
    assert found["id"].tolist() == ["7", "", "9"]


@pytest.mark.parametrize("empty", ["", ",,", "  ", "100,,a", "NA,30,a", "100,30,"])
def test_an_incomplete_row_keeps_its_place(predict, empty):
    fit = fitted()
    found, told = predict(fit, rows_of("ab").replace("a\n", f"a\n{empty}\n") + "\n,,\n")
    first, last = meant(fit, ["a", "b"])
    assert risks(found) == [first, None, last]
    assert found["prediction"][1] == ""
    assert "1 of 3 rows is incomplete, and without a prediction. The first is data row 2" in told


def test_no_row_need_be_complete(predict):
    assert risks(predict(fitted(), "glu,bmi,site\n-,30,a\n-,31,b\n")[0]) == [None, None]


@pytest.mark.parametrize("step", ["medianImpute", "knnImpute"])
def test_a_model_that_imputes_predicts_incomplete_rows(predict, step):
    fit = fitted(pre_process=[step])
    found, told = predict(fit, "glu,bmi,site\n,30.5,a\n\n,,b\n")
    nothing_known = meant(fit, ["b"], np.nan, np.nan) if step == "medianImpute" else [None]
    assert risks(found) == [*meant(fit, ["a"], np.nan), None, *nothing_known]
    assert "filled in by the model" in told


def test_kept_columns_stay_as_they_were_typed(predict):
    content = "ID;glu;bmi;site;fee\n007;100;30,50;a;950\n\nNA;100;;b;1.200\n=1+1;100;30;b;1\n"
    found, _ = predict(fitted(), content, "--keep", "id", "--keep", "fee", "--keep", "bmi")
    assert found.iloc[:, :3].to_dict("list") == {
        "ID": ["007", "", "NA", "'=1+1"],
        "fee": ["950", "", "1.200", "1"],
        "bmi": ["30,50", "", "", "30"],
    }


def test_the_threshold_sets_the_cut_and_a_study_has_its_own(predict):
    fit, x = fitted(), cohort()[0]
    expected = fit.predict_proba(x)["Yes"]
    for threshold in (0.0, float(expected[3]), 0.7):
        found, _ = predict(fit, x.to_csv(), "--threshold", repr(threshold))
        assert (found["prediction"] == "Yes").tolist() == (expected >= threshold).tolist()
    model = replace(fit.model, recalibration=Recalibration(0, 1, 0.3, 1e-9))
    study = SavedModel(model, fit.start, fit.results, {}, None, ("study",))
    for options, cut in (([], 0.3), (["--threshold", "0.6"], 0.6)):
        found, told = predict(study, x.to_csv(), *options)
        assert (found["prediction"] == "Yes").tolist() == (expected >= cut).tolist()
        assert f"'Yes' if that has a probability of {cut} or more" in told


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (rows_of("a"), ["--threshold", "30"], "from 0 to 1"),
        (rows_of("a"), ["--threshold", "nan"], "from 0 to 1"),
        (rows_of("a"), ["--keep", "sit"], "Did you mean 'site'"),
        ("glu,bmi,site,prediction\n90,30,a,x\n", ["--keep", "prediction"], "output has too"),
        ("glu,site\n100,a\n", [], "lack 'bmi'"),
        ("glu;bmi;site\n90;30,5;a\n\n90;<5;a\n", [], "'bmi'.*'<5'.*data row 3"),
        ("glu;bmi;site\n950;30;a\n1.200;30;a\n", [], "'glu'.*--decimal"),
    ],
)
def test_bad_input_is_refused_with_its_cause(predict, content, options, message):
    with pytest.raises(cx.InputError, match=message):
        predict(fitted(), content, *options)


def test_a_refusal_names_the_row_of_the_file(predict):
    x, y = cohort()
    fit = cx.train(x.assign(glu=np.exp(x.glu / 40)), y, "glm", control=ONCE, pre_process=["BoxCox"])
    with pytest.raises(cx.InputError, match="position 3"):
        predict(fit, "glu,bmi,site\n,30,a\n\n9,30,a\n-1,30,a\n9,30,a\n")


def test_a_regression_has_no_threshold(predict):
    fit = cx.train("bmi ~ glu", cohort()[0], "lm", control=ONCE)
    found, _ = predict(fit, "glu\n100\n\n120\n")
    assert found["prediction"].tolist()[1] == ""
    with pytest.raises(cx.InputError, match="needs two classes, but this model is a regression"):
        predict(fit, "glu\n100\n", "--threshold", "0.5")


def test_other_units_are_warned_of_once(predict):
    with pytest.warns(CircumflexWarning, match="'glu'") as caught:
        predict(fitted(), "glu,bmi,site\n5.5,30,a\n6.1,31,b\n")
    assert len(caught) == 1


def test_codes_given_as_categorical_meet_their_own_file_again(predict, tmp_path):
    x, y = cohort(("01", "1", "02"))
    x.join(y).to_csv(tmp_path / "t.csv", index=False)
    options = "--outcome y --event Yes --method glm --resampling none --categorical site --save"
    arguments = ["train", str(tmp_path / "t.csv"), *options.split(), str(tmp_path / "t.cxm")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    found, _ = predict(cx.load(tmp_path / "t.cxm"), tmp_path / "t.csv")
    expected = fitted(("01", "1", "02")).predict_proba(x)["Yes"]
    np.testing.assert_allclose(risks(found), expected, atol=1e-8)


def test_classes_and_truths_keep_their_form_beside_an_empty_row(predict):
    x, y = cohort()
    fit = cx.train(x[["glu"]].assign(old=x.bmi > 30), (y == "Yes").astype(int), "glm", control=ONCE)
    found, _ = predict(fit, "glu,old\n190,TRUE\n100,\n70,false\n")
    assert found["prediction"].tolist() == ["1", "", "0"]


def test_a_negative_number_is_kept_without_an_apostrophe(predict):
    found, _ = predict(fitted(), "z,glu,bmi,site\n-3.50,100,30,a\n", "--keep", "z")
    assert found["z"].tolist() == ["-3.50"]
