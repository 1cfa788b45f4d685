"""What counts and amounts with zeros share: the log link, an exposure, and a check of the number of zeros."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.checks import Diagnostic, judged
from quasireport.families.common.means import LOG
from quasireport.families.family import CheckedFit
from quasireport.families.generalised.family import Generalised
from quasireport.sample import Response, Sample, Table
from quasireport.sample.outcomes import listed_rows
from quasireport.sample.roles import read_numbers
from quasireport.sample.sample import Companion, Outcome


@dataclass(frozen=True)
class FromZero(Generalised):
    link = LOG
    logs_the_mean = True
    outcome_options = needed_to_predict = ("exposure",)

    @abstractmethod
    def zero_chances(self, sample: Sample, eta: Floats, dispersion: float) -> Floats:
        """Each row's probability of an outcome of zero."""

    def read_outcome(self, table: Table, response: Response, options: Mapping[str, Any]) -> Outcome:
        """A row with no exposure and an outcome of zero says nothing, and is removed like an incomplete one."""
        outcome = super().read_outcome(table, response, options)
        if not options["exposure"]:
            return outcome
        exposure = read_numbers(table, name := table.find(options["exposure"]), "exposure")
        if (bad := (exposure < 0) | ((exposure == 0) & (outcome.observed > 0))).any():
            raise InputError(
                f"The exposure '{name}' must be above zero, and is {exposure[bad][0]:g} "
                f"({listed_rows(table.row_numbers[bad])}). Correct it, or remove those rows."
            )
        return outcome._replace(companions={"exposure": Companion(name, np.where(exposure == 0, np.nan, exposure))})

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        """The variance of the number of zeros ignores that the model was fitted, so that test is conservative."""
        sample = fit.solution.sample
        chances = self.zero_chances(sample, fit.solution.eta, fit.solution.dispersion)
        weights = sample.row_weights / sample.precisions if self.free_dispersion else sample.row_weights
        scores = weights * ((sample.y == 0) - chances)
        excess = float(scores.sum())
        z = excess / math.sqrt(fit.dependence.design_effect(scores) * weights @ (chances * (1 - chances)) + 0.25)
        zeros = judged("zeros", z * z, (1,), float(2 * ndtr(-abs(z))), excess / weights.sum(), "model_zeros_apart")
        return [zeros, *super().checks(fit)]

    def calibration_figures(self, sample: Sample, eta: Floats, dispersion: float) -> dict[str, float]:
        shares = {"zeros": sample.y == 0, "expected_zeros": self.zero_chances(sample, eta, dispersion)}
        return {name: float(np.average(share, weights=sample.weights)) for name, share in shares.items()}
