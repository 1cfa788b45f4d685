import numpy as np
import pandas as pd
import polars as pl
import pytest

import quasireport as qr


def left_out(contest):
    return {entry.column: entry.reason for entry in contest.sample.left_out}


def test_columns_take_their_natural_roles(plots):
    days = pd.date_range("2020-01-01", periods=60)
    data = plots.assign(
        n=range(1, 61),
        sample=range(101, 161),
        plot_id=np.random.default_rng(0).permutation(60) * 7,
        farmer=[f"farm {number}" for number in range(60)],
        sown=days,
        reaped=days.strftime("%d.%m.%Y"),
        month=days.strftime("%b %Y"),
        hour=["08:00", "17:30"] * 30,
        country="NZ",
        year=2020,
        blank=np.nan,
        ph=[6.5, 7.0, 5.5] + [np.nan] * 57,
        fenced=plots.rain % 2 == 0,
    )
    contest = qr.compete(data, "CROP ", independent=True)
    assert contest.sample.predictors == ["dose", "rain", "area", "soil", "fenced"]
    assert len(contest.sample) == 60
    assert left_out(contest) == {
        **dict.fromkeys(["n", "sample", "plot_id"], "row_number"),
        **dict.fromkeys(["sown", "reaped", "month", "hour"], "date"),
        **dict.fromkeys(["country", "year"], "constant"),
        **{"farmer": "names", "blank": "empty", "ph": "mostly_empty"},
    }


def test_a_counter_that_is_the_only_predictor_stays():
    assert qr.compete({"week": range(1, 9), "y": [3, 4, 4, 6, 5, 8, 9, 9]}, "y").sample.predictors == ["week"]


def test_several_patchy_columns_cannot_cost_most_rows(plots):
    patchy = {f"p{k}": plots.dose.mask(plots.index % 4 == k) ** (k + 0.3) for k in range(4)}
    assert len(qr.compete(plots.assign(**patchy), "crop", transforms="x").sample) >= 30


def test_rows_are_removed_once_and_counted_by_column(plots):
    data = plots.astype({"rain": object})
    data.loc[[0, 1], "dose"] = np.nan
    data.loc[[1, 2], "rain"] = "?"
    data.loc[3, "crop"], data.loc[4, "soil"], data.loc[5, "area"] = np.inf, None, 0
    contest = qr.compete(data, "crop", weights="area")
    assert list(contest.sample.rows) == list(range(7, 61))
    assert {(entry.column, entry.reason): entry.count for entry in contest.sample.removed} == {
        **{("dose", "missing"): 2, ("rain", "missing"): 2, ("crop", "infinite"): 1},
        **{("soil", "missing"): 1, ("area", "zero_weight"): 1},
    }
    pd.testing.assert_series_equal(contest.front["r2"], qr.compete(plots[6:], "crop", weights="area").front["r2"])


def test_suspect_columns_are_pointed_out(plots):
    data = plots.assign(tonnes=(plots.crop / 7).round(1), rain=plots.rain.mask(plots.index < 3, -999))
    notices = {notice.column: notice.kind for notice in qr.compete(data, "crop").sample.notices}
    assert notices == {"tonnes": "restates_response", "rain": "missing_code"}
    assert qr.compete(plots, "crop").sample.notices == ()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype({"soil": "category"}),
        lambda frame: frame.astype(object),
        lambda frame: frame.set_axis(pd.MultiIndex.from_arrays([["a"] * 60, [1, 2] * 30])),
        lambda frame: pl.from_pandas(frame),
        lambda frame: pl.from_pandas(frame).with_columns(pl.col("soil").cast(pl.Enum(["clay", "loam", "sand"]))).lazy(),
    ],
)
def test_every_kind_of_data_frame_gives_the_same_model(plots, convert):
    plots.loc[3, ["rain", "soil"]] = None
    expected, model = qr.compete(plots, "crop").choose(), qr.compete(convert(plots), "crop").choose()
    np.testing.assert_allclose(model.coefficients, expected.coefficients)
    np.testing.assert_allclose(model.predict(convert(plots))["upper"], expected.predict(plots)["upper"])
    assert model.result.rsquared == pytest.approx(expected.r2)


def test_the_input_is_never_changed_and_later_edits_do_not_reach_the_contest(plots):
    before = plots.copy()
    contest = qr.compete(plots, "crop", weights="area")
    pd.testing.assert_frame_equal(plots, before)
    plots.loc[:9, ["dose", "crop", "area"]] = 1.0
    assert contest.choose().r2 == qr.compete(before, "crop", weights="area").choose().r2


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda d: d, {"response": "crops"}, "no column 'crops'. Did you mean 'crop'"),
        (lambda d: d, {"response": "soil"}, "response 'soil' is not numeric"),
        (lambda d: d, {"predictors": ["crop"]}, "'crop' is the response"),
        (lambda d: d.assign(crop=3), {}, "'crop' is constant"),
        (lambda d: d.assign(dose=3), {"predictors": ["dose"]}, "'dose' is constant"),
        (lambda d: d.assign(crop=[0.3, 0.1 + 0.2] * 30), {}, "'crop' is constant"),
        (lambda d: d.assign(rain=d.rain * 1e300), {}, "'rain' are too large"),
        (lambda d: d.assign(soil=d.soil.mask(d.index == 8, "CLAY")), {}, "both 'CLAY' and 'clay'"),
        (lambda d: d.assign(soil=d.soil.mask(d.index == 8, "clay.")), {}, "both 'clay' and 'clay.' .row 9"),
        (lambda d: d.assign(soil=d.soil.mask(d.index == 8, "ｃｌａｙ")), {}, "both 'clay' and 'ｃｌａｙ'"),
        (lambda d: d[:5], {"predictors": ["dose", "rain", "area"]}, "too few rows"),
        (lambda d: d[:0], {}, "no rows"),
        (lambda d: d.assign(crop=np.nan), {}, "60 missing in 'crop'"),
        (lambda d: d[["crop"]], {}, "No column can serve"),
        (lambda d: d.assign(rain=d.rain.astype(object).mask(d.index == 6, "dry")), {}, "'rain'.*row 7 has 'dry'"),
        (lambda d: d.assign(rain=d.rain.astype(object).mask(d.index > 9, "<5")), {}, "'rain'.*row 11 has '<5'"),
        (lambda d: d.assign(area=-d.area), {"weights": "area"}, "negative in row 1"),
        (lambda d: d.assign(crop=d.crop - 20), {"response_transform": "ln"}, "Give the column a shift"),
        (lambda d: d.rename(columns={"rain": "dose "}), {}, "More than one column is called 'dose'"),
        (lambda d: d.assign(Crop=d.crop), {"response": "CROP"}, "could be any of"),
        (lambda d: d, {"columns": {"soil": {"reference": "lome"}}}, "Did you mean 'loam'"),
        (lambda d: pd.concat([d] * 5).assign(tag=range(300)), {"categorical": "tag"}, "300 levels"),
        (lambda d: d.join(pd.DataFrame(np.eye(60, 300)).add_prefix("v")), {}, "more than 200 predictors"),
        (lambda d: "plots.csv", {}, "read_table"),
    ],
)
def test_bad_input_names_the_cause(plots, change, arguments, message):
    with pytest.raises(qr.InputError, match=message):
        qr.compete(change(plots), **{"response": "crop", **arguments})


def test_identifiers_get_no_slope(plots):
    data = plots.assign(
        record_id=100 + plots.index // 3,
        Subject=plots.index % 7,
        area_code=[f"{number:02}000" for number in range(60)],
        farm_id=[f"F{number % 6}" for number in range(60)],
        No=[*range(1, 60), "15A"],
        month=[f"{number % 12 + 1:02}" for number in range(60)],
        case=plots.index % 5,
        patient=plots.index % 2,
    )
    contest = qr.compete(data, "crop", transforms="x", independent=True)
    assert left_out(contest) == dict.fromkeys(["record_id", "Subject", "area_code", "farm_id", "No"], "identifier")
    assert "--groups 'record_id'" in contest.sample.left_out[0].describe()
    assert qr.compete(data, "crop", ["record_id"]).sample.predictors == ["record_id"]


def test_a_column_with_values_only_where_there_is_no_response_is_not_empty(plots):
    data = plots.assign(age=plots.dose.where(plots.index < 9), crop=plots.crop.mask(plots.index < 9))
    assert left_out(qr.compete(data, "crop", transforms="x")) == {"age": "other_rows"}


def test_counts_with_bands_are_a_factor(plots):
    sample = qr.compete(plots.assign(ploughed=["0", "1", "2", "3-5", "6+"] * 12), "crop", transforms="x").sample
    assert sample.factors[-1].levels == ("0", "1", "2", "3-5", "6+")


def test_a_data_frame_may_have_the_level_na(plots):
    model = qr.compete(plots.replace({"soil": {"sand": "NA"}}), "crop", transforms="x", criterion="r2").choose()
    assert (len(model.sample), model.sample.factors[0].levels) == (60, ("NA", "clay", "loam"))
    assert model.predict(plots[:2].assign(soil=["NA", "n/a"]))["flag"].tolist() == ["", "missing value: soil"]


def test_numbers_with_a_sign_attached_are_not_called_text(plots):
    data = plots.assign(price=[f"Ј{row}.57" for row in range(60)], mass=[f"{row} kg" for row in range(60)])
    entries = qr.compete(data, "crop", transforms="x").sample.left_out
    assert [(entry.reason, entry.others) for entry in entries] == [("attached", ("Ј",)), ("attached", ("kg",))]
