"""Under any mix of flags, the document's script gives the figures that the command wrote."""

import html
import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

# One entry of each list may be drawn. Those in one list do not go together.
FIT = [
    ["--weights w", "--weights 1/x**2#spread"],
    ["--where z<1.8#scope", "--where x>1.5 --where cyl!=12"],
    ["--drop-rows 7,19#fault --drop-rows 30-32"],
    ["--derive before=lag(z)", "--derive r=w/x --derive s=center(r)**2#bowl"],
    ["--covariance HC3", "--covariance HAC", "--covariance hac --lags 2", "--robust huber", "--robust mm"],
    ["--groups site", "--time day"],
    ["--seed 7"],
    ["--folds 3 --workers 1"],
]
CONTEST = [
    ["-x x -x Z", "--exclude w", "-x x -x z --keep z"],
    ["--categorical cyl", "--categorical cyl --reference cyl=6", "--categorical cyl --categorical version"],
    ["--transforms paper", "--transforms x,ln --transforms x^2"],
    ["--max-nonlinearity 0.2", "--max-nonlinearity 0.2 --screen", "--criterion r2", "--pick x=sqrt --pick z=none"],
    ["--response-transform ln", "--response-transform none", "--challenger y~x*z"],
    ["--two-terms", "--no-two-terms"],
    ["--interactions", "--no-interactions"],
    ["--force z=ln --shift z=30", "--allow x=x,sqrt"],
    ["--budget 100000 --no-progress"],
]


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(1, 9, 72), "z": rng.uniform(-2, 2, 72), "w": rng.uniform(0.5, 2, 72)})
    data = data.assign(cyl=rng.choice([4, 6, 12], 72), version=rng.choice(["1.1", "1.10", "2"], 72))
    data = data.assign(site=np.arange(72) // 6, day=np.arange(72) * 2 + 5)
    data["y"] = 10 + 3 * np.log(data.x) + data.z**2 + (data.cyl == 6) + rng.normal(0, 0.3, 72)
    data.loc[3, "x"] = -200
    data.to_csv("table.csv", index=False)


def rerun(run, *arguments):
    """The command's JSON, and that of the script in its document."""
    common = ["--na=-200", "--sections", "reproduction", "-o", "out.html", "-o", "out.json"]
    result = run(*arguments, *common)
    assert result.status == 0, result.err
    page = Path("out.html").read_text(encoding="utf-8")
    names = {}
    exec(html.unescape(re.findall(r"<pre[^>]*><code[^>]*>(.*?)</code>", page, re.DOTALL)[-1]), names)
    return [json.loads(path.read_bytes()) for path in (Path("out.json"), names["report"].save("again.json"))]


@pytest.mark.parametrize("seed", range(10))
def test_random_flags(run, table, seed):
    rng, by_formula = random.Random(seed), seed % 4 == 3
    flags = [rng.choice(choices) for choices in FIT + ([] if by_formula else CONTEST) if rng.random() < 0.55]
    if any(flag.startswith(("--max-nonlinearity", "--criterion")) for flag in flags):
        flags = [flag for flag in flags if flag != "--interactions"]  # refused together
    flags.append("--quick" if seed % 3 else "--draws 40")
    command = "fit table.csv y~np.log(x)+z+C(cyl)" if by_formula else "report table.csv -y y"
    written, again = rerun(run, *" ".join([command, *flags]).split())
    assert again == written


@pytest.mark.parametrize("command", ["fit table.csv y~x+z", "report table.csv -y y -x x -x z"])
@pytest.mark.parametrize(("flag", "rows"), [("--frequencies cyl", None), ("--sampling-weights w*50 --groups site", 71)])
def test_the_script_keeps_the_kind_of_weight(run, table, command, flag, rows):
    written, again = rerun(run, *command.split(), *flag.split(), "--quick")
    assert again == written
    assert written["rows_used"] == (rows or pd.read_csv("table.csv").drop(3)["cyl"].sum())
    assert (written["chosen"]["covariance"] == "survey") == bool(rows)


def test_numeric_levels_keep_their_order(run, table):
    written, again = rerun(run, "report", "table.csv", "-y", "y", "-x", "x", "--categorical", "cyl", "--quick")
    assert again == written
    assert [term["term"].rpartition(")")[2] for term in again["chosen"]["coefficients"]][1:3] == ["[T.6]", "[T.12]"]


@pytest.mark.parametrize("command", ["fit table.csv y~x+area", "report table.csv -y y -x x"])
def test_a_declared_factor_keeps_the_level_na_in_any_letter_case(run, table, command):
    pd.read_csv("table.csv").assign(area=["EU", "NA"] * 36).to_csv("table.csv", index=False)
    written, again = rerun(run, *command.split(), "--categorical", "AREA", "--quick")
    assert again == written
    assert written["rows_used"] == 71


@pytest.mark.parametrize(
    "flags", ["", "--max-nonlinearity 0.2 --screen --categorical cyl", "--response-transform ln --challenger y~x*z"]
)
def test_a_listed_models_options_put_it_under_review(run, table, flags):
    def record(*options):
        return json.loads(run("compete", "table.csv", "-y", "y", *options, "--json").out)

    listed = record("--na=-200", "-x", "x", "-x", "z", "-x", "cyl", "--transforms", "x,ln,x^2", *flags.split())
    assert len({entry["formula"] for entry in listed["shortlist"]}) == len(listed["shortlist"]) > 3
    for entry in listed["shortlist"]:
        own = next(other for other in record(*entry["options"])["shortlist"] if "chosen" in other["roles"])
        assert (own["formula"], own["aic"]) == (entry["formula"], pytest.approx(entry["aic"]))
