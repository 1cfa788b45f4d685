"""A fit as a statsmodels result in the analyst's own units and names.

Refitting on the formula's own columns would be wrong when they are badly scaled, so the result is assembled from
the fit on the basis.
"""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, OLSResults, RegressionResults, RegressionResultsWrapper

from quasireport.families.least_squares import Covariance, Fit, least_squares_model
from quasireport.models.prediction import Predictor
from quasireport.sample import Sample


class _OnTables(RegressionResults):
    """Lets a table of the analyst's own columns be predicted, as with a result of the formula interface.

    Otherwise statsmodels would take any table of the right width for the design matrix.
    """

    predictor: Predictor

    def _terms(self, exog: Any, transform: bool) -> Any:
        is_table = isinstance(exog, dict) or hasattr(exog, "columns")
        is_design = list(getattr(exog, "columns", ())) == self.model.exog_names
        return self.predictor.term_values(exog) if transform and is_table and not is_design else exog

    def predict(self, exog: Any = None, transform: bool = True, *arguments: Any, **options: Any) -> Any:
        return super().predict(self._terms(exog, transform), False, *arguments, **options)

    def get_prediction(self, exog: Any = None, transform: bool = True, *arguments: Any, **options: Any) -> Any:
        return super().get_prediction(self._terms(exog, transform), False, *arguments, **options)


class _OrdinaryResults(_OnTables, OLSResults):
    pass


class _WeightedResults(_OnTables):
    """statsmodels gives weighted fits no influence measures. They are those of the whitened problem."""

    def get_influence(self) -> Any:
        model = self.model
        whitened = OLS(pd.Series(model.wendog, index=model.data.row_labels), model.wexog, hasconst=False)
        _adopt(whitened, model.pinv_wexog)
        return OLSResults(whitened, self.params, whitened.normalized_cov_params).get_influence()


def statsmodels_result(sample: Sample, predictor: Predictor, covariance: Covariance, fit: Fit) -> Any:
    design = predictor.design
    index = sample.table.frame.index[sample.rows - 1]
    names = [coefficient.name for coefficient in design.coefficients]
    model = least_squares_model(
        pd.Series(sample.y, index=index, name=design.response_name),
        pd.DataFrame(design.term_values(sample.columns, len(sample)), index=index, columns=names, copy=False),
        sample.weights,
        fit.centred,
    )
    _adopt(model, design.to_terms @ np.linalg.pinv(model.whiten(design.basis(sample.columns, len(sample)))))
    kind = _OrdinaryResults if sample.weights is None else _WeightedResults
    params = design.to_terms @ fit.params
    result = kind(model, params, model.normalized_cov_params, **covariance.arguments)
    result.predictor = predictor
    return RegressionResultsWrapper(result)


def _adopt(model: Any, pseudo_inverse: Any) -> None:
    """Leave the model as its own `fit` would."""
    model.pinv_wexog = pseudo_inverse
    model.normalized_cov_params = pseudo_inverse @ pseudo_inverse.T
    model.rank = len(pseudo_inverse)
