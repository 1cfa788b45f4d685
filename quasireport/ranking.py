"""`compare`: the analyst's own formulas, ranked on the same rows, with the recommendation if it is asked for."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Unpack

import numpy as np
import pandas as pd

from quasireport.arrays import Ints
from quasireport.comparison import Comparison, information_criterion
from quasireport.comparison.formulas import fit_formulas
from quasireport.contest import Contest, compete
from quasireport.errors import InputError
from quasireport.evidence import Resampling, Score, Unavailable
from quasireport.evidence.rivals import held_out_scores
from quasireport.expressions.grammar import shortened
from quasireport.families.choosing import require_likelihood
from quasireport.formulas.fitting import callers_namespace, formula_options, formula_sample, require_factors
from quasireport.formulas.parsing import ParsedFormula, naming, parse
from quasireport.formulas.spellings import spelled_options
from quasireport.limits import MAX_FORMULAS
from quasireport.models.model import Model
from quasireport.options import (
    AssessOptions,
    CompareOptions,
    ContestOptions,
    FitOptions,
    changed,
    checked,
    declared,
    default,
    only,
    takes,
)
from quasireport.sample import Sample, Table, prepare

_SEED = default(AssessOptions, "seed")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FormulaComparison(Comparison):
    """Make one with `quasireport.compare`. Models come best first, and are named by their number as given."""

    given: Mapping[int, ParsedFormula]
    recommended: int | None
    """The recommendation's number: the last, unless it is one of the formulas."""
    options: CompareOptions
    contest: Contest | None

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.named)} models on {self.sample.size:,} rows, led by {self.best.formula}>"

    def _repr_html_(self) -> str:
        return self.ranking.to_html(index=False)

    @property
    def best(self) -> Model:
        return self.models[0]

    @property
    def sample(self) -> Sample:
        return self.best.sample

    @property
    def ranking(self) -> pd.DataFrame:
        """The table, with each formula as it was typed."""
        table = self.table
        formulas = [self.given[n].text if n in self.given else model.formula for n, model in self.named.items()]
        table = table.assign(formula=formulas, number=table.index, recommended=table.index == self.recommended)
        return table.reset_index(drop=True)

    @cached_property
    def alone(self) -> dict[int, tuple[Ints, int]]:
        """By a formula's number, the rows that it would have had by itself, and their count with any frequencies."""
        shared, formulas = self.sample, self.given.values()
        samples = (formula_sample(own, shared.table, self.options) if shared.removed else shared for own in formulas)
        return {number: (sample.rows, sample.size) for number, sample in enumerate(samples, 1)}

    @property
    def rows_alone(self) -> dict[int, Ints]:
        return {number: rows for number, (rows, _) in self.alone.items()}

    @cached_property
    def rows_lost(self) -> Ints:
        """The rows that some formula could have used, and that another's gaps took away."""
        return np.setdiff1d(np.concatenate([*self.rows_alone.values()]), self.sample.rows)

    def held_out(self, resampling: Resampling | None = None, seed: int = _SEED) -> list[Score] | Unavailable:
        """Each model's errors in the same folds. The recommendation is chosen again in each."""
        return held_out_scores(self, self.contest, resampling or Resampling(progress=self.options["progress"]), seed)

    @property
    def leading_weight(self) -> float:
        """The weight of the best of the formulas, among the formulas alone."""
        deltas = self.ranking["delta"][self.ranking["number"].isin(self.given)]
        return 1 / sum(math.exp((deltas.min() - delta) / 2) for delta in deltas)

    def closest_rival(self, resampling: Resampling, seed: int) -> tuple[int, Score] | None:
        """The formula that the best of the formulas leads by the fewest standard errors on held-out rows.

        Its score has its gain over that best one, so a negative gain is a lead.
        """
        own = {number: model for number, model in self.named.items() if number in self.given}
        scores = held_out_scores(Comparison(own), None, resampling, seed) if len(own) > 1 else None
        rivals = [*zip(own, scores, strict=True)][1:] if isinstance(scores, list) else []
        return max(rivals, key=lambda rival: rival[1].gain / (rival[1].gain_std_error or math.inf), default=None)

    def record(self, held_out: list[Score] | Unavailable) -> dict[str, Any]:
        """What a comparison adds to the JSON of its best model."""
        ranking, average = self.ranking.to_dict("records"), self.average()
        for position, entry in enumerate(ranking):
            score = None if isinstance(held_out, Unavailable) else held_out[position]
            entry["held_out"] = score and {"rmse": score.rmse, "mae": score.mae}
            entry["rows_alone"] = self.alone[entry["number"]][1] if entry["number"] in self.given else None
            entry["coefficients"] = self.models[position].coefficients.reset_index().to_dict("records")
        slopes = average.slopes.reset_index().to_dict("records")
        return {
            "criterion": self.criterion,
            "dispersion": self.dispersion,
            "ranking": ranking,
            "tests": self.tests.to_dict("records"),
            "rows_lost": self.rows_lost,
            "average": {"importance": average.importance.to_dict(), "slopes": slopes},
        }


@takes(CompareOptions)
def compare(  # type: ignore[misc]
    formulas: Iterable[str],
    data: Any,
    criterion: str = "aicc",
    *,
    namespace: Mapping[str, Any] | None = None,
    **keywords: Unpack[CompareOptions],
) -> FormulaComparison:
    """Fit patsy formulas to the same rows, and rank them. They may put one response on different scales.

    Args:
        formulas: Two or more, or one beside the recommendation.
        data: A pandas or Polars DataFrame. A row is used only if every formula can use it.
        criterion: 'aic', 'aicc' or 'bic'.
        namespace: Functions and constants for the formulas, as in `fit`.
    """
    namespace = callers_namespace() if namespace is None else namespace
    criterion, options = information_criterion(criterion), checked(CompareOptions, keywords)
    texts = [formulas] if isinstance(formulas, str) or not isinstance(formulas, Iterable) else [*formulas]
    texts, options = spelled_options([*texts, *options["challengers"]], options)
    recommending = bool(options["response"]) if options["recommendation"] is None else options["recommendation"]
    _check_request(texts, options, recommending)
    table = prepare(data, options)
    parsed = [parse(text, table, namespace) for text in texts]
    options = formula_options(parsed[0], table, options)
    contest = _contest(data, table, parsed, options, namespace) if recommending else None
    if contest:  # it fits a repeated formula once
        fitted = dict(zip(dict.fromkeys(own.text for own in parsed), contest.challengers, strict=True))
    models = [fitted[own.text] for own in parsed] if contest else fit_formulas(parsed, table, options)
    _require_comparable(parsed, models, criterion, options)
    named = {number: replace(model, options=only(FitOptions, options)) for number, model in enumerate(models, 1)}
    recommended = None
    if contest:
        recommended = next((n for n, model in named.items() if _coincide(model, contest.choose())), len(named) + 1)
        named.setdefault(recommended, contest.choose())
    given = dict(enumerate(parsed, 1))
    return FormulaComparison(
        named, criterion, quasi=True, given=given, recommended=recommended, options=options, contest=contest
    ).ranked()


def _check_request(texts: Sequence[str], options: CompareOptions, recommending: bool) -> None:
    if len(texts) + recommending < 2:
        given = f"Only '{shortened(str(texts[0]))}' was given" if texts else "No formula was given"
        raise InputError(f"{given}, and a comparison needs two. Add formulas, or pass --recommendation beside one.")
    if len(texts) > MAX_FORMULAS:
        raise InputError(f"There are {len(texts):,} formulas, and the limit is {MAX_FORMULAS:,}. Give fewer.")
    require_likelihood(options)
    harmless = {*declared(FitOptions), "recommendation", "response", "challengers", "progress", "screen"}
    if not recommending and (idle := [name for name in changed(CompareOptions, options) if name not in harmless]):
        raise InputError(f"The option '{idle[0]}' bears only on the recommendation. Drop it, or pass --recommendation.")


def _contest(
    data: Any, table: Table, parsed: Sequence[ParsedFormula], options: CompareOptions, namespace: Mapping[str, Any]
) -> Contest:
    """The contest that has the formulas as its challengers."""
    with naming(parsed[0].text):
        response = formula_sample(parsed[0], table, options).response
    if response.derived and not options["response"]:
        raise InputError(f"The recommendation needs a column to explain. Make one of '{response.name}' with --derive.")
    keywords: Any = only(ContestOptions, options) | {"challengers": [own.text for own in parsed]}
    run = partial(compete, data, options["response"] or response.name, options["predictors"], namespace=namespace)
    contest = run(**keywords)
    # Under a square root, a response that has zeros has no likelihood that the formulas' could be set against.
    if np.isnan(Comparison.numbered([contest.choose(), *contest.challengers]).comparable("aic")).any():
        contest = run(**keywords | {"response_transform": contest.challengers[0].response_transform or "none"})
    return contest


def _require_comparable(
    parsed: Sequence[ParsedFormula], models: Sequence[Model], criterion: str, options: FitOptions
) -> None:
    for own, model, aic in zip(parsed, models, Comparison.numbered(models).comparable("aic"), strict=True):
        with naming(own.text):
            require_factors(model.sample, options["categorical"])
            model.fit.require_standard_errors()
            if math.isnan(model.aic):
                raise InputError("The fit is perfect, so AIC has no meaning. Remove what restates the response.")
            if math.isnan(getattr(model, criterion)):
                raise InputError("AICc needs three more rows than coefficients. Use fewer terms, or --criterion aic.")
            if math.isnan(aic):
                raise InputError(
                    f"'{own.response.text}' has no slope where the response is zero, so its likelihood cannot be "
                    "compared with one on another scale. Add a constant to the response inside it, such as + 1."
                )
    for (i, first), (j, second) in combinations(enumerate(models), 2):
        if _coincide(first, second):
            raise InputError(
                f"Formula {j + 1}, '{shortened(parsed[j].text)}', is the same model as formula {i + 1}, "
                f"'{shortened(parsed[i].text)}', and would double its weight. Remove one."
            )


def _coincide(first: Model, second: Model) -> bool:
    """Whether they give the same fit with as many coefficients, however they are spelled."""
    if len(first.fit.params) != len(second.fit.params) or not abs(first.r2 - second.r2) < 1e-9:
        return False
    one, other = (model.sample.response.original(model.fitted) for model in (first, second))
    return np.allclose(one, other, rtol=0, atol=1e-7 * np.ptp(first.sample.observed), equal_nan=True)
