"""Results for a person at a terminal, in English, and in the document's own tables where it has them."""

import math
from typing import TYPE_CHECKING

from quasireport.cli.console import say, tabulate
from quasireport.cli.text import tell
from quasireport.comparison import Comparison
from quasireport.comparison.degrees import DegreeComparison
from quasireport.contest import Contest
from quasireport.errors import first_few
from quasireport.evidence import assess
from quasireport.evidence.findings import dependence_findings, kind_findings, unproven_searches
from quasireport.evidence.trends import find_shared_trend
from quasireport.kinds import announcement
from quasireport.language import Language
from quasireport.models.model import Model
from quasireport.ranking import FormulaComparison
from quasireport.report.content.associations import AssociationWords
from quasireport.report.content.blocks import TableBlock
from quasireport.report.content.model_tables import (
    degrees_table,
    figure_columns,
    front_table,
    models_table,
    slopes_table,
)
from quasireport.report.content.notations import plain_text
from quasireport.report.content.study import StudyResults
from quasireport.report.options import parse_options
from quasireport.sample import Sample

if TYPE_CHECKING:
    from quasireport.report.document import Writable

ENGLISH = Language("en")
_STYLES = {"serious": "bold red", "caution": "bold yellow", "note": "", "good": "bold green"}
_ROWS_NAMED = 20


def _study(subject: Contest | Model, model: Model | None = None) -> StudyResults:
    return StudyResults(assess(subject, model, quick=True), parse_options())


def tell_about(sample: Sample) -> None:
    """Account for every row and column that is not used."""
    for entry in sample.left_out:
        tell(f"Left out '{entry.column}': {entry.describe()}.")
    for factor in sample.factors:
        tell(f"'{factor.name}' is {factor.describe()}.")
    tell_removed(sample, sample.describe_removals())
    if adopted := announcement(sample.kinds or (), Language("en")):
        tell(adopted.quoted())
    for notice in sample.notices:
        tell(f"Warning: {notice.describe()}")


def tell_removed(sample: Sample, causes: str) -> None:
    if causes:
        tell(f"Removed {sample.rows_read - sample.size:,} of {sample.rows_read:,} rows: {causes}.")


def warn_if_unproven(contest: Contest, model: Model) -> None:
    t = _study(contest, model).t
    if not model.estimator.searched_directly:  # no budget proves a search of working rows, as the front's heading says
        if model.choice and not model.choice.exact:
            tell(f"Warning: {t.sentences(t('finding.unproven_search.title'), t('winner.unproven'))}")
        return
    for finding in unproven_searches(model, contest.front_on(model.sample.response)):
        tell(f"Warning: {finding.describe()}")


def warn_about_dependence(model: Model) -> None:
    """Where there is no review to say what undermines the p-values."""
    trend = find_shared_trend(model, model.sample.dependence)
    for finding in (*kind_findings(model), *dependence_findings(model, trend)):
        tell(f"Warning: {finding.describe()}")


def show_contest(contest: Contest, model: Model) -> None:
    count = f"{contest.models:,}" if contest.models < 1e15 else f"about 10^{len(str(contest.models)) - 1}"
    scaled = contest.front_on(model.sample.response)
    proof = "proven" if scaled.exact else "the best found, not proven"
    scale = f" for {model.design.response_name}" * model.sample.response.transformed
    say(f"Pareto front of {count} models{scale} on {contest.sample.size:,} rows ({proof})", style="bold")
    study = _study(contest, model)
    t, front = study.t, front_table(study)
    show_table(front, t)
    if rivals := study.evidence.challengers:
        figures = figure_columns(study, Comparison.numbered(rivals), "nonlinearity", "r2", "aic", "bic").values()
        formulas = t("plot.challengers"), [rival.formula for rival in rivals]
        show_table(models_table("challengers", formulas[0], [*figures, formulas], None, None), t)
    say()
    show_model(model, " (*)" * (front.marked_row is not None))
    for test in filter(lambda test: test.significant, contest.two_terms(model)):
        turns = t.list(map(significant, test.effect.turning_points))
        said = t(f"second_term.{'turn' if turns else 'monotone'}", name=f"'{test.variable}'", at=turns)
        say()
        say(f"{said} {t('column.best_pair')}: {test.effect.transform}. {t('remedy.two_terms')}")


def show_choice(model: Model, mark: str = "") -> None:
    t = (study := _study(model)).t
    if model.choice:
        say(f"Chosen{mark}: {model.choice.words(t, t.list(model.choice.second_terms))}", style="bold")
    say(model.formula, wrap=False)
    say(f"{t('decision.equation')}: {plain_text(study.typeset.equation(model))}", wrap=False)
    if study.family:
        say(str(study.family))
    # The usual R² goes by its short name.
    r2 = t("headline.r2" if model.fit.centred else "headline.r2_uncentred")
    r2 = t("criterion.r2") if str(r2) == str(ENGLISH("headline.r2")) else r2
    figures = {
        r2: fixed(model.r2, 5),
        t("column.l"): fixed(model.nonlinearity, 4),
        **{t(f"criterion.{key}"): fixed(getattr(model, key), 2) for key in ("aic", "aicc", "bic")},
    }
    summary = ", ".join(f"{name} {value}" for name, value in figures.items() if value != "–")
    say(summary)
    if model.fit.perfect:
        say(str(t("finding.perfect_fit.title")))
    if model.sample.response.transformed and not math.isnan(model.aic_original):
        say(f"{t('criterion.aic_original')}: {model.aic_original:.2f}. {t('comparison.original_scale')}")


def show_verdict(document: "Writable") -> None:
    """In the document's own sentences."""
    t, (verdict, *findings) = Language(document.options.lang, document.options.templates), document.summary()
    say(str(verdict.title), style=_STYLES[verdict.tone])
    say(str(verdict.body))
    for tone, title, body in findings:
        say(f"- {t(f'tone.{tone}')}: {title} {body}".rstrip())
    say()


def show_table(table: TableBlock, t: Language) -> None:
    """One of the document's own. A star marks the row that the document shades."""
    rows = [[str(t.show(cell)) for cell in row] for row in (table.header, *table.rows)]
    marked = -1 if table.marked_row is None else table.marked_row
    if marked >= 0:
        rows[marked + 1][0] = f"* {rows[marked + 1][0]}"
    if table:
        tabulate(rows[0], rows[1:], text=[at for at, numeric in enumerate(table.numeric) if not numeric], bold=marked)


def show_model(model: Model, mark: str = "") -> None:
    """Its coefficients have more digits than in the document, and a minus sign that programs read."""
    show_choice(model, mark)
    t = (study := _study(model)).t
    rows = [
        [
            f"{c.factor} = {c.level}" if c.factor else c.name,
            *map(significant, (e.estimate, e.std_error, e.p), (6, 4, 2)),
        ]
        for c, e in zip(model.design.coefficients, model.estimates, strict=True)
    ]
    headers = ["term", "estimate", "std error", "p"]
    if model.robust:
        headers.append("least squares")
        for row, plain in zip(rows, model.least_squares.estimates, strict=True):
            row.append(significant(plain.estimate, 6))
    tabulate(headers, rows, text=[0])
    if (errors := model.covariance).kind != "nonrobust":
        say(str(ENGLISH(f"effects.errors.{errors.kind.lower()}", lags=errors.lags)))
    if not model.estimator.additive_errors:
        show_table(AssociationWords(study).table("in-words", study.evidence.associations), t)
        return
    show_table(slopes_table(study, model, model.effects), t)
    if model.effects and model.sample.response.transformed:
        say(f"Slopes are those of {model.design.response_name}.")
    for name, reason in model.no_curve.items():
        say(f"'{name}': {ENGLISH(f'slope.no_curve.{reason}')}")
    if model.robust:
        named = model.sample.rows[model.robust.down_weighted].tolist()
        say()
        say(str(t("robust.rows" if named else "robust.no_rows", **study.rows(named, _ROWS_NAMED))))


def show_degrees(comparison: DegreeComparison) -> None:
    say(f"Polynomials in '{comparison.variable}'", style="bold")
    show_table(table := degrees_table(_study(comparison.models[0]), comparison, marked=False), ENGLISH)
    say()
    say(str(table.note))


def tell_about_rows(comparison: FormulaComparison) -> None:
    if lost := comparison.rows_lost.tolist():
        alone = "; ".join(f"formula {number}, {size:,}" for number, (_, size) in comparison.alone.items())
        tell(f"Rows that each would have had alone: {alone}.")
        tell(f"Rows lost by sharing them: {first_few(lost, _ROWS_NAMED)}.")


def show_comparison(comparison: FormulaComparison) -> None:
    ranking, name = comparison.ranking, str(comparison.label(ENGLISH))
    say(f"{len(ranking)} models on the same {comparison.sample.size:,} rows, by {name}", style="bold")
    rows = [
        (
            str(row["number"]),
            row["formula"] + " (recommended)" * row["recommended"],
            str(row["parameters"]),
            fixed(row.get("r2_original", row["r2"]), 4),
            fixed(row[comparison.criterion], 2),
            fixed(row["delta"], 2),
            fixed(row["weight"], 3),
        )
        for row in ranking.to_dict("records")
    ]
    tabulate(["no.", "formula", "coef.", "R²", name, "Δ", "weight"], rows, text=[1], bold=0)
    if "r2_original" in ranking:
        say(str(ENGLISH("ranking.scales")))
    if ranking["recommended"].any():
        title, body = (ENGLISH(f"ranking.remark.searched.{part}") for part in ("title", "body"))
        say(f"{title} {body} It comes with -o or --json.")
    tests = [
        (
            f"{row.smaller} within {row.larger}",
            significant(row.f),
            f"{row.df}, {row.df_resid:.0f}",
            significant(row.p, 2),
        )
        for row in comparison.tests.itertuples()
    ]
    if tests:
        tabulate(["nested pair", "F", "df", "p"], tests, text=[0])
    say()


def significant(value: float, digits: int = 4) -> str:
    """A number with its significant digits, and a dash for one that has no meaning."""
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def fixed(value: float, decimals: int) -> str:
    return "–" if math.isnan(value) else f"{value:.{decimals}f}"
