"""Each table is drawn with a known structure, and is set beside one that only resembles it."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.kinds import detect
from quasireport.options import ContestOptions, checked
from quasireport.sample import Table


def looked_at(frame, response, **options):
    return detect(Table(frame), response, checked(ContestOptions, {}) | options)


def seen(frame, response, **options):
    return [(kind.kind, kind.column, kind.certain) for kind in looked_at(frame, response, **options).kinds]


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def trial(rng):
    """Follow-up is planned for 20 to 40 months, so the censored times are the longer ones."""
    dose = rng.uniform(0, 2, 200)
    event, end = rng.exponential(40 * np.exp(-0.5 * dose)), rng.uniform(20, 40, 200)
    return pd.DataFrame({"dose": dose, "months": np.minimum(event, end), "status": (event < end) * 1})


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [
        ("status", 0, 1),
        ("Status", 1, 2),
        ("vital_status", "Alive", "Dead"),
        ("relapse", "no", "yes"),
        ("cens", 0, 1),
        ("cens", 1, 0),
        ("censored", True, False),
        ("статус", "жив", "умер"),
        ("死亡", 0, 1),
    ],
)
def test_the_event_is_found_however_the_status_is_coded(trial, name, censored, event):
    frame = trial.drop(columns="status").assign(**{name: trial["status"].map({0: censored, 1: event})})
    (kind,) = looked_at(frame, "months").kinds
    assert (kind.kind, kind.column, kind.certain, kind.accept["event"]) == (
        "censored",
        name,
        True,
        str(int(event) if event is False else event),
    )


def test_a_status_whose_ones_outlast_its_zeros_is_in_doubt(trial):
    (kind,) = looked_at(trial.assign(status=1 - trial["status"]), "months").kinds
    assert (kind.certain, kind.accept["event"]) == (False, "0")


def test_a_status_belongs_to_its_own_time(trial, rng):
    frame = trial.rename(columns={"months": "os_months", "status": "os_event"})
    frame["pfs_months"] = np.where(rng.random(200) < 0.5, frame["os_months"], frame["os_months"] / 2)
    frame["pfs_event"] = np.where(frame["pfs_months"] < frame["os_months"], 1, frame["os_event"])
    (kind,) = looked_at(frame, "os_months").kinds
    assert (kind.column, kind.accept["exclude"]) == ("os_event", ["pfs_months", "pfs_event"])
    assert seen(frame, "pfs_months") == [("censored", "pfs_event", True)]
    assert seen(frame, "dose") == []


def test_a_status_belongs_to_the_time_before_it(trial, rng):
    frame = trial.rename(columns={"months": "OS", "status": "Death"})
    frame["RFS"] = np.where(rng.random(200) < 0.5, frame["OS"], frame["OS"] / 2)
    frame["Recurrence"] = 1 * (frame["RFS"] < frame["OS"])
    (kind,) = looked_at(frame, "OS").kinds
    assert (kind.column, kind.certain, kind.accept["exclude"]) == ("Death", True, ["RFS", "Recurrence"])


@pytest.mark.parametrize("name", ["marital_status", "maritalstatus", "sex", "smoker"])
def test_a_time_beside_another_flag_is_not_censored(trial, name):
    assert seen(trial.rename(columns={"status": name}), "months") == []


def test_rows_that_last_to_the_end_show_censoring_without_names(rng):
    event = rng.exponential(50, 200)
    frame = pd.DataFrame({"y": np.minimum(event, 52), "v1": rng.normal(size=200), "v2": (event < 52) * 1})
    assert seen(frame, "y") == [("censored", "v2", False)]
    assert seen(frame.rename(columns={"y": "weeks"}), "weeks") == [("censored", "v2", True)]


def test_several_outcomes_are_in_doubt_until_the_event_is_named(trial, rng):
    trial["status"] *= rng.integers(1, 3, 200)
    assert seen(trial, "months") == [("censored", "status", False)]
    assert seen(trial, "months", event=2) == [("censored", "status", True)]
    alive_as_two = trial.assign(status=trial["status"].map({0: 2, 1: 1, 2: 3}))
    assert looked_at(alive_as_two, "months").kinds[0].accept["event"] != "2"


def test_start_and_stop_times_are_refused(trial, rng):
    frame = trial.assign(start=trial["months"] * rng.random(200)).rename(columns={"months": "stop"})
    with pytest.raises(qr.InputError, match=r"start and stop times.*late entry"):
        looked_at(frame, "stop")
    assert seen(frame, "stop", family="gaussian") == []


def test_a_status_is_not_explained_by_its_own_time(trial):
    (kind,) = looked_at(trial.rename(columns={"months": "futime"}), "status").kinds
    assert (kind.certain, kind.accept["response"], kind.deny) == (False, "futime", {"family": "binomial"})


@pytest.fixture
def assay(rng):
    dose, tested = rng.uniform(-3, 3, 40), rng.integers(10, 40, 40)
    return pd.DataFrame({"dose": dose, "tested": tested, "dead": rng.binomial(tested, 1 / (1 + np.exp(-1.5 * dose)))})


def test_trials_leave_out_what_restates_the_events(assay):
    frame = assay.assign(alive=assay["tested"] - assay["dead"], pct=(100 * assay["dead"] / assay["tested"]).round())
    (kind,) = looked_at(frame, "dead").kinds
    assert (kind.certain, kind.accept) == (True, {"trials": "tested", "exclude": ["alive", "pct"]})


def test_successes_and_failures_add_up_to_trials(assay):
    frame = pd.DataFrame({"x": assay["dose"], "accepted": assay["dead"], "declined": assay["tested"] - assay["dead"]})
    assert looked_at(frame, "accepted").kinds[0].accept == {"trials": "accepted + declined", "exclude": ["declined"]}


def test_a_bound_must_hold_and_bind(assay, rng):
    assert seen(assay.set_axis(["v1", "v2", "y"], axis=1), "y") == [("trials", "v2", False)]
    assert seen(assay.assign(tested=assay["tested"] - 5), "dead") == []
    assert seen(pd.DataFrame({"visits": rng.poisson(3, 99), "height": rng.integers(150, 190, 99)}), "visits") == []


def test_what_the_response_shows_by_itself(rng):
    spent = rng.lognormal(3, 1.3, 300) * (rng.random(300) < 0.6)
    columns = {
        "market_share": (rng.beta(2, 12, 300), [("proportion", None, True)]),
        "v1": (rng.beta(4, 1, 300), [("proportion", None, True)]),
        "metres": (rng.uniform(0.2, 0.5, 300), []),
        "rating": (rng.integers(1, 6, 300), [("ordinal", None, True)]),
        "quality": (rng.integers(4, 10, 300), [("ordinal", None, False)]),
        "q7": (rng.integers(1, 6, 300), [("ordinal", None, False)]),
        "bedrooms": (rng.integers(1, 6, 300), []),
        "v2": (rng.choice(["never", "often", "sometimes"], 300), [("ordinal", None, True)]),
        "v3": (pd.Categorical(rng.choice([*"cab"], 300), [*"cab"], ordered=True), [("ordinal", None, True)]),
        "v4": (spent, [("amount", None, True)]),
        "v5": (np.r_[np.zeros(292), spent[spent > 0][:8]], [("amount", None, False)]),
        "v6": (np.minimum(rng.normal(65, 20, 300), 100).clip(1), [("proportion", None, False)]),
        "cost": (np.ceil(spent), [("amount", None, True)]),
        "claims": (rng.negative_binomial(0.5, 0.1, 300), []),
    }
    for name, (values, expected) in columns.items():
        assert seen(pd.DataFrame({name: values, "x": rng.normal(size=300)}), name) == expected, name


def panel(rng, spread, name="v1", groups=30):
    code, x = np.repeat(np.arange(1, groups + 1), 6), rng.normal(size=6 * groups)
    return pd.DataFrame(
        {name: code, "x": x, "y": x + spread * rng.normal(size=groups)[code - 1] + rng.normal(size=len(x))}
    )


def test_a_trait_of_the_subjects_is_no_code_of_its_own(rng):
    frame = panel(rng, 3, "id", groups=150)
    frame["anger"] = rng.integers(10, 40, 150)[frame["id"] - 1]
    assert (seen(frame, "y"), looked_at(frame, "y").labels) == ([("grouped", "id", True)], ("id",))


def test_a_percentage_that_crowds_up_to_100_is_doubted_and_its_advice_runs(rng):
    frame = pd.DataFrame({"x": rng.normal(size=200), "paid in": (100 * rng.beta(4, 0.5, 200)).round(1)})
    (kind,) = looked_at(frame, "paid in").kinds
    assert (kind.kind, kind.certain, kind.deny) == ("proportion", False, {"family": "gaussian"})
    assert qr.compete(frame, **kind.accept).choose().family == "fractional"
    assert seen(frame.assign(**{"paid in": rng.uniform(0, 100, 200)}), "paid in") == []


def test_errors_that_agree_show_groups_without_names(rng):
    frame = panel(rng, 2)
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        found = looked_at(rows, "y")
        assert (found.kinds[0].accept, found.labels) == ({"random": ["v1"]}, ("v1",))
    assert looked_at(frame.assign(y=frame["y"] > 0), "y").kinds[0].accept == {"groups": "v1"}
    assert looked_at(frame, "y", independent=True) == ((), (), ())


@pytest.mark.parametrize(
    "curve", [np.sqrt, np.square, lambda x: 5 * np.sin(x / 5), lambda x: 4.0 * (x > 15), np.zeros_like]
)
def test_a_dose_with_replicates_is_no_code(curve):
    for seed in range(20):
        frame = panel(np.random.default_rng(seed), 0)
        assert looked_at(frame.assign(y=frame["y"] + curve(frame["v1"])), "y") == ((), (), ())


def test_a_name_alone_does_not_make_a_code(rng):
    years = rng.choice(np.arange(8, 19), 500, p=np.array([1, 1, 1, 2, 9, 1, 1, 1, 2, 0.5, 0.5]) / 20)
    frame = pd.DataFrame({"school": years, "lot": rng.integers(3000, 9000, 500), "y": years + rng.normal(size=500)})
    assert looked_at(frame, "y") == ((), (), ())
    evenly = rng.integers(0, 19, 500)
    assert looked_at(frame.assign(school=evenly, y=evenly + rng.normal(size=500)), "y") == ((), (), ())
    assert looked_at(frame.assign(school=rng.integers(1, 40, 500)), "y") == ((), ("school",), ())


def test_a_serial_number_is_a_label_under_any_short_name(rng):
    serial, measured = rng.choice(2000, 600, replace=False), rng.integers(100, 300, 600)
    frame = pd.DataFrame({"pid": serial, "trialno": serial + 1, "lipid": measured, "y": rng.normal(size=600)})
    assert looked_at(frame, "y").labels == ("pid", "trialno")


def test_nested_groups_come_outer_first(rng):
    frame = panel(rng, 2, "pupil", groups=120)
    frame["school"] = (frame["pupil"] - 1) // 5
    frame["y"] += 2 * rng.normal(size=24)[frame["school"]]
    assert [kind.accept for kind in looked_at(frame, "y").kinds] == [{"random": ["school", "pupil"]}] * 2
    assert looked_at(frame.assign(y=frame["y"] > 0), "y").kinds[0].accept == {"groups": "school"}


def test_a_few_numbered_blocks_are_doubted_and_named_treatments_are_not(rng):
    frame = panel(rng, 0, groups=6)
    frame["y"] += np.repeat([3, -2, 4, -3, 0, 2], 6)
    for labels in ([1, 2, 3, 4, 5, 6], ["I", "II", "III", "IV", "V", "VI"]):
        assert seen(frame.assign(v1=np.repeat(labels, 6)), "y") == [("grouped", "v1", False)]
    frame["v1"] = np.repeat([*"ABCDEF"], 6)
    assert seen(frame, "y") == []
    assert seen(frame.rename(columns={"v1": "site"}), "y") == [("grouped", "site", False)]


def test_numbers_that_gather_groups_are_labels_too(rng):
    frame = panel(rng, 2, "school", groups=120)
    frame["v1"] = np.sort(np.r_[1:31, rng.integers(1, 31, 90)])[frame["school"] - 1]
    assert looked_at(frame, "y").labels == ("school", "v1")


def test_a_split_plot_has_two_levels(rng):
    frame = pd.MultiIndex.from_product([range(8), [*"abc"], range(4)], names=["block", "variety", "dose"]).to_frame(
        False
    )
    frame["y"] = np.repeat(rng.normal(0, 2, 8), 12) + rng.normal(size=96)
    assert looked_at(frame, "y").kinds[0].accept == {"random": ["block"]}
    frame["y"] += np.repeat(rng.normal(0, 2, 24), 4)
    assert looked_at(frame, "y").kinds[0].accept == {"random": ["block/variety"]}


def test_one_case_in_every_set_is_matching(rng):
    frame = pd.DataFrame({"v1": np.repeat(np.arange(40), 3), "x": rng.normal(size=120), "y": [1, 0, 0] * 40})
    assert seen(frame.sample(frac=1, random_state=0), "y") == [("matched", "v1", True)]
    assert seen(frame.assign(y=rng.permutation(frame["y"])), "y") == []


def test_dates_that_order_the_rows_are_a_series(rng):
    dates = pd.date_range("2019-01-01", periods=36, freq="MS")
    for when in (dates, dates[::-1], dates.strftime("%b-%y")):
        assert seen(pd.DataFrame({"when": when, "y": rng.normal(size=36)}), "y") == [("series", "when", True)]
    assert seen(pd.DataFrame({"born": rng.permutation(dates), "y": rng.normal(size=36)}), "y") == []
    assert seen(pd.DataFrame({"time": 2019 + np.arange(36) / 12, "y": rng.normal(size=36)}), "y")[0][0] == "series"


def test_noise_of_any_type_is_quiet():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows = int(rng.integers(3, 300))
        columns = {f"v{most}": rng.integers(0, most, rows) for most in (1, 2, 6, 25, 90)}
        columns |= {"text": rng.choice([*"abcdefghijk", None], rows), "empty": np.nan, "lists": [[1]] * rows}
        columns |= {"time": np.where(rng.random(rows) < 0.2, np.inf, rng.random(rows)), "id": np.nan}
        frame = pd.DataFrame(columns).assign(y=rng.normal(size=rows)).sort_values("v25")
        assert looked_at(frame, "y") == ((), (), ())
