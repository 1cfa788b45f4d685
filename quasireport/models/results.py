"""A fit as a statsmodels result in the analyst's own units and names.

Refitting on the formula's own columns would be wrong when they are badly scaled, so the result is assembled from
the fit on the basis.
"""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, OLSResults, RegressionResults, RegressionResultsWrapper

from quasireport.models.design import Design
from quasireport.models.fitting import Covariance, Fit, least_squares_model
from quasireport.sample import Sample


class _WeightedResults(RegressionResults):
    """statsmodels gives weighted fits no influence measures. They are those of the whitened problem."""

    def get_influence(self) -> Any:
        model = self.model
        whitened = OLS(pd.Series(model.wendog, index=model.data.row_labels), model.wexog, hasconst=False)
        _adopt(whitened, model.pinv_wexog)
        return OLSResults(whitened, self.params, whitened.normalized_cov_params).get_influence()


def statsmodels_result(sample: Sample, design: Design, covariance: Covariance, fit: Fit) -> Any:
    index = sample.table.frame.index[sample.rows - 1]
    names = [coefficient.name for coefficient in design.coefficients]
    model = least_squares_model(
        pd.Series(sample.y, index=index, name=design.response_name),
        pd.DataFrame(design.term_values(sample.columns, len(sample)), index=index, columns=names, copy=False),
        sample.weights,
        fit.centred,
    )
    _adopt(model, design.to_terms @ np.linalg.pinv(model.whiten(design.basis(sample.columns, len(sample)))))
    kind = OLSResults if sample.weights is None else _WeightedResults
    params = design.to_terms @ fit.params
    return RegressionResultsWrapper(kind(model, params, model.normalized_cov_params, **covariance.arguments))


def _adopt(model: Any, pseudo_inverse: Any) -> None:
    """Leave the model as its own `fit` would."""
    model.pinv_wexog = pseudo_inverse
    model.normalized_cov_params = pseudo_inverse @ pseudo_inverse.T
    model.rank = len(pseudo_inverse)
