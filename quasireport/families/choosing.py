"""The family and the standard errors that the options and the sample call for."""

from dataclasses import replace
from typing import Any

from quasireport.errors import InputError
from quasireport.families.counts import count_distribution
from quasireport.families.covariance import Covariance
from quasireport.families.distributions import DISTRIBUTIONS, Binomial, Distribution
from quasireport.families.family import Family
from quasireport.families.generalised import Generalised
from quasireport.families.least_squares import LeastSquares
from quasireport.families.robust import Robust
from quasireport.options import FitOptions
from quasireport.sample import Sample
from quasireport.sample.dependence import read_dependence
from quasireport.sample.outcomes import require_counts


def with_dependence(sample: Sample, options: FitOptions) -> Sample:
    in_order = options["covariance"] == "HAC"
    found = read_dependence(sample.table, sample.rows, options["groups"], options["time"], in_order=in_order)
    return replace(sample, dependence=found)


def family_request(options: FitOptions) -> dict[str, Any]:
    """The fields of a `SampleRequest` that say how to read the response."""
    family, event, exposure = options["family"], options["event"], options["exposure"]
    if event is not None and (family not in (None, "binomial") or exposure):
        raise InputError("Only a yes/no response has an event. Drop --event, or pass --family binomial alone.")
    if exposure and family in ("gaussian", "binomial"):
        raise InputError("Only a count has an exposure. Drop --exposure, or pass --family poisson.")
    implied = "binomial" if event is not None else "gaussian" if options["robust"] else None
    return {"family": family or implied, "event": event, "exposure": exposure}


def _distribution(sample: Sample, name: str | None) -> Distribution | None:
    if sample.response.outcomes:
        return Binomial()
    if name == "gaussian" or (name is None and sample.exposure is None):
        return None
    require_counts(sample.response.name, sample.observed, sample.rows)
    return DISTRIBUTIONS[name] if name else count_distribution(sample)


def family_and_errors(sample: Sample, options: FitOptions) -> tuple[Family, Covariance]:
    kind, method = options["covariance"], options["robust"]
    if distribution := _distribution(sample, options["family"]):
        if method or sample.response.transformed:
            raise InputError(
                f"The {distribution.name} family takes {'no robust fit' if method else 'the response as it is'}. "
                f"Drop {'--robust' if method else 'its transform'}, or pass --family gaussian."
            )
        return Generalised(distribution), Covariance.of(sample, kind, options["lags"])
    if method is None:
        return LeastSquares(), Covariance.of(sample, kind, options["lags"])
    if kind in ("HC1", "HC3"):
        raise InputError(f"A robust fit has its own standard errors. Drop --covariance {kind}.")
    return Robust(method), Covariance.of(sample, kind, options["lags"])
