"""The family and the standard errors that the options and the sample call for."""

from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.binomial import Binomial
from quasireport.families.counts import count_distribution, predicts_better_as_count
from quasireport.families.covariance import Covariance
from quasireport.families.family import Family
from quasireport.families.least_squares import LeastSquares
from quasireport.families.poisson import Poisson
from quasireport.families.registry import family_named
from quasireport.options import ContestOptions, FitOptions
from quasireport.sample import Sample
from quasireport.sample.dependence import read_dependence
from quasireport.sample.outcomes import not_counts

# Whoever gives one of these has least squares in mind, and a count is then not looked for.
_SETTLE_THE_FAMILY = ("family", "weights", "response_transform", "max_nonlinearity", "criterion")


def for_fitting(sample: Sample, options: FitOptions) -> Sample:
    """With its groups and times, and with its weights as the family counts them."""
    in_order = options["covariance"] == "HAC"
    found = read_dependence(sample.table, sample.rows, options["groups"], options["time"], in_order=in_order)
    sample = replace(sample, dependence=found)
    if options["robust"] and sample.multiplicity is not None:
        cause = "frequencies that add up to over 100,000" if sample.sampling_weights is None else "sampling weights"
        raise InputError(f"A robust fit cannot take {cause}. Drop --robust.")
    if sample.weights_name is None or not _has_likelihood(sample, options["family"]):
        return sample
    precisions = sample.precisions
    if np.allclose(precisions, precisions.round(), rtol=1e-12, atol=0) and not np.allclose(precisions, 1):
        raise InputError(
            f"The weights '{sample.weights_name}' are whole numbers, which can mean two things. If each line stands "
            "for so many rows, pass --frequencies. If they are the weights of a survey or a case-control study, pass "
            "--sampling-weights."
        )
    # A likelihood would count weights as rows, so their unit must not say how many there are.
    mean = np.average(precisions, weights=sample.multiplicity)
    return sample if options["covariance"] == "nonrobust" else replace(sample, weights=sample.row_weights / mean)


def as_rows(weights: Floats | None) -> Floats | None:
    """A likelihood counts weights as rows. Fractions are no counts, so their unit must not say how many there are."""
    return weights / weights.mean() if weights is not None and not_counts(weights).any() else weights


def _has_likelihood(sample: Sample, name: str | None) -> bool:
    return bool(sample.response.outcomes) or (name != "gaussian" if name else sample.exposure is not None)


def family_request(options: FitOptions) -> dict[str, Any]:
    """The fields of a `SampleRequest` that say how to read the response."""
    family, event, exposure = options["family"], options["event"], options["exposure"]
    if event is not None and (family not in (None, "binomial") or exposure):
        raise InputError("Only a yes/no response has an event. Drop --event, or pass --family binomial alone.")
    if exposure and family in ("gaussian", "binomial"):
        raise InputError("Only a count has an exposure. Drop --exposure, or pass --family poisson.")
    implied = "binomial" if event is not None else "gaussian" if options["robust"] else None
    return {"family": family or implied, "event": event, "exposure": exposure}


def _family(sample: Sample, name: str | None, robust: str | None) -> Family:
    if not _has_likelihood(sample, name):
        return family_named("gaussian", robust)
    if sample.response.outcomes:
        return Binomial()
    return family_named(name) if name else count_distribution(Poisson().read(sample))


def family_of(likelihood: Family | None, robust: str | None) -> Family:
    return likelihood or family_named("gaussian", robust)


def family_and_errors(sample: Sample, options: FitOptions) -> tuple[Family, Covariance]:
    kind, method = options["covariance"], options["robust"]
    family = _family(sample, options["family"], method)
    family.read(sample)
    if not family.additive_errors and (method or sample.response.transformed):
        raise InputError(
            f"The {family.name} family takes {'no robust fit' if method else 'the response as it is'}. "
            f"Drop {'--robust' if method else 'its transform'}, or pass --family gaussian."
        )
    if method and kind in ("HC1", "HC3"):
        raise InputError(f"A robust fit has its own standard errors. Drop --covariance {kind}.")
    return family, Covariance.of(sample, kind, options["lags"])


def count_if_better(family: Family, sample: Sample, options: ContestOptions) -> Family:
    """A count's family in place of least squares that nobody asked for, where that predicts better."""
    asked = any(options.get(name) not in (None, (), []) for name in _SETTLE_THE_FAMILY)
    if asked or family != LeastSquares() or sample.response.transformed:
        return family
    return predicts_better_as_count(sample) or family
