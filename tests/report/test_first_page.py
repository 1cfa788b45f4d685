"""What a manager reads, on data whose truth is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import quasireport as qr


@pytest.fixture(scope="module")
def animals():
    """A power law, and one animal far off it."""
    body = np.geomspace(0.01, 5000, 40)
    brain = 8 * body**0.75 * np.exp(np.resize([0.1, -0.1, -0.05, 0.05], 40) + 2 * (np.arange(40) == 20))
    return pd.DataFrame(
        {"species": [f"Beast {chr(65 + n % 26)}{n // 26}" for n in range(40)], "body": body, "brain": brain}
    )


def test_the_first_page_runs_from_the_verdict_to_the_reservations(steam_report, words):
    page = words(steam_report(), "decision")
    said = [
        "On rows that it had not seen",
        "Straight lines in every predictor missed by",
        "It predicts steam use from temperature and working days",
        "For each extra °F, it is on average 0.0740 lb lower",
        "For each extra day",
        "not causes",
        "Figure 1.",
        "Rows 7 and 19 together carry the curvature",
    ]
    assert sorted(said, key=page.index) == said
    assert not re.search(r"R²|AIC|Pareto|δ|\bL\b|\bNC\b", page)
    assert "steam use = 10.17 − 1.041·√temperature + 3.305·2^(0.05·working days)" in steam_report().html()


@pytest.mark.parametrize(
    ("formula", "verdict", "said"),
    [
        ("y ~ np.log(x) + I(z**2) + g", "passed", "passed the checks, and can be used"),
        ("y ~ 1", "do_not_use", "Do not use this model as it stands"),
        ("y ~ w", "do_not_use", "no predictive value"),
    ],
)
def test_the_verdict_is_the_same_on_the_page_and_in_json(review, words, trial, formula, verdict, said):
    report = review(qr.fit(formula, trial), sections="decision,diagnostics")
    assert said in words(report, "decision") and json.loads(report.json())["verdict"] == verdict


def test_three_reservations_lead_each_with_a_link_and_none_is_lost(review, crowded_report, words):
    def callouts(report, section):
        page = re.search(rf'<section id="{section}".*?</section>', report.html(), re.DOTALL)[0]
        return re.findall(r'<p class="callout (\w+)">(.*?)</p>', page)

    ranked = [finding.severity for finding in crowded_report.evidence.findings]
    first, rest = (callouts(crowded_report, section) for section in ("decision", "diagnostics"))
    assert len(first) == 3 and [tone for tone, _ in first + rest] == ranked
    assert all('href="#' in text for _, text in first + rest)
    alone = review(crowded_report.evidence.contest, sections="decision")
    assert [tone for tone, _ in callouts(alone, "decision")] == ranked


def test_a_power_law_is_an_elasticity_on_log_axes_with_its_rows_by_name(review, words, animals):
    report = review(
        qr.compete(animals, "brain", max_nonlinearity=1, transforms="ln", response_transform="ln"), quick=True
    )
    assert re.search(r"For each 1% more \(the elasticity\), it is 0\.7[45]\d% higher", words(report, "decision"))
    axes = report.figures["effect:body"].axes[0]
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_ylabel()) == ("log", "log", "brain")
    assert "Row “Beast U0” is an outlier" in words(report)
    assert f"21: Beast U0 {animals.brain[20]:.4g}" in words(report, "reference")
    ((label, (_, height)),) = ((text.get_text(), text.xy) for text in axes.texts)
    assert label == "Beast U0" and height == pytest.approx(animals.brain[20]) and height < axes.get_ylim()[1]


def test_a_row_label_is_the_analysts_choice(review, words, animals):
    model = qr.fit("np.log(brain) ~ np.log(body)", animals.assign(year=range(1980, 2020)))
    assert "Row “2000” is an outlier" in words(review(model, quick=True, row_label="year", sections="decision"))
    with pytest.raises(qr.InputError, match="Did you mean 'year'"):
        review(model, row_label="yaer")


def test_a_percentage_moves_by_points_and_an_idle_factor_is_hedged(review, words, trial, tmp_path):
    share = trial.x.round(1)
    table = pd.DataFrame({"rate": share.map("{}%".format), "g": trial.g, "y": 50 * share + np.resize([0.1, -0.1], 80)})
    table.to_csv(tmp_path / "a.csv", index=False)
    page = words(review(qr.fit("y ~ rate + g", qr.read_table(tmp_path / "a.csv")), quick=True, sections="decision"))
    assert re.search(r"For each percentage point, it is (50\.0|49\.9)\d* higher", page)
    assert "Its 3 levels differ by no more than chance" in page


def test_an_interaction_is_given_by_level_and_a_spline_as_mathematics(review, words, trial):
    data = trial.assign(y=trial.x * trial.g.map({"a": 1, "b": 2, "c": 3}) + np.sin(trial.z) + trial.w / 1000)
    report = review(qr.fit("y ~ x * g + bs(z, df=5)", data), quick=True, sections="decision,effects")
    slopes = re.search(r"depends on g: at “a”, (\S+) higher; at “c”, (\S+) higher", words(report)).groups()
    assert [*map(float, slopes)] == pytest.approx([1, 3], abs=0.01)
    equation = re.search(r'role="math" aria-label="([^"]*)', report.html())[1]
    assert "f₁(z)" in equation and "b₂(g)·x" in equation and "bs(" not in equation


def test_section_two_says_what_is_not_proven_and_when_lines_are_kept(review, words, trial):
    text = words(review(qr.compete(trial, "y"), quick=True, sections="comparison"))
    assert "so these are not proven best" in text and "Nothing clearly beats" not in text
    line = trial.assign(y=trial.x + np.resize([0.5, -0.5], 80))
    text = words(review(qr.compete(line, "y", ["x"]), quick=True, sections="comparison"))
    assert "Nothing clearly beats straight lines" in text


def test_a_robust_contest_names_its_two_figures_apart(review, words, trial):
    contest = qr.compete(trial.assign(y=trial.y + 30 * (trial.index < 4)), "y", ["x"], robust="huber", criterion="r2")
    assert "R² with the search’s weights" in words(review(contest, quick=True, sections="comparison"))


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"criterion": "r2"}, "allow two terms (--two-terms)"),
        ({"criterion": "bic"}, "allow two terms (--two-terms)"),  # which drops the predictor
        ({"two_terms": False, "transforms": "x,ln"}, "allow two terms (--two-terms)"),
        ({"max_nonlinearity": 0.1}, "a limit on curvature that admits it"),
        ({"max_nonlinearity": 0.1, "two_terms": True}, "a limit on curvature that admits it"),
        ({"pick": {"z": "x", "x": "ln"}}, "test the curve in a formula"),
    ],
)
def test_a_missed_peak_has_the_remedy_that_its_rule_takes(review, words, trial, options, remedy):
    options = dict(options)
    pick = options.pop("pick", None)
    contest = qr.compete(trial.assign(z=trial.z + 3), "y", ["x", "z"], **options)
    report = review(contest, contest.pick(pick) if pick else None, quick=True, sections="decision")
    found = next(finding for finding in report.evidence.findings if finding.kind == "turning_point")
    assert remedy in found.describe() and remedy in words(report)


def test_a_number_with_two_values_is_drawn_as_two_levels(review, words, trial):
    data = trial.assign(b=(trial.g == "b").astype(int))
    axes = review(qr.fit("y ~ b", data), quick=True).figures["effect:b"].axes[0]
    shown = {label.get_text(): x for label, x in zip(axes.get_yticklabels(), axes.lines[-1].get_xdata(), strict=True)}
    assert shown == pytest.approx(data.groupby(data.b.astype(str)).y.mean().to_dict())


@pytest.mark.parametrize(("noise", "rough"), [(0.3, False), (4, True)])
def test_a_weak_model_is_for_average_effects_only(review, words, noise, rough):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(1, 9, 400)})
    page = words(review(qr.fit("y ~ x", data.assign(y=data.x + random.normal(0, noise, 400)))), "decision")
    assert ("can be used for average effects" in page) == ("too little to predict a single case" in page) == rough


def test_only_the_recommendation_is_called_recommended(review, steam_report, words, trial):
    both = re.compile(r"Under review\W+Recommended")
    assert "Under review" in (text := words(steam_report(), "comparison")) and not both.search(text)
    assert both.search(words(review(qr.compete(trial, "y"), quick=True, sections="comparison")))


def test_only_nine_effects_are_drawn_and_the_tables_have_the_rest(wide_report, steam_report, words):
    ranked = [entry.variable for entry in wide_report.evidence.associations]
    assert [key for key in wide_report.figures if key.startswith("effect:")] == [f"effect:{v}" for v in ranked[:9]]
    text = words(wide_report, "effects")
    assert len(ranked) > 9 and all(name in text for name in ranked[9:])
    assert "Only the largest effects are drawn" in text and "Only the largest" not in words(steam_report())


def test_a_long_equation_gives_way_to_six_effects(crowded_report, steam_report, words):
    page, ranked = words(crowded_report, "decision"), [a.variable for a in crowded_report.evidence.associations]
    assert all(name in page[: page.index("Smaller effects")] for name in ranked[:6])
    assert "too long" not in page
    for report, expected in ((crowded_report, "effects"), (steam_report(), "decision")):
        sections = dict(re.findall(r'<section id="(decision|effects)"(.*?)</section>', report.html(), re.DOTALL))
        assert [key for key, text in sections.items() if 'role="math"' in text] == [expected]


@pytest.mark.parametrize(("lone", "said"), [(2, []), (8, ["10%"])])
def test_many_unscored_rows_are_admitted_beside_the_accuracy(review, words, trial, lone, said):
    data = trial.assign(g=[f"lone{row}" if row < lone else level for row, level in enumerate(trial.g)])
    page = words(review(qr.fit("y ~ x + g", data), sections="decision"))
    assert re.findall(r"leave out (\S+) of the unseen rows", page) == said
