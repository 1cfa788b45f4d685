"""A validation names the change that was planted, and no other."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr

CAUSES = {"too_low", "too_high", "slopes", "error", "coverage", "new_ground"}


def houses(seed, rows=400, largest=10):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"size": random.uniform(2, largest, rows), "age": random.uniform(0, 50, rows)})
    data["noise"] = random.normal(0, 8, rows)
    return data.eval("price = 60 + 12 * size - 0.5 * age + noise")


def told(formula, new, old=None, **options):
    found = qr.validate(qr.fit(formula, houses(0) if old is None else old, **options), new)
    return found, {signal.kind: signal.describe() for signal in found.findings if signal.kind in CAUSES}


@pytest.mark.parametrize("left", ["price", "np.log(price)", "np.sqrt(price)"])
def test_prices_that_rise_in_proportion_are_a_shift_of_level_on_any_scale(left):
    found, said = told(f"{left} ~ size + age", houses(0).eval("price = 1.25 * price"))
    assert [*said] == ["too_low"]
    assert said["too_low"].startswith("price is about 25% above the predictions.")
    assert "No effect has clearly changed" in said["too_low"] and "Multiply the predictions by 1.25" in said["too_low"]
    assert 'class="refit' not in qr.ValidationReport(found).html()


def test_a_constant_shift_is_told_in_the_unit_of_the_response():
    _, said = told("price ~ size + age", houses(0).eval("price = price - 30"), columns={"price": {"unit": "k€"}})
    assert [*said] == ["too_high"]
    assert "30.0\xa0k€ below the predictions" in said["too_high"] and "by −30.0\xa0k€" in said["too_high"]


def test_a_changed_effect_is_told_as_a_change_in_the_response():
    new = houses(0).eval("price = price + 6 * (size - 6)")
    found, said = told("price ~ size + age", new)
    slopes = [np.linalg.lstsq(data[["size", "age"]].assign(one=1), data.price)[0][0] for data in (houses(0), new)]
    then, now = np.ptp(new["size"]) * np.array(slopes)
    assert [*said] == ["slopes"]
    assert f"by {then:+.3g}, and the new rows say {now:+.3g}" in said["slopes"]
    assert [row[0].spans[0].text for row in qr.ValidationReport(found).content.slopes.rows] == ["size"]


@pytest.mark.parametrize(
    ("shift", "causes"), [(0, ["error"]), (20, ["too_low", "error"]), ("6 * (size - size.mean())", ["slopes", "error"])]
)
def test_more_scatter_is_told_apart_from_other_changes(shift, causes):
    found, said = told("price ~ size + age", houses(0).eval(f"price = price + noise + {shift}"))
    assert [*said] == causes
    assert next(s.value for s in found.findings if s.kind == "error") == pytest.approx(2, rel=0.15)


def test_a_model_that_fails_only_beyond_its_range_is_on_new_ground():
    new = houses(1, largest=14)
    found, said = told("price ~ size + age", new.assign(price=new.price - 12 * (new["size"] - 10).clip(lower=0)))
    assert [*said] == ["new_ground"]
    assert "size" in found.findings[0].variables and "keep the promise" in said["new_ground"]


def test_a_larger_miss_never_gets_a_milder_verdict():
    old = houses(0).eval("price = price * exp(noise / 50)")
    found = [
        told("np.log(price) ~ size + age", old.assign(price=old.price * k), old)[0] for k in np.arange(0.6, 1.7, 0.1)
    ]
    failing = [each.verdict == "do_not_use" for each in sorted(found, key=lambda each: each.rmse)]
    assert failing == sorted(failing) and 0 < sum(failing) < len(failing)


@pytest.mark.parametrize("lang", ["en", "ru", "ja"])
def test_a_yes_no_response_gets_both_rates(lang):
    def sales(seed, rise):
        data = houses(seed, 1500)
        return data.assign(sold=data["size"] / 2 - 4 + rise > np.random.default_rng(seed + 9).logistic(size=1500))

    model, new = qr.fit("sold ~ size + age", sales(0, 0)), sales(1, 1.5)
    report = qr.ValidationReport(found := qr.validate(model, new), lang=lang)
    title = str(report.summary()[1].title).replace(",", ".")
    assert f"{100 * new.sold.mean():.1f}" in title and f"{100 * model.predict(new).prediction.mean():.1f}" in title
    assert (found.verdict, [s.kind for s in found.findings if s.kind in CAUSES]) == ("do_not_use", ["too_low"])
