"""A measured response whose intercept, and perhaps a slope, vary at random among groups.

Models are compared by maximum likelihood and reported by REML. The equation is that of a new group.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import ndtr, stdtrit

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.checks import FEWEST_DF, Diagnostic, Remedy, judged, skipped
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Fit, Solution
from quasireport.families.common.means import MeanFunction
from quasireport.families.common.projection import Projection, root_weights
from quasireport.families.family import CheckedFit, Family, LinearPrediction, SolvedRows
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.families.mixed.effects import GroupEffects, GroupTable, LevelEffects, levels_of, unexplained_variances
from quasireport.families.mixed.variances import GroupSums, Variances, Whitening
from quasireport.sample import Sample
from quasireport.symbols import take
from quasireport.terms.design import Basis

# A search whitens its rows at parameters that are rounded to this, so that similar fits share the whitened columns.
_GRID = 0.1
# With less than this share of the variation left within groups, the variances are lost in rounding.
_LEAST_WITHIN = 1e-10


@dataclass(frozen=True)
class SharedErrors:
    """The correlation that random effects give the rows, as each level's Λ."""

    factors: tuple[tuple[tuple[float, ...], ...], ...]

    def whitening(self, sample: Sample) -> Callable[[Floats], Floats]:
        """Scaled so that n ln RSS of the whitened rows is −2 ln likelihood, but for a constant."""
        found = Whitening(levels_of(sample), [*map(np.array, self.factors)])
        return partial(_weighed, found, math.exp(found.log_determinant / (2 * len(sample))))


def _weighed(whitening: Whitening, root: Floats | float, matrix: Floats) -> Floats:
    return whitening(matrix * root)


@dataclass(frozen=True)
class Mixed(LeastSquares):
    widths: tuple[int, ...] = (1,)
    """The number of random effects of a group, at each level. With none it is least squares, with lme4's AIC."""
    variances: Variances | None = field(default=None, compare=False, repr=False)
    shared_errors: SharedErrors | None = field(default=None, compare=False, repr=False)
    levels: tuple[LevelEffects, ...] = field(default=(), compare=False, repr=False)
    group_table: GroupTable | None = field(default=None, compare=False, repr=False)

    searched_directly = row_sandwich = False
    residual_checks: ClassVar[Any] = ("unequal_variance", "normality", "functional_form")
    remedies: ClassVar[dict[Remedy, Remedy]] = {
        "use_hc3": "distrust_standard_errors",
        "use_robust_fit": "distrust_prediction_intervals",
    }

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(tuple(grouping.values.shape[1] for grouping in sample.dependence.random))

    @classmethod
    def in_place_of(cls, family: Family, sample: Sample) -> Self:
        """For a sample with random effects, which would otherwise get this family."""
        if family != LeastSquares() or sample.multiplicity is not None:
            cause = f"the {family.name} family" if not family.additive_errors else "a robust fit"
            cause = "sampling weights or very large frequencies" if family == LeastSquares() else cause
            raise InputError(
                f"Random effects are for a measured response, and cannot be fitted with {cause}. For standard errors "
                f"that allow for the groups, pass --groups {sample.dependence.groups_name} in their place."
            )
        return cls.of(sample)

    @property
    def parameters(self) -> int:  # type: ignore[override]
        return 1 + sum(width * (width + 1) // 2 for width in self.widths)

    @property
    def variants(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("mixed",) if self.widths else ()

    # Fitting

    def fit(
        self, sample: Sample, basis: Floats, covariance: Covariance, *, intercept: bool, near: Solution | None = None
    ) -> Fit:
        family, rows = self.of(sample), len(sample)
        if not family.widths:
            fit = super().fit(sample, basis, covariance, intercept=intercept)
            found = Solution(sample, family, fit.params, basis @ fit.params)
            return replace(fit, aic=fit.aic + 2, bic=fit.bic + math.log(rows), solution=found)
        plain = Projection.on(sample, basis)
        sums = _identified(sample, plain)
        reml = sums.likeliest(restricted=True)
        if reml.variance * rows < max(_LEAST_WITHIN * plain.rss, sample.rounding_rss):
            name = sample.dependence.random[0].term.name
            raise InputError(f"The model leaves no variation within a {name}. Give one row for each, and no --random.")
        result = _by_statsmodels(sample, basis, reml, intercept=intercept)
        eta, spare = basis @ result.params, float(rows - basis.shape[1])
        matrix = result.scale * result.normalized_cov_params
        if covariance.kind != "nonrobust":
            matrix = covariance.of_weighted_fit(sample, result)[0]
        effects, steps = GroupEffects(sample, reml, sample.y - eta, basis), sums.uncertainty(reml)
        means = [MeanFunction.of(sample, eta + shift) for shift in effects.shifts]
        factor, offset = np.transpose([(mean.factor, mean.offset) for mean in means])
        table = GroupTable(**effects.by_code(), df=_error_df(sample, sums, steps, spare), factor=factor, offset=offset)
        family = replace(family._at(sums, reml), levels=tuple(effects.levels), group_table=table)
        found = Solution(sample, family, result.params, eta)
        loss = sums.likeliest(reml.parameters, restricted=False).loss - sample.log_weights
        size, r2 = basis.shape[1] + family.parameters, 1 - family.unexplained(found, sample.y_variation)
        fit = Fit(
            params=result.params, covariance=matrix, solution=found, variance=float(result.scale),
            df_resid=spare, df_inference=covariance.degrees_of_freedom(sample, basis.shape[1], spare),
            rss=found.deviance, tss=sample.y_variation, r2=r2, adj_r2=1 - (1 - r2) * (rows - 1) / spare,
            aic=loss + 2 * size, bic=loss + math.log(rows) * size,
        )  # fmt: skip
        if covariance.kind != "nonrobust":
            return fit
        to_basis = _to_basis(plain)
        changes = [(sums.covariance(up) - sums.covariance(down)) * size for up, down, size in steps]
        fit = replace(fit, sensitivities=to_basis @ np.reshape(changes, (-1, *matrix.shape)) @ to_basis.T)
        return replace(fit, df_inference=float(fit.degrees_of_freedom(np.eye(len(matrix))).min()))

    def fit_rotated(self, sample: Sample, rotated: Any) -> None:  # type: ignore[override]
        return None

    def solve(self, sample: Sample, basis: Floats, near: Solution | None = None) -> Solution:
        if not sample.dependence.random:
            return super().solve(sample, basis)
        plain, start = Projection.on(sample, basis), near and getattr(near.family, "variances", None)
        sums = GroupSums(levels_of(sample), plain.columns.vectors, plain.residuals)
        found = sums.likeliest(start.parameters if start else None, restricted=False, roughly=True)
        params = plain.params + _to_basis(plain) @ found.coefficients
        return Solution(sample, self.of(sample)._at(sums, found), params, basis @ params)

    def estimate(self, rows: SolvedRows, design: Basis) -> Solution:
        return rows.solution(self, design)

    def _at(self, sums: GroupSums, found: Variances) -> Self:
        factors = sums.factors((found.parameters / _GRID).round() * _GRID)
        rounded = SharedErrors(tuple(tuple(map(tuple, factor.tolist())) for factor in factors))
        return replace(self, variances=found, shared_errors=rounded)

    def likelihood_loss(self, found: Solution) -> float:
        return self.variances.loss - found.sample.log_weights if self.variances else math.nan

    def unexplained(self, found: Solution, null_deviance: float) -> float:
        """1 − Nakagawa and Schielzeth's marginal R²."""
        assert self.variances
        left = unexplained_variances(found.sample, self.variances.covariances, self.variances.variance).sum()
        return float(left / (left + found.eta.var(ddof=1)))

    def statsmodels_result(self, sample: Sample, basis: Floats, fit: Fit, covariance: Covariance) -> Any:
        if self.variances is None:
            return super().statsmodels_result(sample, basis, fit, covariance)
        result = _by_statsmodels(sample, basis, self.variances, intercept=bool((basis[:, 0] == 1).all()))
        likelihood = len(fit.params) + self.parameters - fit.aic / 2
        result._cache.update(llf=likelihood, rsquared=fit.r2, rsquared_adj=fit.adj_r2)
        return result

    # The groups

    def working(self, found: Solution, largest: float = math.inf) -> Sample:
        """Less their groups' effects, the rows have the same coefficients under least squares."""
        if self.variances is None:
            return found.sample
        shift = GroupEffects(found.sample, self.variances, found.sample.y - found.eta).shifts[0]
        return replace(found.sample, y=found.sample.y - shift)

    def given_own_group(
        self, found: Solution, new: Sample, eta: Floats, *, floored: bool
    ) -> tuple[Floats, Floats] | None:
        if self.variances is None or not (known := np.isfinite(eta)).any():
            return None
        new, errors, left_out = new.take(np.flatnonzero(known)), (new.y - eta)[known], eta.copy()
        effects = GroupEffects(new, self.variances, errors)
        left_out[known] = new.y - (errors - effects.shifts[0]) / (1 - effects.leverage)
        fitted = found.eta + found.sample.y - found.working().y if new.response.transformed else found.eta
        return left_out, MeanFunction.of(found.sample, fitted, floored=floored)(left_out)

    def predict(self, rows: LinearPrediction, level: float) -> dict[str, Floats]:
        """A known group's effect makes up for part of any error in the coefficients, so that its interval narrows."""
        if (table := self.group_table) is None or rows.covariance is None:
            return super().predict(rows, level)
        own = partial(take, code=rows.companions["group"])
        z: list[Any] = [1.0, *(rows.companions[f"slope {name}"] for name in table.slopes)]
        shared = table.loadings @ rows.covariance
        spreads = table.covariances + shared @ table.loadings.transpose(0, 2, 1)
        eta, variance = rows.eta, rows.eta_variance
        for i, value in enumerate(z):
            eta = eta + value * own(table.effects[:, i])
            variance = variance + value * sum(other * own(spreads[:, i, j]) for j, other in enumerate(z))
            variance = variance - 2 * value * sum(column * own(shared[:, i, k]) for k, column in enumerate(rows.basis))
        critical, factor, offset = (
            own(each[table.new_levels])
            for each in (stdtrit(np.minimum(table.df, rows.df), (1 + level) / 2), table.factor, table.offset)
        )
        mean = replace(rows.mean, factor=factor, offset=offset)
        return self.predict_with(rows._replace(eta=eta, eta_variance=variance, mean=mean), critical)

    def checks(self, fit: CheckedFit) -> list[Diagnostic]:
        """The autocorrelation that the random effects leave. Without any, the whitened residuals are independent."""
        found, previous = fit.solution, fit.dependence.previous
        if previous is None or self.shared_errors is None or (follows := previous >= 0).sum() < FEWEST_DF:
            return [skipped("autocorrelation", "grouped")]
        errors = (found.sample.y - found.eta) * root_weights(found.sample)
        errors = self.shared_errors.whitening(found.sample)(errors[:, None])[:, 0]
        size = float(np.mean(errors[follows] * errors[previous[follows]]) / np.mean(errors**2))
        z = size * math.sqrt(follows.sum())
        check = judged("autocorrelation", z * z, (1,), 2 * ndtr(-abs(z)), size, "distrust_standard_errors")
        return [fit.if_usual_errors(check)]

    # What is saved

    def record(self) -> dict[str, Any]:
        return {"name": self.name} | ({"groups": self.group_table.record()} if self.group_table else {})

    def restored(self, record: dict[str, Any]) -> Self:
        table = GroupTable.from_record(record["groups"])
        return replace(self, widths=tuple(len(term.slopes) + 1 for term in table.terms), group_table=table)


def _identified(sample: Sample, plain: Projection) -> GroupSums:
    sums = GroupSums(levels_of(sample), plain.columns.vectors, plain.residuals)
    if (index := sums.absorbed()) is not None:
        grouping = sample.dependence.random[index]
        raise InputError(
            f"The predictors can fit the mean of each of the {len(grouping):,} groups of '{grouping.term.name}', which "
            "leaves nothing for a random effect. Leave out some that are constant within a group."
        )
    return sums


def _by_statsmodels(sample: Sample, basis: Floats, found: Variances, *, intercept: bool) -> Any:
    from quasireport.families.mixed.results import GLS

    whitening = partial(_weighed, Whitening(levels_of(sample), found.factors), root_weights(sample)[:, None])
    return GLS(sample.y, basis, whitening, intercept).fit(use_t=True)


def _to_basis(plain: Projection) -> Floats:
    """From coefficients of the orthonormal columns."""
    return dtrtri(plain.columns.triangle)[0][np.argsort(plain.columns.order)]


def _error_df(sample: Sample, sums: GroupSums, steps: list[tuple[Floats, Floats, float]], spare: float) -> Floats:
    """Satterthwaite's, for the variance of an average row's error, by the number of its levels that are new."""

    def logarithms(parameters: Floats) -> Floats:
        at = sums.at(parameters, restricted=True)
        return np.log(np.roll(unexplained_variances(sample, at.covariances, at.variance), 1).cumsum())

    changes = (((logarithms(up) - logarithms(down)) * size) ** 2 for up, down, size in steps)
    return 1 / sum(changes, np.full(len(sample.dependence.random) + 1, 1 / spare))
