"""Documents on yes/no responses and counts."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import quasireport as qr
from quasireport.language.messages import built_in_messages

FROZEN = Path(__file__).parents[1] / "families"
R = json.loads((FROZEN / "r_glm.json").read_text())
CLAIMS = pd.read_csv(FROZEN / "claims.csv")
FEW = qr.Resampling(draws=40, folds=4, workers=1, progress=False)
CASES = {"lapsed": {}, "calls": {"exposure": "years"}}


def text_of(report, folder):
    page = report.save(folder / "report.html").read_text(encoding="utf-8")
    return re.sub(r"<(script|style).*?</\1>|<[^>]+>", "", page, flags=re.DOTALL)


@pytest.mark.parametrize(("response", "lang"), [("lapsed", "ru"), ("calls", "ja"), ("lapsed", "en"), ("calls", "en")])
def test_a_contest_is_written_in_its_own_words(response, lang, tmp_path):
    contest = qr.compete(CLAIMS, response, ["age", "value", "region"], **CASES[response])
    report, words = qr.Report(contest, lang=lang, resampling=FEW), built_in_messages(lang)
    text = text_of(report, tmp_path)
    assert words["calibration.title"] in text
    assert words["as.likelihood.check.functional_form.test"] in text
    assert not [key for key in ("normality", "unequal_variance") if words[f"check.{key}.test"] in text]
    assert words["column.studentised"] not in text
    for extension in ("pdf", "docx", "xlsx", "json") if lang == "en" else ():
        assert report.save(tmp_path / f"report.{extension}").stat().st_size > 5_000


def test_page_one_names_the_event_and_gives_rs_odds_ratio(tmp_path):
    text = text_of(qr.Report(qr.fit("lapsed ~ region + age + np.log(value)", CLAIMS), quick=True), tmp_path)
    assert "Probability of “yes”" in text
    assert f"or {2 ** R['binomial']['coefficients'][4]:.2f} times the odds" in text and "for each doubling" in text


def test_a_separating_level_is_named(tmp_path):
    data = CLAIMS.assign(lapsed=CLAIMS["lapsed"].where(CLAIMS["region"] != "north", "no"))
    assert "separated by region = north" in text_of(qr.Report(qr.fit("lapsed ~ region", data), quick=True), tmp_path)


def test_every_variant_rewords_a_message():
    messages = built_in_messages("en")
    reworded = {key.split(".", 2)[2] for key in messages if key.startswith("as.")}
    only_if_robust = {"origin.estimator", "criterion.r2_search", "standing.search_weights"}
    assert reworded - messages.keys() == {"plot.axis.mean", "family.gaussian", *only_if_robust}
