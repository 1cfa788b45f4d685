"""Setting up a contest from a table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from quasireport.contest.contest import Contest
from quasireport.contest.reduction import model_columns, reduce_rows
from quasireport.contest.robustness import down_weight_outliers
from quasireport.contest.settings import Settings, parse_criterion
from quasireport.curves.catalogues import parse_catalogue
from quasireport.errors import unknown
from quasireport.families.least_squares import Covariance
from quasireport.families.robust import parse_robust
from quasireport.models.identification import require_independent, require_rows
from quasireport.options import ContestOptions, VariableOptions, checked, takes
from quasireport.sample import Notice, Sample, SampleRequest, Table, build_sample
from quasireport.search import DEFAULT_BUDGET, Problem
from quasireport.terms.candidates import Candidates, find_candidates

# One predictor that explains this much, among several, is probably another measure of the response.
_RESTATES = 0.97


@takes(ContestOptions)
def compete(
    data: Any, response: str, predictors: Iterable[str] | None = None, **options: Unpack[ContestOptions]
) -> Contest:
    """Compare every regression that gives each predictor one transform.

    Args:
        data: A pandas or Polars DataFrame. It is never changed.
        response: The column to explain.
        predictors: The default is every usable column. `contest.sample.left_out` lists the others.
    """
    options = checked(ContestOptions, options)
    variables = checked(VariableOptions, {"response": response, "predictors": predictors})
    table = Table(data)
    # The columns that tie rows together are predictors only when the analyst names them as such.
    ties = [name for name in (options["groups"], options["time"]) if name and predictors is None]
    request = SampleRequest(
        response=response,
        predictors=variables["predictors"],
        categorical=options["categorical"],
        exclude=[*options["exclude"], *ties],
        keep=options["keep"],
        weights=options["weights"],
        columns=options["columns"] or {},
        response_transform=None if options["response_transform"] in ("auto", "none") else options["response_transform"],
    )
    if formulas := options["challengers"]:
        from quasireport.contest.challengers import fit_challenger, read_challengers
        from quasireport.formulas.fitting import callers_namespace

        rivals = read_challengers(formulas, table, callers_namespace())
        request = replace(request, also_complete=[name for rival in rivals for name in rival.aliases])
    catalogue = parse_catalogue("standard" if options["transforms"] is None else options["transforms"])
    sample = build_sample(table, request)
    errors = Covariance.parse(options["covariance"], options["lags"], len(sample))
    method = parse_robust(options["robust"], errors)
    settings = Settings(
        options=options,
        request=request,
        catalogue=catalogue,
        max_nonlinearity=options["max_nonlinearity"],
        screen=options["screen"] and options["max_nonlinearity"] is not None,
        criterion=parse_criterion(options["criterion"], method),
        keep=_kept(sample, options["keep"]),
        covariance=errors,
        robust=method,
        two_terms=bool(options["two_terms"]),
        budget=options["budget"] or DEFAULT_BUDGET,
        progress=options["progress"],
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
