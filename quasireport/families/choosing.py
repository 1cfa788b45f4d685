"""The family and the standard errors that the options and the sample call for."""

from dataclasses import replace

from quasireport.errors import InputError
from quasireport.families.covariance import Covariance
from quasireport.families.family import Family
from quasireport.families.least_squares import LeastSquares
from quasireport.families.robust import Robust
from quasireport.options import FitOptions
from quasireport.sample import Sample
from quasireport.sample.dependence import read_dependence


def with_dependence(sample: Sample, options: FitOptions) -> Sample:
    in_order = options["covariance"] == "HAC"
    found = read_dependence(sample.table, sample.rows, options["groups"], options["time"], in_order=in_order)
    return replace(sample, dependence=found)


def family_and_errors(sample: Sample, options: FitOptions) -> tuple[Family, Covariance]:
    kind, method = options["covariance"], options["robust"]
    if method is None:
        return LeastSquares(), Covariance.of(sample, kind, options["lags"])
    if kind not in (None, "nonrobust"):
        raise InputError(f"A robust fit has its own standard errors. Drop --covariance {kind}.")
    return Robust(method), Covariance.of(sample, "nonrobust", options["lags"])
