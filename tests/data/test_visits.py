import pandas as pd
import pytest

import circumflex as cx

NAMES = {"subject": "id", "time": "t", "converted": "dem"}
NA = pd.NA


def visits(**histories):
    rows = [
        (name, 70.1 + time, status)
        for name, history in histories.items()
        for time, status in history
    ]
    return pd.DataFrame(rows, columns=["id", "t", "dem"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([(0, 0), (2.5, 1)], [NA, True, True]),
        ([(0, 0), (2, 0), (3.5, 1)], [False, NA, True]),
        ([(0, 0), (3, 1)], [NA, True, True]),
        ([(0, 0), (4, 0)], [False, False, False]),
        ([(0, 0), (1.98, 0)], [NA, NA, NA]),
        ([(0, 0), (2.5, 1), (5, 0)], [NA, True, True]),
        ([(0, 0), (2, 0), (4, None)], [False, NA, NA]),
        ([(0, 1), (1, 1)], [NA, NA, NA]),
        ([(0, 0)], [NA, NA, NA]),
    ],
)
def test_labels_for_windows_of_2_3_and_4(history, expected):
    labels = [cx.conversion_labels(visits(a=history), **NAMES, window=w)["a"] for w in (2, 3, 4)]
    assert pd.array(labels, "boolean").equals(pd.array(expected, "boolean"))


def test_every_exclusion_is_counted():
    table = visits(
        stable=[(0, 0), (2, 0)],
        early=[(0, 0), (1, 1), (1.5, 0)],
        ill=[(0, 1), (1, 1)],
        once=[(0, 0)],
        late=[(0, 0), (3, 1)],
        short=[(0, 0), (1.9, 0)],
        blank=[(0, None)],
        barred=[(0, 0), (2, 0)],
    )
    table["ok"] = ((table.id != "barred") | (table.t > 71)).map({True: "Yes", False: "no"})
    labels = cx.conversion_labels(table, **NAMES, window=2, eligible="ok")
    assert labels.dropna().to_dict() == {"stable": False, "early": True}
    assert list(labels.attrs["exclusions"].values()) == [1, 1, 1, 1, 1, 1, 0]
    assert (
        labels.attrs["skipped_visits"]["no diagnosis"],
        labels.attrs["stable_after_dementia"],
    ) == (1, 1)
    assert not cx.conversion_labels(table, **NAMES, window=2, tolerance=0.1)["short"]


def test_an_onset_with_an_ever_flag_and_its_columns_are_no_predictors():
    table = visits(a=[(0, 1), (1, 1), (3, 1)], b=[(0, 0), (5, 0)], c=[(0, 1), (4, 1), (6, 1)])
    table = table.assign(
        onset=table.id.map({"a": 72, "b": 75.1, "c": 75}), score=(table.t - 70.1).round() + 10
    )
    options = {**NAMES, "onset": "onset", "window": 3}
    x, y = cx.baseline_table(table, **options)
    assert (y.to_dict(), x.to_dict("list")) == (
        {"a": True, "b": False, "c": False},
        {"score": [10] * 3},
    )
    with pytest.raises(cx.InputError, match="'onset' define the label"):
        cx.baseline_table(table, **options, predictors=["score", "onset"])
    with pytest.raises(cx.InputError, match="'dem' define the label"):
        cx.ensemble_select(x.assign(dem=[1, 0, 1]), y)
    with pytest.warns(cx.CircumflexWarning, match="give onset too"):
        cx.conversion_labels(table, **NAMES, window=3)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%Y-%m-%d %H:%M", None]
)
def test_dates_in_any_clear_spelling_count_calendar_years(spelling):
    dates = pd.to_datetime(
        pd.Series(
            ["2021-03-25", "2023-03-25", "2021-03-25", "2023-03-24", "2019-01-02", "2021-01-02"]
        )
    )
    table = pd.DataFrame(
        {
            "id": list("aabbcc"),
            "t": dates.dt.strftime(spelling) if spelling else dates,
            "dem": [0] * 5 + [1],
        }
    )
    assert cx.conversion_labels(table, **NAMES, window=2).dropna().to_dict() == {
        "a": False,
        "c": True,
    }


def test_a_return_to_normal_must_be_decided():
    table = visits(a=[(0, "MCI"), (3, "normal")], b=[(0, "mci"), (1, "AD")])
    with pytest.raises(cx.InputError, match="count as stable"):
        cx.conversion_labels(table, **NAMES, window=2, event="AD")
    for stable, expected in [(["MCI"], {"b": True}), (["MCI", "normal"], {"a": False, "b": True})]:
        assert (
            cx.conversion_labels(table, **NAMES, window=2, event="AD", stable=stable)
            .dropna()
            .to_dict()
            == expected
        )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"t": ["01/02/2020", "03/04/2022"]}, "can be read two ways"),
        ({"t": ["2020-01-01", "soon"]}, "'soon' at position 1"),
        ({"t": [1, 1]}, "two visits at one time"),
        ({"dem": ["MCI", "AD"]}, "with event"),
        ({"id": ["a", None]}, "Every visit needs a subject"),
    ],
)
def test_unclear_visits_are_refused(columns, message):
    with pytest.raises(cx.InputError, match=message):
        cx.conversion_labels(
            pd.DataFrame({"id": ["a", "a"], "t": [0, 1], "dem": [0, 1]} | columns),
            **NAMES,
            window=2,
        )


def test_a_stray_word_in_an_unused_visit_does_not_turn_a_score_into_a_factor():
    table = cx.simulated_visits(40).astype({"orientation": "str"})
    table.loc[1, "orientation"] = "refused"
    columns = {"subject": "id", "time": "date", "converted": "diagnosis", "event": "dementia"}
    with pytest.raises(cx.InputError, match=r"'orientation' is mostly numbers.*'refused'"):
        cx.baseline_table(table, window=2, **columns)
    with pytest.raises(cx.InputError, match=r"'orientation' is mostly numbers.*'refused'"):
        cx.pereira(table, visits=cx.Visits(**columns), windows=[2])


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize(
    ("times", "onset", "expected"),
    [
        ([0, 1, 4], 2, True),
        ([0, 1, 4], 3, True),
        ([0, 1, 4], 3.5, False),
        ([0, 1], 2, True),
        ([0, 1], 6, False),
        ([0], 2, True),
        ([0, 4], 0, NA),
        ([0, 4], -1, NA),
    ],
)
def test_the_onset_decides_both_ways(times, onset, expected, dated):
    def on_scale(years):
        return (
            pd.Timestamp("2010-03-01") + pd.DateOffset(months=int(12 * years))
            if dated
            else 70.1 + years
        )

    table = pd.DataFrame({"id": "a", "t": map(on_scale, times), "dem": 1, "onset": on_scale(onset)})
    labels = cx.conversion_labels(table, **NAMES, window=3, onset="onset")
    assert labels.array.equals(pd.array([expected], "boolean"))
    assert labels.attrs["exclusions"]["dementia at baseline"] == (onset <= 0)


@pytest.mark.parametrize("with_onset", [False, True])
def test_another_diagnosis_at_baseline_is_excluded_and_counted(with_onset):
    table = visits(
        worsens=[(0, "CN"), (1, "MCI"), (4, "MCI")],
        skips=[(0, "CN"), (2, "AD")],
        recovers=[(0, "MCI"), (4, "CN")],
        stays=[(0, "MCI"), (4, "MCI")],
        converts=[(0, "MCI"), (2, "AD")],
    )
    table["onset"] = table.t.where(table.dem == "AD") - 0.5
    options = {"event": "AD", "stable": ["MCI"], "onset": "onset" if with_onset else None}
    labels = cx.conversion_labels(table, **NAMES, window=3, **options)
    assert labels.dropna().to_dict() == {"stays": False, "converts": True}
    counts = {reason: n for reason, n in labels.attrs["exclusions"].items() if n}
    assert counts == {"another diagnosis at baseline": 2, "no longer stable": 1}
