"""Results for a person at a terminal."""

import math
from typing import TYPE_CHECKING

from quasireport.cli.console import say, tabulate
from quasireport.cli.text import ROWS_NAMED, fixed, significant, tell
from quasireport.contest import Contest
from quasireport.errors import first_few
from quasireport.evidence.findings import dependence_findings, unproven_searches
from quasireport.evidence.trends import find_shared_trend
from quasireport.language import Language
from quasireport.models.model import Model
from quasireport.report.content.blocks import TableBlock
from quasireport.report.content.equation import Typesetter
from quasireport.report.content.links import LinkWords, reworded_for
from quasireport.report.content.names import Names
from quasireport.report.content.notations import plain_text
from quasireport.sample import Sample
from quasireport.terms.design import Coefficient

if TYPE_CHECKING:
    from quasireport.comparison.degrees import DegreeComparison
    from quasireport.report.saving import Writable

ENGLISH = Language("en")
_STYLES = {"serious": "bold red", "caution": "bold yellow", "note": "", "good": "bold green"}


def tell_about(sample: Sample) -> None:
    """Account for every row and column that is not used."""
    for entry in sample.left_out:
        tell(f"Left out '{entry.column}': {entry.describe()}.")
    for factor in sample.factors:
        tell(f"'{factor.name}' is {factor.describe()}.")
    tell_removed(sample, sample.describe_removals())
    for notice in sample.notices:
        tell(f"Warning: {notice.describe()}")


def tell_removed(sample: Sample, causes: str) -> None:
    if causes:
        tell(f"Removed {sample.rows_read - sample.size:,} of {sample.rows_read:,} rows: {causes}.")


def warn_if_unproven(contest: Contest, model: Model) -> None:
    t = reworded_for(model, contest, ENGLISH)
    if not model.estimator.additive_errors:  # no budget proves a search of working rows, as the front's heading says
        if model.choice and not model.choice.exact:
            tell(f"Warning: {t.sentences(t('finding.unproven_search.title'), t('winner.unproven'))}")
        return
    for finding in unproven_searches(model, contest.front_on(model.sample.response)):
        tell(f"Warning: {finding.describe()}")


def warn_about_dependence(model: Model) -> None:
    """Where there is no review to say what undermines the p-values."""
    for finding in dependence_findings(model, find_shared_trend(model, model.sample.dependence)):
        tell(f"Warning: {finding.describe()}")


def show_contest(contest: Contest, model: Model) -> None:
    count = f"{contest.models:,}" if contest.models < 1e15 else f"about 10^{len(str(contest.models)) - 1}"
    scaled = contest.front_on(model.sample.response)
    proof = "proven" if scaled.exact else "the best found, not proven"
    scale = f" for {model.design.response_name}" * model.sample.response.transformed
    say(f"Pareto front of {count} models{scale} on {contest.sample.size:,} rows ({proof})", style="bold")
    front = scaled.table
    formulas = list(front["formula"])
    chosen = formulas.index(model.formula) if model.formula in formulas else -1
    curved = "; ".join(f"{name}: {term}" for name, term in front["transforms"][0].items() if term != "x")
    rows = [
        ("*" * (index == chosen), *_figures(member), change or curved or "linear")
        for index, (member, change) in enumerate(zip(scaled.models, front["change"], strict=True))
    ]
    # A robust fit has weights of its own, and so another R² than the one by which the search compared it.
    r2 = "search R²" if model.robust else "R²"
    tabulate(["", "L", r2, "AIC", "BIC", "change"], rows, text=[5], bold=chosen)
    if contest.challengers:
        rivals = [(*_figures(rival), rival.formula) for rival in map(scaled.scored, contest.challengers)]
        tabulate(["L", r2, "AIC", "BIC", "challenger"], rivals, text=[4])
    say()
    show_choice(model, " (*)" * (chosen >= 0))
    _show_estimates(model)
    t = reworded_for(model, contest, ENGLISH)
    for test in filter(lambda test: test.significant, contest.two_terms(model)):
        turns = t.list(map(significant, test.effect.turning_points))
        facts = {"best_pair": test.effect.transform, "r2_gain": f"{test.r2_gain:.2g}"}
        facts |= {"rows": " + ".join(map(str, test.rows_per_piece))} if turns else {}
        said = t(f"second_term.{'turn' if turns else 'monotone'}", name=f"'{test.variable}'", at=turns)
        details = "; ".join(f"{t(f'column.{key}')}: {value}" for key, value in facts.items())
        say()
        say(f"{said} {details}. {t('remedy.two_terms')}")


def _figures(model: Model) -> tuple[str, ...]:
    return fixed(model.nonlinearity, 4), fixed(model.centred_r2, 5), fixed(model.aic, 2), fixed(model.bic, 2)


def show_choice(model: Model, mark: str = "") -> None:
    t = reworded_for(model, None, ENGLISH)
    if model.choice:
        say(f"Chosen{mark}: {model.choice.words(t, t.list(model.choice.second_terms))}", style="bold")
    say(model.formula, wrap=False)
    names = Names(model.sample, t)
    say(f"{t('decision.equation')}: {plain_text(Typesetter(names, t).equation(model))}", wrap=False)
    if family := LinkWords(model, names, t).family:
        say(str(family))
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


def show_model(model: Model) -> None:
    show_choice(model)
    _show_estimates(model)


def show_verdict(document: "Writable") -> None:
    """In the document's own sentences."""
    t, (verdict, *findings) = Language(document.options.lang, document.options.templates), document.summary()
    say(str(verdict.title), style=_STYLES[verdict.tone])
    say(str(verdict.body))
    for tone, title, body in findings:
        say(f"- {t(f'tone.{tone}')}: {title} {body}".rstrip())
    say()


def show_table(table: TableBlock, t: Language) -> None:
    """One of the document's own."""
    header, *rows = ([str(t.show(cell)) for cell in row] for row in (table.header, *table.rows))
    tabulate(header, rows, text=[column for column, numeric in enumerate(table.numeric) if not numeric])


def _term(column: Coefficient) -> str:
    return f"{column.factor} = {column.level}" if column.factor else column.name


def _show_ratios(model: Model) -> None:
    t = reworded_for(model, None, ENGLISH)
    ratio, mean = (str(t(key)) for key in ("family.ratio", "column.typical"))
    rows = [
        (
            each.variable,
            " to ".join(end if isinstance(end, str) else significant(end) for end in (each.start, each.end)),
            "" if math.isnan(each.step) else f"{each.step:g}",
            significant(each.ratio),
            f"{significant(each.lower, 3)} to {significant(each.upper, 3)}",
            f"{significant(each.mean_at_start, 2)} to {significant(each.mean_at_end, 2)}",
        )
        for each in model.ratios.itertuples()
    ]
    if rows:
        tabulate(
            ["predictor", "from", "per", ratio.lower(), "95% interval", mean[0].lower() + mean[1:]], rows, text=[0, 1]
        )


def _show_estimates(model: Model) -> None:
    rows = [
        [_term(column), significant(value.estimate, 6), significant(value.std_error), significant(value.p, 2)]
        for column, value in zip(model.design.coefficients, model.estimates, strict=True)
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
        _show_ratios(model)
        return

    slopes = [
        (
            name if len(effect.pieces) == 1 else f"{name}, {significant(piece.low)} to {significant(piece.high)}",
            effect.transform,
            fixed(piece.nonlinearity, 3),
            significant(piece.slope.estimate),
            f"{significant(piece.slope.lower)} to {significant(piece.slope.upper)}",
        )
        for name, effect in model.effects.items()
        for piece in effect.pieces
    ]
    if slopes:
        tabulate(["predictor", "transform", "NC", "end-to-end slope", "95% interval"], slopes, text=[0, 1])
    if slopes and model.sample.response.transformed:
        say(f"Slopes are those of {model.design.response_name}.")
    for name, reason in model.no_curve.items():
        say(f"'{name}': {ENGLISH(f'slope.no_curve.{reason}')}")
    if model.robust:
        named = model.sample.rows[model.robust.down_weighted].tolist()
        say()
        say(str(ENGLISH("robust.rows" if named else "robust.no_rows", rows=first_few(named, ROWS_NAMED), n=len(named))))


def show_degrees(comparison: "DegreeComparison") -> None:
    say(f"Polynomials in '{comparison.variable}'", style="bold")
    rows = [
        (
            str(row.Index),
            fixed(row.r2, 5),
            *(fixed(value, 2) for value in (row.aic, row.aicc, row.bic)),
            significant(row.loo_error),
            fixed(row.nonlinearity, 4),
            str(row.turning_points),
        )
        for row in comparison.table.itertuples()
    ]
    tabulate(["degree", "R²", "AIC", "AICc", "BIC", "LOO error", "NC", "turns"], rows, text=[])
    t = ENGLISH
    best = [t("degrees.by", criterion=t(f"criterion.{key}"), degree=degree) for key, degree in comparison.best.items()]
    say()
    say(str(t("degrees.best", choices=t.list(best))))
