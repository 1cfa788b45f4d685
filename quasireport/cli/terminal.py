"""Results for a person at a terminal."""

import math
from typing import TYPE_CHECKING

from quasireport.cli.console import say, tabulate
from quasireport.cli.text import ROWS_NAMED, fixed, significant, tell
from quasireport.contest import Contest
from quasireport.errors import first_few
from quasireport.language import Language
from quasireport.models.model import Model
from quasireport.report.content.links import LinkWords, reworded_for
from quasireport.report.content.names import Names
from quasireport.sample import Sample
from quasireport.terms.design import Coefficient

if TYPE_CHECKING:
    from quasireport.formulas.degrees import DegreeComparison
    from quasireport.report.saving import Writable

_STYLES = {"serious": "bold red", "caution": "bold yellow", "note": "", "good": "bold green"}


def tell_about(sample: Sample) -> None:
    """Account for every row and column that is not used."""
    for entry in sample.left_out:
        tell(f"Left out '{entry.column}': {entry.describe()}.")
    for factor in sample.factors:
        tell(f"'{factor.name}' is {factor.describe()}.")
    if causes := sample.describe_removals():
        tell(f"Removed {sample.rows_read - len(sample):,} of {sample.rows_read:,} rows: {causes}.")
    for notice in sample.notices:
        tell(f"Warning: {notice.describe()}")


def warn_if_unproven(contest: Contest, model: Model) -> None:
    remedy, front = "Raise --budget to search further.", contest.front_on(model.sample.response)
    if model.link:  # no budget proves a large contest of likelihoods, and the front's heading says so
        if model.choice and not model.choice.exact:
            tell("Warning: the choice is not proven, since there are too many models to fit them all.")
        return
    if not front.exact:
        tell(f"Warning: the front is not proven. R² could be up to {front.r2_gap:.2g} higher. {remedy}")
    if model.choice and not model.choice.exact:
        tell(f"Warning: the choice is not proven. R² could be up to {model.choice.r2_gap:.2g} higher. {remedy}")


def warn_about_dependence(model: Model) -> None:
    """Where there is no review to say what undermines the p-values."""
    from quasireport.evidence.findings import dependence_findings
    from quasireport.evidence.trends import find_shared_trend

    for finding in dependence_findings(model, find_shared_trend(model, model.sample.dependence)):
        tell(f"Warning: {finding.describe()}")


def show_contest(contest: Contest, model: Model) -> None:
    count = f"{contest.models:,}" if contest.models < 1e15 else f"about 10^{len(str(contest.models)) - 1}"
    scaled = contest.front_on(model.sample.response)
    proof = "proven" if scaled.exact else "the best found, not proven"
    scale = f" for {model.design.response_name}" * model.sample.response.transformed
    say(f"Pareto front of {count} models{scale} on {len(contest.sample):,} rows ({proof})", style="bold")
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
    for test in contest.two_terms(model):
        if test.significant:
            turns = ", ".join(significant(point) for point in test.effect.turning_points)
            if turns:
                turns += f" (rows in each piece: {', '.join(map(str, test.rows_per_piece))})"
            say()
            say(
                f"Two terms of '{test.variable}' ({test.effect.transform}) do better than one: R² rises by "
                f"{test.r2_gain:.2g}{f', and the curve turns at {turns}' if turns else ''}."
                + " Allow them with --two-terms."
                * bool(model.choice and model.choice.rule.name != "recommendation" and not contest.options["two_terms"])
            )


def _figures(model: Model) -> tuple[str, ...]:
    return fixed(model.nonlinearity, 4), fixed(model.centred_r2, 5), fixed(model.aic, 2), fixed(model.bic, 2)


def show_choice(model: Model, mark: str = "") -> None:
    t = reworded_for(model, None, Language("en"))
    if model.choice:
        say(f"Chosen{mark}: {model.choice.words(t, t.list(model.choice.second_terms))}", style="bold")
    say(model.formula, wrap=False)
    if family := LinkWords(model, Names(model.sample, t), t).family:
        say(str(family))
    figures = {
        "Deviance explained" if model.link else "R²" if model.fit.centred else "R² from zero": fixed(model.r2, 5),
        "L": fixed(model.nonlinearity, 4),
        "AIC": fixed(model.aic, 2),
        "AICc": fixed(model.aicc, 2),
        "BIC": fixed(model.bic, 2),
    }
    summary = ", ".join(f"{name} {value}" for name, value in figures.items() if value != "–")
    say(("Weighted " if model.robust else "") + summary + " (a perfect fit)" * model.fit.perfect)
    if model.sample.response.transformed and not math.isnan(model.aic_original):
        say(f"To compare with another scale of the response, use AIC {model.aic_original:.2f} (with the Jacobian).")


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


def _term(column: Coefficient) -> str:
    return f"{column.factor} = {column.level}" if column.factor else column.name


def _show_ratios(model: Model) -> None:
    kind, mean = ("rate", "mean count") if model.event is None else ("odds", "probability")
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
        tabulate(["predictor", "from", "per", f"{kind} ratio", "95% interval", mean], rows, text=[0, 1])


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
        say(str(Language("en")(f"effects.errors.{errors.kind.lower()}", lags=errors.lags)))
    if model.link:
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
        say(f"'{name}': {Language('en')(f'slope.no_curve.{reason}')}")
    if model.robust:
        named = model.sample.rows[model.robust.down_weighted].tolist()
        say()
        say(f"Down-weighted rows: {first_few(named, ROWS_NAMED) or 'none'}.")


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
    names = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "loo_error": "leave-one-out error"}
    say()
    say("Best degree: " + ", ".join(f"{degree} by {names[name]}" for name, degree in comparison.best.items()) + ".")
