import html
import json
import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf

import quasireport as qr

FORMULAS = ["crop ~ dose", "crop ~ np.log(dose) + rain + soil", "np.log(crop) ~ dose * rain"]
EVERY_FORMAT = [word for ending in ("html", "pdf", "docx", "xlsx", "json") for word in ("-o", f"out.{ending}")]


def test_the_winner_is_saved_and_predicts(run, plots):
    status, out, _ = run("compare", "plots.csv", *FORMULAS, "--criterion", "bic", "--where", "dose > 1", "--json")
    record, kept = json.loads(out), plots.query("dose > 1")
    fit = smf.ols(FORMULAS[1], kept).fit()
    assert (status, record["ranking"][0]["formula"], record["rows_used"]) == (0, FORMULAS[1], len(kept))
    assert record["ranking"][0]["bic"] == pytest.approx(fit.bic)
    assert record["ranking"][0]["held_out"]["rmse"] < record["ranking"][1]["held_out"]["rmse"]
    Path("best.json").write_text(out)
    np.testing.assert_allclose(qr.load("best.json").predict(plots)["prediction"], fit.predict(plots))


def test_one_study_holds_the_response_and_the_formulas(run):
    Path("study.toml").write_text(f'data = "plots.csv"\nresponse = "crop"\nformulas = {FORMULAS[::2]}\nquick = true\n')
    assert "(recommended)" in run("compare", "study.toml").out
    assert "2 models" in run("compare", "study.toml", "--no-recommendation").out
    assert "2 models" in run("compare", "--study", "study.toml", "crop ~ rain").out
    assert len(json.loads(run("compete", "study.toml", "--json").out)["challengers"]) == 2


def test_a_study_keeps_its_report_and_its_comparison_apart(run):
    Path("study.toml").write_text(
        f'data = "plots.csv"\nresponse = "crop"\nformulas = {FORMULAS[::2]}\nquick = true\noutput = ["v1.2.json"]\n'
    )
    run("report", "study.toml")
    signed = Path("v1.2.json").read_bytes()
    run("compare", "study.toml")
    run("compare", "study.toml", "-o", "named.json")
    assert Path("v1.2.json").read_bytes() == signed
    assert all("ranking" in json.loads(Path(name).read_text()) for name in ("v1.2-comparison.json", "named.json"))


def test_the_script_refits_the_winner_on_the_shared_rows(run, plots):
    plots.assign(area=plots.area.mask(plots.index < 3)).to_csv("plots.csv", index=False)
    _, _, err = run("compare", "plots.csv", FORMULAS[1], "crop ~ area", "--quick", "-o", "out.html")
    assert "formula 1, 60; formula 2, 57" in err
    assert "Rows lost by sharing them: 1, 2 and 3." in err
    script = re.search(r"import quasireport.*?coefficients\)", Path("out.html").read_text(), re.DOTALL)[0]
    exec(html.unescape(script), variables := {})
    assert (variables["model"].formula, len(variables["model"].sample)) == (FORMULAS[1], 57)


@pytest.mark.parametrize("lang", ["en", "ru", "ja"])
def test_both_documents_in_every_language(run, lang):
    outputs = EVERY_FORMAT if lang == "en" else [*EVERY_FORMAT[:2], *EVERY_FORMAT[-2:]]
    assert run("compare", "plots.csv", *FORMULAS, "--drop-rows", "41-60", "--lang", lang, *outputs).status == 0
    promised = json.loads(Path("out.json").rename("signed.json").read_text())["ranking"][0]["held_out"]["rmse"]
    assert 'id="side_by_side"' in Path("out.html").read_text()
    status, _, err = run("validate", "signed.json", "plots.csv", "--drop-rows", "1-40", "--lang", lang, *outputs)
    record = json.loads(Path("out.json").read_text())
    assert (status, record["rows_used"], record["verdict"]) == (0, 20, "passed")
    assert record["promised"]["rmse"] == pytest.approx(promised, rel=0.05)
    assert {"en": "Removed 40 of 60 rows", "ru": "Удалено строк: 40 из 60", "ja": "60行のうち40行を除いた"}[lang] in err


def test_a_yes_no_response_goes_through_both(run, plots):
    plots.assign(good=np.where(plots.crop + 3 * np.sin(plots.index) > 17, "yes", "no")).to_csv("plots.csv")
    assert run("compare", "plots.csv", "good ~ dose", "good ~ dose + rain", "-o", "a.json", "-o", "a.html").status == 0
    assert run("validate", "a.json", "plots.csv", "-o", "b.html").status == 0
    assert "seem to be the rows that the model was fitted to" in Path("b.html").read_text()


def test_format_1_has_a_document(run):
    status, out, _ = run(
        "validate", Path(__file__).parents[1] / "frozen" / "format-1.json", "plots.csv", "-o", "a.html"
    )
    assert (status, "drift cannot be checked" in out) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "plots.csv", "crop ~ dose"], "a comparison needs two"),
        (["compare", "plots.csv", "crop ~ dose", "crop ~ open('x')"], "In the formula 'crop ~ open"),
        (["compare", "plots.csv", "crop ~ dose", "-y", "rain"], "another response"),
        (["validate", "plots.csv", "plots.csv"], "is not JSON"),
        (["validate", "signed.json", "plots.csv", "-o", "signed.json"], "signed.json"),
    ],
)
def test_bad_input(run, arguments, message):
    Path("signed.json").write_text(run("fit", "plots.csv", "crop ~ dose", "--json").out)
    status, _, err = run(*arguments)
    assert (status, message in err) == (2, True)
