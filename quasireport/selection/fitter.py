"""The fits of many specifications on one set of rows, each made once."""

import math
from dataclasses import replace

from quasireport.arrays import Floats
from quasireport.families.covariance import Covariance
from quasireport.families.family import Family
from quasireport.families.fit import Fit, Robustness
from quasireport.families.least_squares import fit_rotated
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
            if not self._family.additive_errors:
                self._models[design.formula] = Model.fitted_to(
                    self._rows.sample, design, self._covariance, self._family
                )
            elif self._covariance.kind == "nonrobust":
                self._models[design.formula] = self._of(design, fit_rotated(self._rows.weighted, self.rotated(design)))
            else:  # other standard errors need each row's residual
                self._models[design.formula] = self._on_rows(self._rows.sample, design)
        return self._models[design.formula]

    def rescored(self, model: Model) -> Model:
        """Any model of these rows, with its own columns and scale."""
        return self._on_rows(model.sample, model.design)

    def _on_rows(self, sample: Sample, design: Design) -> Model:
        fit = Model.fitted_to(sample.weighted_by(self._rows.robustness), design, self._covariance).fit
        return replace(self._of(design, fit), sample=sample)

    def _of(self, design: Design, fit: Fit) -> Model:
        if (weights := self._rows.robustness) is not None:
            fit = replace(fit, aic=math.nan, bic=math.nan, robustness=Robustness("mm", weights))
        return Model(self._rows.sample, design, self._covariance, fit, self._family)

    def rotated(self, design: Specification) -> Floats:
        """The design and the response from the contest's own factor, or from a new pass if it has other terms."""
        layout = self._candidates.layout
        if not all(part in layout.spans for part in design.spans):
            return self._rows.factor(design)
        return self._rows.problem(self._candidates).factor[:, [0, *layout.columns_for(*design.spans), -1]]
