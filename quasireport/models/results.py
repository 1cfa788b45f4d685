"""Any statsmodels result on a design's basis, as the same kind of result in the analyst's own units and names.

statsmodels is silently wrong on badly scaled columns, in the fit and again wherever a method refits or inverts. So the
mapped result keeps the one on the basis. Each such method asks that one and maps its answer back.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import patsy
from scipy.linalg import block_diag, solve_triangular
from statsmodels.base.data import PandasData
from statsmodels.base.model import LikelihoodModelResults
from statsmodels.base.wrapper import ResultsWrapper
from statsmodels.regression.linear_model import RegressionResults
from statsmodels.stats.outliers_influence import OLSInfluence

from quasireport.arrays import Floats
from quasireport.families.common.fit import Fit
from quasireport.sample import Sample
from quasireport.terms.outline import Outline, design_info
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller

# These figures are the same on any basis, and have all their digits only on a well-scaled one.
_INVARIANT: tuple[str, ...] = ("fittedvalues", "mu", "resid", "wresid", "sresid", "nobs", "scale")
_INVARIANT += ("llf", "aic", "bic", "bic_llf", "fvalue", "f_pvalue")
_COVARIANCES = ("cov_HC0", "cov_HC1", "cov_HC2", "cov_HC3", "bcov_scaled")


@dataclass(frozen=True, eq=False)
class FormulaColumns:
    """The design matrix as the analyst's formula has it."""

    response: str
    values: pd.DataFrame
    to_terms: Floats
    """The matrix that takes coefficients on the basis to those of these columns."""
    outline: Outline
    for_rows: Callable[[Any], pd.DataFrame]
    """The same columns for a table of new rows."""

    @classmethod
    def of(cls, sample: Sample, design: Any, for_rows: Callable[[Any], pd.DataFrame]) -> "FormulaColumns":
        index, names = sample.table.frame.index[sample.rows - 1], [each.name for each in design.coefficients]
        values = pd.DataFrame(design.term_values(sample.columns, len(sample)), index, names, copy=False)
        outline = Speller(sample).outline(design) if isinstance(design, Specification) else design.outline
        return cls(design.response_name, values, design.to_terms, outline, for_rows)


def with_figures_of(fit: Fit, covariance_kind: str, result: Any) -> Any:
    """The result with the fit's standard errors and criteria, which allow for groups, weights and a fitted θ."""
    inner = _unwrapped(result)
    inner.cov_type = covariance_kind
    if len(inner.params) == len(fit.params):  # with further parameters, the family has given the whole covariance
        inner.cov_params_default = fit.covariance
    inner.use_t, inner.df_resid_inference = math.isfinite(fit.df_inference), fit.df_inference
    inner._cache.update(aic=fit.aic, bic=fit.bic, bic_llf=fit.bic)
    return result


def in_own_units(result: Any, columns: FormulaColumns) -> Any:
    """Parameters that follow the coefficients, such as thresholds or variances, stay as they are."""
    inner = _unwrapped(result)
    mapped = _mapped(inner, columns, _mapped_model(inner.model, columns))
    return mapped if inner is result else type(result)(mapped)


def _unwrapped(result: Any) -> Any:
    return result._results if isinstance(result, ResultsWrapper) else result


class _DataWithTerms(PandasData):
    """`anova_lm` and `t_test_pairwise` look for patsy's account of the terms. It cannot be pickled, so is not kept."""

    outline: Outline

    @property
    def model_spec(self) -> patsy.DesignInfo:
        return design_info(self.outline)


def _mapped_model(on_basis: Any, columns: FormulaColumns) -> Any:
    model, values = copy.copy(on_basis), columns.values
    response = pd.Series(on_basis.endog, index=values.index, name=columns.response)
    model.data = _DataWithTerms(response, values, hasconst=bool(on_basis.k_constant))
    model.data.xnames = [*values.columns, *on_basis.exog_names[values.shape[1] :]]
    model.data.outline, model.exog = columns.outline, model.data.exog
    if hasattr(on_basis, "wexog"):
        model.wexog = on_basis.whiten(model.exog)
    if getattr(on_basis, "pinv_wexog", None) is not None:
        model.pinv_wexog = columns.to_terms @ on_basis.pinv_wexog
        model.normalized_cov_params = model.pinv_wexog @ model.pinv_wexog.T
    model.fit = partial(_refitted, on_basis, columns)
    return model


def _refitted(on_basis: Any, columns: FormulaColumns, *arguments: Any, **options: Any) -> Any:
    return in_own_units(on_basis.fit(*arguments, **options), columns)


def _mapped(on_basis: Any, columns: FormulaColumns, model: Any) -> Any:
    original: Any = type(on_basis)
    return _mapped_class(original)(on_basis, columns, model)


@cache
def _mapped_class(original: type) -> type:
    """A subclass of one of statsmodels' result classes, under the same name."""
    invariant = {name: property(attrgetter(f"on_basis.{name}")) for name in _INVARIANT}
    covariances = {name: property(partial(_mapped_covariance, name)) for name in _COVARIANCES}
    methods = {name: getattr(_MappedMethods, name) for name in ("get_prediction", "get_influence", "get_margeff")}
    own = {name: value for name, value in (invariant | covariances | methods).items() if hasattr(original, name)}
    mixin = _MappedRegression if issubclass(original, RegressionResults) else _Mapped
    return type(original.__name__, (mixin, original), {name: own[name] for name in own if name not in vars(mixin)})


def _mapped_covariance(name: str, result: "_Mapped") -> Floats:
    return result._spread(getattr(result.on_basis, name))


class _Mapped(LikelihoodModelResults):
    """What every statsmodels result has."""

    def __init__(self, on_basis: Any, columns: FormulaColumns, model: Any) -> None:
        self.__dict__ = vars(on_basis) | {"_cache": {}}
        self.on_basis, self.columns, self.model = on_basis, columns, model
        self.to_terms = block_diag(columns.to_terms, np.eye(len(on_basis.params) - len(columns.to_terms)))
        self.params, self.cov_params_default = self.to_terms @ on_basis.params, self._spread(on_basis.cov_params())
        self.normalized_cov_params = self._spread(on_basis.normalized_cov_params)

    def __reduce__(self) -> tuple[Any, ...]:
        return _mapped, (self.on_basis, self.columns, self.model)

    def _spread(self, covariance: Floats) -> Floats:
        return self.to_terms @ covariance @ self.to_terms.T

    @property
    def pvalues(self) -> Floats:
        """Some classes would ignore `use_t`."""
        return self.t_test(np.eye(len(self.params))).pvalue.reshape(-1)

    def _restrictions(self, hypotheses: Any) -> tuple[Floats, Floats]:
        constraint = patsy.DesignInfo(self.model.exog_names).linear_constraint(hypotheses)
        return constraint.coefs @ self.to_terms, constraint.constants

    def _on_basis(self, covariance: Any) -> Any:
        """One of this result's own covariances as it is on the basis. None for any other."""
        if covariance is None or np.array_equal(covariance, self.cov_params_default):
            return self.on_basis.cov_params()
        names = (name for name in _COVARIANCES if np.array_equal(covariance, getattr(self, name, None)))  # type: ignore[arg-type]
        return next((getattr(self.on_basis, name) for name in names), None)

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

    def _basis(self, exog: Any, transform: bool) -> Any:
        """New rows on the basis. statsmodels would take any table of the right width for the design matrix."""
        if isinstance(exog, pd.Series) and not pd.api.types.is_numeric_dtype(exog.index):  # one row, by its names
            exog = exog.to_frame().T.infer_objects()
        is_table = isinstance(exog, dict) or hasattr(exog, "columns")
        if transform and is_table and list(getattr(exog, "columns", ())) != list(self.columns.values):
            exog = self.columns.for_rows(exog)
        basis = np.reshape(np.asarray(exog, dtype=float), (-1, len(self.columns.to_terms))) @ self.columns.to_terms
        return pd.DataFrame(basis, exog.index) if isinstance(exog, pd.DataFrame) else basis

    def predict(self, exog: Any = None, transform: bool = True, **options: Any) -> Any:
        basis = None if exog is None else self._basis(exog, transform)
        return self.on_basis.predict(exog=basis, transform=False, **options)


class _MappedMethods(_Mapped):
    """What only some results have. A mapped class takes those that its original has."""

    def get_prediction(self, exog: Any = None, *arguments: Any, **options: Any) -> Any:
        if exog is None:
            options = {"row_labels": self.model.data.row_labels} | options
        basis = None if exog is None else self._basis(exog, options.get("transform", True))
        return self.on_basis.get_prediction(basis, *arguments, **options)

    def get_influence(self, *arguments: Any, **options: Any) -> Any:
        influence = self.on_basis.get_influence(*arguments, **options)
        on_basis = {name: getattr(influence, name) for name in ("hat_matrix_diag", "cooks_distance", "d_fittedvalues")}
        influence._cache.update(on_basis, d_params=influence.d_params @ self.to_terms.T)
        influence.results = self
        return influence

    def get_margeff(self, *arguments: Any, **options: Any) -> Any:
        """The effects are those of the formula's columns, and the delta method works on the basis."""
        result, own, to_terms = copy.copy(self.on_basis), self.model, self.to_terms
        result.model = model = copy.copy(own)
        model._derivative_exog = lambda params, *rest: own._derivative_exog(to_terms @ params, *rest)
        model._derivative_predict = lambda params, *rest: own._derivative_predict(to_terms @ params, *rest) @ to_terms
        return result.get_margeff(*arguments, **options)


class _MappedRegression(_Mapped):
    """What a least-squares result adds."""

    @property
    def effects(self) -> Floats:
        """What each column adds to those before it, for a sequential `anova_lm`."""
        in_order = not np.tril(self.to_terms, -1).any()
        return np.linalg.qr((self.on_basis.model if in_order else self.model).wexog)[0].T @ self.model.wendog

    def get_robustcov_results(self, *arguments: Any, **options: Any) -> Any:
        return _mapped(self.on_basis.get_robustcov_results(*arguments, **options), self.columns, self.model)

    def get_influence(self) -> Any:
        return _Influence(self)

    def compare_lm_test(self, restricted: Any, *arguments: Any, **options: Any) -> Any:
        return self.on_basis.compare_lm_test(getattr(restricted, "on_basis", restricted), *arguments, **options)


class _Influence(OLSInfluence):
    """Row deletion in closed form, where statsmodels would refit. A weighted fit's is that of the whitened rows."""

    def __init__(self, results: _MappedRegression) -> None:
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
