"""The fits of many specifications on one set of rows, each made once."""

import math
from dataclasses import replace
from functools import partial

from quasireport.arrays import Floats
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Robustness, Solution
from quasireport.families.family import Family
from quasireport.models.model import Model
from quasireport.sample import Sample
from quasireport.selection.rows import Rows
from quasireport.terms.candidates import Candidates
from quasireport.terms.design import Design
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller


class Fitter:
    """Models as a search scores them: under the rows' robustness weights, if there are any, and so with no AIC."""

    def __init__(self, rows: Rows, candidates: Candidates, covariance: Covariance, family: Family) -> None:
        self.speller = Speller(rows.sample)
        self._rows, self._candidates, self._covariance, self._family = rows, candidates, covariance, family
        self._models: dict[str, Model] = {}

    def model(self, specification: Specification) -> Model:
        design = self.speller.specification(specification)
        if design.formula not in self._models:
            usual = self._covariance.kind == "nonrobust"  # other standard errors need each row's residual
            fit = self._family.plain.fit_rotated(self._rows.weighted, partial(self.rotated, design)) if usual else None
            near = self._rows.recalled(self._family, specification)
            self._models[design.formula] = self.scored(self._rows.sample, design, fit, near)
        return self._models[design.formula]

    def scored(self, sample: Sample, design: Design, fit: Fit | None = None, near: Solution | None = None) -> Model:
        """Any design of these rows, on the sample's own scale."""
        weights, family = self._rows.robustness, self._family
        if fit is None:
            rows, basis = sample.weighted_by(weights), design.basis(sample.columns, len(sample))
            fit = family.plain.fit(rows, basis, self._covariance, intercept=design.has_intercept, near=near)
        if weights is not None:
            fit = replace(fit, aic=math.nan, bic=math.nan, robustness=Robustness("mm", weights))
        return Model(sample, design, self._covariance, fit, family)

    def rotated(self, design: Specification) -> Floats:
        """The design and the response from the contest's own factor, or from a new pass if it has other terms."""
        layout = self._candidates.layout
        if not all(part in layout.spans for part in design.spans):
            return self._rows.factor(design)
        return self._rows.problem(self._candidates).factor[:, [0, *layout.columns_for(*design.spans), -1]]
