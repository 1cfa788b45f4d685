"""Setting up a contest from a table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.candidates import Candidates, find_candidates
from quasireport.contest.contest import Contest
from quasireport.contest.reduction import model_columns, reduce_rows
from quasireport.contest.robustness import down_weight_outliers
from quasireport.contest.settings import Settings, parse_ceiling, parse_count, parse_criterion
from quasireport.curves.catalogues import TransformsLike, parse_catalogue
from quasireport.errors import unknown
from quasireport.models.fitting import Covariance
from quasireport.models.identification import require_independent, require_rows
from quasireport.models.robust import parse_robust
from quasireport.sample import ColumnsLike, Notice, Sample, SampleRequest, Table, build_sample
from quasireport.search import DEFAULT_BUDGET, Problem

# One predictor that explains this much, among several, is probably another measure of the response.
_RESTATES = 0.97

Names = str | Iterable[str]


def compete(
    data: Any,
    response: str,
    predictors: Names | None = None,
    *,
    transforms: TransformsLike = "standard",
    max_nonlinearity: float | None = None,
    screen: bool = True,
    criterion: str | None = None,
    keep: Names = (),
    exclude: Names = (),
    categorical: Names = (),
    weights: str | None = None,
    columns: ColumnsLike | None = None,
    response_transform: str | None = None,
    covariance: str = "nonrobust",
    lags: int | None = None,
    robust: str | None = None,
    two_terms: bool = False,
    challengers: Names = (),
    budget: int = DEFAULT_BUDGET,
    progress: bool = True,
) -> Contest:
    """Compare every regression that gives each predictor one transform.

    Args:
        data: A pandas or Polars DataFrame. It is never changed.
        response: The column to explain.
        predictors: The default is every usable column. `contest.sample.left_out` lists the others.
        transforms: "standard", "powers", "paper", or a list of names and functions.
        max_nonlinearity: The ceiling δ that `choose` applies.
        screen: With a ceiling, discard the terms above it before searching. False keeps the whole front.
        criterion: What `choose` optimises: "r2", "adj-r2", "aic", "aicc" or "bic".
        keep: Predictors that a criterion may not drop.
        exclude: Columns that are not predictors.
        categorical: Columns to treat as factors.
        weights: A column of weights for weighted least squares.
        columns: Options by column, as `Column` objects or dictionaries.
        response_transform: "ln", "sqrt" or another power of the response.
        covariance: "nonrobust", "HC3" or "HAC" standard errors.
        lags: For "HAC". The default grows with the number of rows.
        robust: "mm" or "huber". Outliers are down-weighted in the search, and the chosen model is fitted robustly.
        two_terms: Let `choose` give a predictor two terms where they do clearly better.
        challengers: Patsy formulas to fit on the same rows and compare.
        budget: The most nodes that one search may visit.
        progress: Show the progress of long searches on standard error.
    """
    table = Table(data)
    request = SampleRequest(
        response=response,
        predictors=None if predictors is None else _listed(predictors),
        categorical=_listed(categorical),
        exclude=_listed(exclude),
        weights=weights,
        columns=columns or {},
        response_transform=response_transform,
    )
    if formulas := _listed(challengers):
        from quasireport.contest.challengers import fit_challenger, read_challengers
        from quasireport.formulas.fitting import callers_namespace

        rivals = read_challengers(formulas, table, callers_namespace())
        request = replace(request, also_complete=[name for rival in rivals for name in rival.aliases])
    catalogue = parse_catalogue(transforms)
    sample = build_sample(table, request)
    errors = Covariance.parse(covariance, lags, len(sample))
    method = parse_robust(robust, errors)
    settings = Settings(
        request=request,
        catalogue=catalogue,
        max_nonlinearity=parse_ceiling(max_nonlinearity),
        screen=bool(screen) and max_nonlinearity is not None,
        criterion=parse_criterion(criterion, method),
        keep=_kept(sample, _listed(keep)),
        covariance=errors,
        robust=method,
        two_terms=bool(two_terms),
        budget=parse_count("budget", budget),
        progress=progress,
    )

    owners = [
        None,
        *(f.name for f in sample.factors for _ in f.levels[1:]),
        *(c.name for c in sample.numeric),
    ]
    # With few rows, some transform fits half of them closely by chance, and the rest would pass for outliers.
    require_rows(sample, len(owners), spare=3 * len(owners) if method else 2)
    candidates = find_candidates(sample, catalogue, settings.max_nonlinearity if settings.screen else None)
    problem = reduce_rows(sample, candidates)
    require_independent(problem.factor[:, model_columns(problem, candidates.straightest)], owners)
    if notices := _restatements(sample, candidates, problem):
        sample = replace(sample, notices=(*notices, *sample.notices))
    if method:
        sample = down_weight_outliers(sample, candidates)
        problem = reduce_rows(sample, candidates)
    fitted = [fit_challenger(rival, sample, settings) for rival in rivals] if formulas else []
    return Contest(sample, candidates, problem, settings, fitted)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def _kept(sample: Sample, names: Sequence[str]) -> tuple[str, ...]:
    kept = tuple(sample.table.find(name) for name in names)
    for name in kept:
        if name not in sample.predictors:
            raise unknown("predictor to keep called", name, sample.predictors)
    return kept


def _restatements(sample: Sample, candidates: Candidates, problem: Problem) -> list[Notice]:
    if len(sample.predictors) < 2:
        return []
    # Below its first row, a triangular factor holds the columns less their means.
    centred = problem.factor[1:, -len(candidates.terms) - 1 :]
    squares = np.einsum("ij,ij->j", centred, centred)
    alone = (centred[:, -1] @ centred[:, :-1]) ** 2 / (squares[:-1] * squares[-1])
    best = np.zeros(len(sample.numeric))
    np.maximum.at(best, candidates.variable, alone)
    return [
        Notice(column.name, "restates_response", min(float(r2), 1.0))
        for column, r2 in zip(sample.numeric, best, strict=True)
        if r2 >= _RESTATES
    ]
