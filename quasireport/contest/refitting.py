"""The statsmodels fits of one contest's specifications, each made once."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from quasireport.arrays import Floats
from quasireport.contest.reduction import row_blocks
from quasireport.curves.term import Term
from quasireport.families.least_squares import Covariance, fit_rotated
from quasireport.models.model import Model
from quasireport.sample import Factor, Sample
from quasireport.search import Problem, triangular_factor
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller


class Fitter:
    def __init__(self, sample: Sample, candidates: Candidates, problem: Problem, covariance: Covariance) -> None:
        self.speller = Speller(sample)
        self._sample, self._factor, self._covariance = sample, problem.factor, covariance
        self._models: dict[str, Model] = {}
        *starts, first_term = accumulate(problem.block_sizes.tolist(), initial=1)
        self._start_of = dict(zip(sample.factors, starts, strict=True))
        self._column_of = {(term.variable, term.name): at for at, term in enumerate(candidates.terms, first_term)}

    def model(self, terms: Iterable[Term], factors: Sequence[Factor]) -> Model:
        design = self.speller.specification(terms, factors)
        if design.formula not in self._models:
            if self._covariance.kind == "nonrobust":
                fit = fit_rotated(self._sample, self.rotated(design))
                self._models[design.formula] = Model(self._sample, design, self._covariance, fit)
            else:  # robust standard errors need each row's residual
                self._models[design.formula] = Model.fitted_to(self._sample, design, self._covariance)
        return self._models[design.formula]

    def rotated(self, design: Specification) -> Floats:
        """The design and the response from the contest's own factor, or from a new pass if it has other terms."""
        keys = [(term.variable, term.name) for term in design.terms]
        if not all(key in self._column_of for key in keys):
            return triangular_factor(row_blocks(self._sample, design))
        levels = [self._start_of[factor] + at for factor in design.factors for at in range(len(factor.levels) - 1)]
        return self._factor[:, [0, *levels, *(self._column_of[key] for key in keys), -1]]
