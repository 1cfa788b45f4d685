import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import quasireport as qr
from quasireport.errors import InputError


def answers(no, yes, seed=0, rows=200):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return pd.DataFrame({"x": x, "y": [yes if event else no for event in random.random(rows) < expit(x)]})


@pytest.mark.parametrize(
    ("other", "event"),
    [
        ("control", "case"),
        ("Unchecked", "Checked"),
        ("No default", "Default"),
        ("not_churned", "churned"),
        ("Non-diabetic", "Diabetic"),
        ("Nonsmoker", "Smoker"),
        ("Inactive", "Active"),
        ("none", "any"),
        ("2 - No", "1 - Yes"),
        ("normal", "abnormal"),
        ("healthy", "cancer"),
        ("alive", "dead"),
        ("disease-free", "disease"),
        ("Stayed", "Churned"),
        ("nein", "ja"),
        ("не болен", "болен"),
        ("陰性", "陽性"),
        ("-", "+"),
        ("female", "male"),
        ("died", "survived"),
    ],
)
def test_the_wording_says_which_level_is_the_event(other, event):
    model = qr.fit("y ~ x", answers(other, event))
    assert model.event == event
    assert model.slopes.loc["x", "lower"] > 0


@pytest.mark.parametrize(("no", "yes", "codes"), [(2, 1, [7, 9]), (0, 1, [9]), (0, 1, [-99]), (2, 1, [-1, 98])])
def test_missing_codes_in_a_yes_no_response_are_named(no, yes, codes, tmp_path):
    data = answers(no, yes)
    data.loc[:7, "y"] = np.resize(codes, 8)
    for run in (lambda: qr.compete(data, "y"), lambda: qr.fit("y ~ x", data)):
        with pytest.raises(InputError, match=" ".join(f"--na={code}" for code in codes)):
            run()
    assert qr.compete(data, "y", family="gaussian").choose().family == "gaussian"
    data.to_csv(tmp_path / "answers.csv", index=False)
    declared = qr.read_table(tmp_path / "answers.csv", na=list(map(str, codes)))
    assert qr.fit("y ~ x", declared, event=1).aic == pytest.approx(qr.fit("y ~ x", answers(0, 1)[8:]).aic)


@pytest.mark.parametrize("values", [[0, 0, 0, 1, 1, 1, 2, 9], [1, 1, 1, 2, 2, 2, 3, 7], [-1, 0, 0, 1, 1], [1, 2, 8, 9]])
def test_a_count_or_a_rating_is_not_taken_for_codes(values):
    data = answers(0, 1).assign(y=np.resize(values, 200))
    assert len(qr.compete(data, "y").sample) == 200


@pytest.mark.parametrize("event", ["yes", "no"])
@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), ("FALSE", "TRUE"), ("N", "Y")])
def test_new_outcomes_may_say_yes_and_no_in_another_way(no, yes, event):
    model = qr.fit("y ~ x", answers("no", "yes"), event=event)
    same = qr.validate(model, answers("no", "yes", seed=1))
    assert qr.validate(model, answers(no, yes, seed=1)).predictions.equals(same.predictions)


@pytest.mark.parametrize(("fitted", "new"), [(("no", "yes"), (1, 2)), (("control", "case"), (0, 1))])
def test_new_outcomes_that_could_mean_either_are_refused(fitted, new):
    with pytest.raises(InputError, match="unseen level"):
        qr.validate(qr.fit("y ~ x", answers(*fitted)), answers(*new, seed=1))


def test_the_only_predictor_can_restate_the_response():
    usage = np.random.default_rng(0).uniform(0.2, 3, 200).round(2)
    bill = pd.DataFrame({"usage": usage, "unit": "kWh", "cost": (0.31 * usage).round(2)})
    evidence = qr.assess(qr.compete(bill, "usage"), quick=True)
    assert (evidence.findings[0].kind, evidence.verdict) == ("restates_response", "do_not_use")
    for calibration in (qr.compete(bill, "usage", ["cost"]), qr.compete(bill[["usage", "cost"]], "usage")):
        assert calibration.sample.notices == ()
