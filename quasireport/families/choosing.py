"""The family and the standard errors that the options and the sample call for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.errors import InputError
from quasireport.families.common.covariance import Covariance
from quasireport.families.counts import CountRules, are_counts, best_family
from quasireport.families.family import Family
from quasireport.families.generalised.binomial import Binomial
from quasireport.families.generalised.ordinal import Ordinal
from quasireport.families.generalised.poisson import NegativeBinomial, Poisson
from quasireport.families.generalised.shares import Trials
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.families.mixed.family import Mixed
from quasireport.families.partial.family import PartialLikelihood
from quasireport.families.registry import FAMILIES, family_named
from quasireport.options import ContestOptions, FitOptions, declared
from quasireport.options.groups import FamilyOptions
from quasireport.sample import Response, Sample, Table
from quasireport.sample.dependence import read_dependence
from quasireport.sample.groupings import RandomTerm, random_terms, with_groupings
from quasireport.sample.outcomes import find_outcomes, listed_rows
from quasireport.sample.response import read_measurement
from quasireport.sample.sample import Outcome

_COUNTS = Poisson(), NegativeBinomial()
# Whoever gives one of these has least squares in mind, and a count is then not looked for.
_SETTLE_THE_FAMILY = ("family", "weights", "response_transform", "max_nonlinearity", "criterion")


def asked_terms(table: Table, options: FitOptions, own: Sequence[RandomTerm] = ()) -> Sequence[RandomTerm]:
    """The random effects of the options, unless a formula has its `own`."""
    return own or random_terms(table, options["random"], options["random_slope"])


def for_fitting(sample: Sample, options: FitOptions, own: Sequence[RandomTerm] = ()) -> Sample:
    """With its groups and times, and with its weights as the family counts them."""
    in_order = options["covariance"] == "HAC"
    found = read_dependence(sample.table, sample.rows, options["groups"], options["time"], in_order=in_order)
    sample = with_groupings(replace(sample, dependence=found), asked_terms(sample.table, options, own))
    sample = _family(sample, options).prepared(sample)
    if options["robust"] and sample.multiplicity is not None:
        cause = "frequencies that add up to over 100,000" if sample.sampling_weights is None else "sampling weights"
        raise InputError(f"A robust fit cannot take {cause}. Drop --robust.")
    if sample.weights_name is None or _family(sample, options).free_dispersion:
        return sample
    precisions = sample.precisions
    if np.allclose(precisions, precisions.round(), rtol=1e-12, atol=0) and not np.allclose(precisions, 1):
        raise InputError(
            f"The weights '{sample.weights_name}' are whole numbers, which can mean two things. If each line stands "
            "for so many rows, pass --frequencies. If they are the weights of a survey or a case-control study, pass "
            "--sampling-weights."
        )
    # A likelihood would take the total of the weights for the number of rows, so they are scaled to a mean of 1.
    mean = np.average(precisions, weights=sample.multiplicity)
    return sample if options["covariance"] == "nonrobust" else replace(sample, weights=sample.row_weights / mean)


def family_request(options: FitOptions) -> dict[str, Any]:
    """The options that say how to read the outcome, with the family that they imply. It is None if they imply none."""
    request = {name: options.get(name) for name in declared(FamilyOptions)}
    if not (given := _given(request)):
        return request | {"family": request["family"] or (options["robust"] and LeastSquares.name)}
    takers = [family for family in FAMILIES if {*given} <= {*family.outcome_options}]
    flags = " with ".join(f"--{option}" for option in given)
    if not takers:
        raise InputError(f"No family takes {flags}. Drop one of them.")
    if request["family"] not in (None, *(family.name for family in takers)):
        raise InputError(
            f"The {request['family']} family takes no {flags}. Drop it, or pass --family {takers[0].name}."
        )
    # Between the Poisson and the negative binomial, the data decide later.
    return request if request["family"] or takers[0] in _COUNTS else request | {"family": takers[0].name}


def _given(request: Mapping[str, Any]) -> list[str]:
    return [name for name, value in request.items() if name != "family" and value is not None]


def _may_be_yes_no(request: Mapping[str, Any]) -> bool:
    return request["family"] in (None, Binomial.name) and {*_given(request)} <= {*Binomial.outcome_options}


def read_outcome(request: Mapping[str, Any], table: Table, response: Response, *, as_numbers: bool = False) -> Outcome:
    """By the family of a `family_request`. With none, two values are a yes/no response, unless it has a transform
    or an expression takes it `as_numbers`."""
    if _may_be_yes_no(request) and (as_numbers or (request["family"] is None and response.transformed)):
        return read_measurement(table, response)
    name = request["family"] or (Binomial if _may_be_yes_no(request) else Poisson).name
    return family_named(name, given=_given(request)).read_outcome(table, response, request)


def with_computed_outcome(sample: Sample, request: Mapping[str, Any]) -> Sample:
    """A formula's left side that has two values is a yes/no response too."""
    if sample.response.outcomes or sample.response.transformed or not _may_be_yes_no(request):
        return sample
    name, event = sample.response.name, request["event"]
    values = Table({name: sample.y})
    values.row_numbers = sample.rows
    # The left side is then the event itself, as in I(grade > 2).
    stated = event if event is None or sample.y.min() or sample.y.max() != 1 or not sample.response.derived else None
    if (outcomes := find_outcomes(values, name, stated, required=request["family"] is not None)) is None:
        return sample
    y = outcomes.coded(values, name)[0]
    return replace(sample, response=replace(sample.response, outcomes=outcomes), observed=y, y=y)


def _family(sample: Sample, options: FitOptions) -> Family:
    """For a count whose distribution was not named, the Poisson stands in until `best_family` has chosen."""
    usual = Binomial if sample.response.outcomes else LeastSquares if sample.exposure is None else Poisson
    name = (request := family_request(options))["family"] or usual.name
    return family_named(name, options["robust"] if name == LeastSquares.name else None, _given(request))


def _require_support(family: Family, sample: Sample) -> None:
    if (bad := ~family.supports(sample.observed)).any():
        raise InputError(
            f"The response '{sample.response.name}' must be {family.support}, and is {sample.observed[bad][0]:g} "
            f"({listed_rows(sample.rows[bad])}). Correct it. {family.remedy}"
        )


def family_and_errors(sample: Sample, options: FitOptions) -> tuple[Family, Covariance]:
    kind, method = options["covariance"], options["robust"]
    _require_support(family := _family(sample, options), sample)
    if sample.dependence.random:
        clustered = options["groups"] or sample.table.preparation.calendar  # each group is then a series
        family, kind = Mixed.in_place_of(family, sample), kind or ("cluster" if clustered else "nonrobust")
    if not family.additive_errors and (method or sample.response.transformed):
        raise InputError(
            f"The {family.name} family takes {'no robust fit' if method else 'the response as it is'}. "
            f"Drop {'--robust' if method else 'its transform'}, or pass --family gaussian."
        )
    if kind == "quasi" and not isinstance(family, Trials):
        raise InputError("Quasi-binomial standard errors are for events out of --trials. Drop --covariance quasi.")
    # Newey and West's few lags would leave a trend's interval far too narrow.
    alone = sample.dependence.groups is None and sample.multiplicity is None and options["lags"] is None
    one_residual = family.row_sandwich and not isinstance(family, PartialLikelihood | Ordinal)
    if sample.table.preparation.calendar and alone and one_residual:
        kind = kind or "AR1"
    if (kind in ("HC1", "HC3") and not family.row_sandwich) or (kind == "AR1" and not one_residual):
        raise InputError(f"This kind of fit has its own standard errors. Drop --covariance {kind}.")
    family = best_family(sample, _COUNTS, CountRules()) if family in _COUNTS and not options["family"] else family
    return family.configured(sample, options), Covariance.of(sample, kind, options["lags"])


def open_families(family: Family, sample: Sample, options: ContestOptions, *, may_count: bool) -> tuple[Family, ...]:
    """The families that a contest may choose among. `family` is the one that a formula would get."""
    if family in _COUNTS and not options["family"]:
        return _COUNTS
    asked = any(options.get(name) not in (None, (), []) for name in _SETTLE_THE_FAMILY)
    free = may_count and family == LeastSquares() and not (asked or sample.response.transformed)
    return (family, *_COUNTS) if free and are_counts(sample) else (family,)


def require_likelihood(options: FitOptions) -> None:
    """For ranking formulas by an information criterion."""
    if options["robust"]:
        raise InputError("AIC and BIC have no meaning once outliers are down-weighted. Drop --robust.")
