"""What a journal asks for: the tests of terms, adjusted means, the rows described and a paragraph of methods."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.families.registry import FAMILIES
from quasireport.language import Language
from quasireport.report.options import parse_options
from quasireport.report.sections.methods import family_key
from quasireport.report.sections.review import sections_of

DATA = pd.read_csv(Path(__file__).parents[1] / "evidence" / "unbalanced.csv").eval(
    "share = visits / (visits + 3)\ntries = visits + 3\nrating = ill + ended + 1\namount = visits * w\nset = g"
)


def content(subject, lang="en"):
    return sections_of(qr.assess(subject, quick=True), parse_options(lang=lang))


def text(table):
    return [[str(Language("en").show(cell)) for cell in row] for row in table.rows]


@pytest.mark.parametrize(
    ("response", "options", "said"),
    [
        ("y", {"weights": "w", "groups": "g"}, ["least-squares", "precision weights w", "clustered", "those of g"]),
        ("y", {"robust": "mm"}, ["MM estimation"]),
        ("y", {"robust": "huber"}, ["Huber"]),
        ("y", {"random": "g"}, ["linear mixed model", "Each g had a random intercept", "Satterthwaite"]),
        ("ill", {"family": "binomial", "sampling_weights": "w"}, ["logistic", "sampling weights w", "design-based"]),
        ("visits", {"family": "poisson", "exposure": "w"}, ["Poisson", "logarithm of w was an offset"]),
        ("visits", {"family": "negative-binomial"}, ["negative binomial"]),
        ("months", {"family": "gamma"}, ["Gamma"]),
        ("visits", {"trials": "tries"}, ["out of tries"]),
        ("share", {"family": "fractional"}, ["fractional logit"]),
        ("amount", {"family": "tweedie"}, ["Tweedie"]),
        ("rating", {"family": "ordinal"}, ["proportional-odds"]),
        ("months", {"status": "ended"}, ["Cox", f"events: {DATA['ended'].sum()}"]),
        ("ill", {"matched": "set"}, ["conditional logistic"]),
    ],
)
def test_every_family_has_its_tables_and_its_own_methods(response, options, said):
    model = qr.fit(f"{response} ~ a * b + x", DATA, **options)
    found = content(model)
    paragraph = str(found["methods"].paragraph)
    assert [each for each in [*said, "contained x, a, b and a × b", "Tukey"] if each not in paragraph] == []
    assert "selection" not in paragraph and "not validated" in paragraph
    tables = found["terms"].tests, found["terms"].means, found["terms"].pairs, found["data"].description
    assert [len(table.rows) for table in tables[:3]] == [4, 3 + 2 + 6, 3 + 6 + 3]
    assert not any("—" in cell for table in tables for row in text(table) for cell in row)
    assert "Тьюки" in str(content(model, "ru")["methods"].paragraph)


def test_every_family_of_the_registry_is_worded():
    assert [key for key in map(family_key, FAMILIES) if key not in Language("en")] == []


def test_the_methods_follow_the_selection():
    data = DATA[["y", "a", "z", "w"]].assign(y=DATA["y"].mask(DATA.index < 5) - (DATA["z"] - 4) ** 2)
    paragraph = str(content(qr.compete(data, "y"))["methods"].paragraph)
    for said in ("Of 120 observations, 115", "missing values were removed (5)", "z (as ", "left out w", "Fieller"):
        assert said in paragraph
    paragraph = str(content(qr.compete(data, "y", criterion="bic"))["methods"].paragraph)
    assert "selected by BIC" in paragraph and "interactions" not in paragraph


def test_a_peak_is_told_with_its_interval(words):
    report = qr.Report(qr.fit("y ~ z + I(z**2)", DATA), quick=True, sections="decision")
    ((at, (low, high)),) = report.evidence.associations[0].turn_intervals.items()
    assert f"peaks at {at:.3g} ({low:.3g} to {high:.3g})" in words(report)


def test_a_large_factor_leaves_the_main_texts_coefficients_to_the_appendix():
    effects = content(qr.fit("y ~ x + a + site", DATA.assign(site=[f"s{n}" for n in np.arange(120) % 30])))["effects"]
    assert [row[0] for row in text(effects.leading_coefficients)] == ["Intercept", "a = b", "a = c", "x"]
    assert len(effects.reference[0].rows) == 4 + 29
