"""A fit as a statsmodels result in the analyst's own units and names.

statsmodels is silently wrong on badly scaled columns, in the fit and again wherever a method refits or inverts. So the
result holds a second one, fitted on the design's basis. Each such method asks that one and maps its answer back.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import patsy
from scipy.linalg import solve_triangular
from statsmodels.base.data import PandasData
from statsmodels.regression.linear_model import OLS, WLS, OLSResults, RegressionResults, RegressionResultsWrapper
from statsmodels.stats.outliers_influence import OLSInfluence

from quasireport.arrays import Floats
from quasireport.families.covariance import Covariance
from quasireport.families.fit import Fit
from quasireport.families.generalised import statsmodels_fit
from quasireport.families.least_squares import least_squares_model
from quasireport.models.prediction import Predictor
from quasireport.sample import Sample
from quasireport.terms.design import Design
from quasireport.terms.outline import Outline, design_info
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller


def statsmodels_result(sample: Sample, predictor: Predictor, covariance: Covariance, fit: Fit) -> Any:
    design: Any = predictor.design
    index = sample.table.frame.index[sample.rows - 1]
    y = pd.Series(sample.y, index=index, name=design.response_name)
    names = [coefficient.name for coefficient in design.coefficients]
    terms = pd.DataFrame(design.term_values(sample.columns, len(sample)), index=index, columns=names, copy=False)
    weights = {} if sample.weights is None else {"weights": sample.weights}
    model = (_WeightedModel if weights else _OrdinaryModel)(y, terms, hasconst=fit.centred, **weights)
    model.predictor = predictor
    model.on_basis = least_squares_model(
        sample.y, design.basis(sample.columns, len(sample)), sample.weights, fit.centred
    )
    model.data.__class__ = _DataWithTerms
    model.data.outline = Speller(sample).outline(design) if isinstance(design, Specification) else design.outline
    return model.fit(use_t=True, **covariance.arguments(sample))


def generalised_result(fit: Fit, design: Design, covariance: Covariance) -> Any:
    """Fitted on the basis, and then given the formula's own columns, coefficients and covariance."""
    assert fit.solution is not None
    sample, to_terms = fit.solution.sample, design.to_terms
    on_basis = statsmodels_fit(fit.solution, design.basis(sample.columns, len(sample))).model
    index, names = sample.table.frame.index[sample.rows - 1], [coefficient.name for coefficient in design.coefficients]
    terms = pd.DataFrame(design.term_values(sample.columns, len(sample)), index=index, columns=names)
    y = pd.Series(on_basis.endog, index=index, name=design.response_name)
    offset = None if sample.exposure is None else sample.offset
    model = type(on_basis)(y, terms, on_basis.family, offset=offset, var_weights=on_basis.var_weights)
    from statsmodels.genmod.generalized_linear_model import GLMResults, GLMResultsWrapper

    model.df_model, model.df_resid = on_basis.df_model, on_basis.df_resid
    model.scale, model.scaletype, model.mu = 1.0, None, fit.solution.mean
    result = GLMResults(model, to_terms @ fit.params, to_terms @ fit.covariance @ to_terms.T, 1.0)
    result.cov_type, result.method, result.fit_history = covariance.kind, "IRLS", {"iteration": 1}
    return GLMResultsWrapper(result)


class _DataWithTerms(PandasData):
    """`anova_lm` and `t_test_pairwise` look for patsy's account of the terms. It cannot be pickled, so is not kept."""

    outline: Outline

    @property
    def model_spec(self) -> patsy.DesignInfo:
        return design_info(self.outline)


class _MappedModel(WLS):
    predictor: Predictor
    on_basis: Any

    def fit(self, *arguments: Any, **options: Any) -> Any:
        on_basis = self.on_basis.fit(*arguments, **options)._results
        self.pinv_wexog = self.predictor.design.to_terms @ self.on_basis.pinv_wexog
        self.normalized_cov_params = self.pinv_wexog @ self.pinv_wexog.T
        self.rank = len(self.pinv_wexog)
        kind = _OrdinaryResults if isinstance(self, OLS) else _MappedResults
        return RegressionResultsWrapper(kind(self, on_basis))


class _OrdinaryModel(_MappedModel, OLS):
    pass


class _WeightedModel(_MappedModel):
    pass


def _from_basis(name: str) -> Any:
    return property(lambda self: getattr(self.on_basis, name))


def _covariance_from_basis(name: str) -> Any:
    return property(lambda self: self.to_terms @ getattr(self.on_basis, name) @ self.to_terms.T)


class _MappedResults(RegressionResults):
    def __init__(self, model: _MappedModel, on_basis: Any) -> None:
        self.on_basis, self.to_terms = on_basis, model.predictor.design.to_terms
        super().__init__(model, self.to_terms @ on_basis.params, model.normalized_cov_params, use_t=on_basis.use_t)
        self.cov_type, self.cov_kwds, self.scale = on_basis.cov_type, on_basis.cov_kwds, on_basis.scale
        self.cov_params_default = self.to_terms @ on_basis.cov_params() @ self.to_terms.T
        if hasattr(on_basis, "df_resid_inference"):
            self.df_resid_inference = on_basis.df_resid_inference

    fittedvalues, resid, wresid, llf, fvalue, f_pvalue = map(
        _from_basis, ("fittedvalues", "resid", "wresid", "llf", "fvalue", "f_pvalue")
    )
    cov_HC0, cov_HC1, cov_HC2, cov_HC3 = (_covariance_from_basis(f"cov_HC{kind}") for kind in range(4))

    @property
    def effects(self) -> Floats:
        """What each column adds to those before it, for a sequential `anova_lm`."""
        in_order = not np.tril(self.to_terms, -1).any()
        return np.linalg.qr((self.on_basis.model if in_order else self.model).wexog)[0].T @ self.model.wendog

    def get_robustcov_results(self, *arguments: Any, **options: Any) -> Any:
        return type(self)(self.model, self.on_basis.get_robustcov_results(*arguments, **options))

    def get_influence(self) -> Any:
        return _Influence(self)

    def compare_lm_test(self, restricted: Any, *arguments: Any, **options: Any) -> Any:
        return self.on_basis.compare_lm_test(getattr(restricted, "on_basis", restricted), *arguments, **options)

    def _restrictions(self, hypotheses: Any) -> tuple[Floats, Floats]:
        constraint = patsy.DesignInfo(self.model.exog_names).linear_constraint(hypotheses)
        return constraint.coefs @ self.to_terms, constraint.constants

    def _on_basis(self, covariance: Any) -> Any:
        """One of this result's own covariances as it is on the basis. None for any other."""
        if covariance is None or np.array_equal(covariance, self.cov_params_default):
            return self.on_basis.cov_params()
        names = (f"cov_HC{kind}" for kind in range(4))
        return next((getattr(self.on_basis, n) for n in names if np.array_equal(covariance, getattr(self, n))), None)

    def t_test(self, r_matrix: Any, cov_p: Any = None, use_t: bool | None = None) -> Any:
        if (covariance := self._on_basis(cov_p)) is None:
            return super().t_test(r_matrix, cov_p, use_t)
        return self.on_basis.t_test(self._restrictions(r_matrix), covariance, use_t)

    def wald_test(self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, *arguments: Any, **options: Any) -> Any:
        if invcov is not None or (covariance := self._on_basis(cov_p)) is None:
            return super().wald_test(r_matrix, cov_p, invcov, *arguments, **options)
        rows, values = self._restrictions(r_matrix)
        sizes = np.abs(rows).max(axis=1, keepdims=True)
        rows, values = rows / sizes, values / sizes
        if np.linalg.matrix_rank(rows) == len(rows):
            # The same hypothesis in orthonormal rows, whose covariance can be inverted.
            orthonormal, triangle = np.linalg.qr(rows.T)
            rows, values = orthonormal.T, solve_triangular(triangle, values, trans="T")
        return self.on_basis.wald_test((rows, values), covariance, None, *arguments, **options)

    def _terms(self, exog: Any, transform: bool) -> Any:
        """Otherwise statsmodels would take any table of the right width for the design matrix."""
        is_table = isinstance(exog, dict) or hasattr(exog, "columns")
        is_design = list(getattr(exog, "columns", ())) == self.model.exog_names
        return self.model.predictor.term_values(exog) if transform and is_table and not is_design else exog

    def predict(self, exog: Any = None, transform: bool = True, *arguments: Any, **options: Any) -> Any:
        if exog is None:
            return self.fittedvalues
        return super().predict(self._terms(exog, transform), False, *arguments, **options)

    def get_prediction(
        self, exog: Any = None, transform: bool = True, weights: Any = None, row_labels: Any = None, **options: Any
    ) -> Any:
        terms = self._terms(exog, transform)
        if row_labels is None:
            row_labels = self.model.data.row_labels if exog is None else terms.index if hasattr(terms, "iloc") else None
        basis = None if exog is None else np.reshape(np.asarray(terms), (-1, len(self.to_terms))) @ self.to_terms
        return self.on_basis.get_prediction(basis, False, weights, row_labels, **options)


class _OrdinaryResults(_MappedResults, OLSResults):
    pass


class _Influence(OLSInfluence):
    """Row deletion in closed form, where statsmodels would refit. A weighted fit's is that of the whitened rows."""

    def __init__(self, results: _MappedResults) -> None:
        super().__init__(results)
        self.endog, self.exog, self.resid = results.model.wendog, results.model.wexog, results.wresid

    @cached_property
    def hat_matrix_diag(self) -> Floats:
        model = self.results.on_basis.model
        return np.einsum("ij,ji->i", model.wexog, model.pinv_wexog)

    @cached_property
    def sigma2_not_obsi(self) -> Floats:
        return np.maximum(self.results.ssr - self.resid * self.resid_press, 0) / (self.results.df_resid - 1)

    @property
    def params_not_obsi(self) -> Floats:
        return self.results.params - (self.results.model.pinv_wexog * self.resid_press).T

    @property
    def cov_ratio(self) -> Floats:
        return (self.sigma2_not_obsi / self.scale) ** self.k_vars / (1 - self.hat_matrix_diag)

    @property
    def det_cov_params_not_obsi(self) -> Floats:
        return self.cov_ratio * np.linalg.det(self.scale * self.results.normalized_cov_params)
