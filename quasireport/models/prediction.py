"""Predictions for new rows: one row out for each row in, with a reason wherever there is no value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.common.fit import Fit
from quasireport.families.common.means import MeanFunction
from quasireport.families.family import Family, LinearPrediction
from quasireport.models.flags import Flags, finite_values, known_codes, level_codes
from quasireport.sample import Factor, Numeric, Response, Sample, Table
from quasireport.sample.account import DerivedColumn
from quasireport.sample.deriving import derive_again, lacking_sources
from quasireport.sample.groupings import columns_of
from quasireport.tables import is_code
from quasireport.tables.dates import with_date_order
from quasireport.terms.design import Design, predictor_names

# Rows are taken in blocks that stay in the processor's cache.
_BLOCK = 8192


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """All that prediction needs, and none of the data."""

    design: Design
    response: Response
    mean: MeanFunction
    """From the linear predictor to the prediction."""
    family: Family
    params: Floats
    covariance: Floats
    variance: float
    df_resid: float
    companions: Mapping[str, str] = field(default_factory=dict)
    """The further columns of the outcome, by the option that named each."""
    weights_name: str | None = None
    mean_weight: float = 1.0
    missing_codes: tuple[float, ...] = ()
    """Numbers such as −999 that stood for a missing value in the fitted file."""
    derived: tuple[DerivedColumn, ...] = ()
    record: Mapping[str, Any] | None = field(default=None, repr=False)
    """The whole saved result, if it was loaded from one."""

    @classmethod
    def of(cls, sample: Sample, design: Design, family: Family, fit: Fit, mean: MeanFunction, spent: float) -> Self:
        """The degrees of freedom that a search `spent` widen the intervals."""
        left = max(fit.df_resid - spent, fit.df_resid / 3)
        widening = fit.df_resid / left if spent else 1.0
        return cls(
            design=design,
            response=sample.response,
            mean=mean,
            family=family,
            params=fit.params,
            covariance=fit.covariance * widening,
            variance=fit.variance * widening,
            df_resid=left,
            companions={role: column.name for role, column in sample.companions.items()},
            weights_name=sample.weights_name,
            mean_weight=float(np.average(sample.precisions, weights=sample.multiplicity)),
            missing_codes=sample.missing_codes,
            derived=sample.table.preparation.derived,
        )

    @property
    def formula(self) -> str:
        return self.design.formula

    @property
    def exposure_name(self) -> str | None:
        return self.companions.get("exposure")

    def table(self, data: Any, *also: str) -> Table:
        """The new rows, with those of the model's columns, and of the ones named, that the study derived."""
        table, weights = Table(data), self.weights_name
        needed = [*predictor_names(self.design), *also]
        groups = columns_of(self.family.group_table.terms) if self.family.group_table else []
        needed += [name for name in (weights, *groups) if name and not lacking_sources(self.derived, table, name)]
        return derive_again(self.derived, table, needed, self.missing_codes)

    def predict(self, data: Any, *, level: float = 0.95, date_order: str | None = None) -> pd.DataFrame:
        """`prediction`, its interval `lower` to `upper` in the response's own units, and a `flag`.

        The prediction is the mean, and a transformed response also gets its `median`. The flag is empty, or says
        why a row has no prediction, or which predictors are out of range. A probability's interval is a confidence
        interval for the probability itself, as the last column, `interval`, then says. A `date_order` overrules
        the order of day and month that the model remembers.
        """
        require_level(level)
        data = with_date_order(Table(data).frame, date_order) if date_order else data
        table = self.table(data, *self._needed.values())
        flags = Flags(len(table))
        with np.errstate(all="ignore"):
            eta, spread = self._linear_predictor(columns := self._read(table, flags), len(table))
            groups = self._groups(table, flags)
            basis = list(self.design.basis(columns, len(table)).T) if groups else []
            values = self.outputs(eta, spread, table, flags, level, groups, basis)
        figures = [(name, np.where(flags.refused, np.nan, x)) for name, x in values.items()]
        result = dict([*figures[:3], ("flag", flags.texts()), *figures[3:]])
        if self.response.outcomes:
            predicted = "probability" if self.family.probability else "relative odds"
            result["interval"] = f"for the {predicted} of {self.response.outcomes.event}"
        return pd.DataFrame(result, table.frame.index, copy=False)

    def outputs(
        self,
        eta: Floats,
        spread: Floats,
        table: Table,
        flags: Flags,
        level: float,
        groups: dict[str, Any],
        basis: list[Any],
    ) -> dict[str, Floats]:
        """The figures of `predict`, from the linear predictor and its variance. The calculators run it on symbols."""
        flags.refuse(~np.isfinite(eta) & ~flags.refused, "outside the domain of the model")
        companions = {role: self._companion(role, table, flags) for role in self._needed} | groups
        eta = eta + np.log(companions.get("exposure", 1.0))
        weights = self._weights(table, flags) if self.family.free_dispersion else None
        rows = LinearPrediction(eta, spread, self._dispersion(weights), self.df_resid, self.mean, table, companions)
        values = self.family.predict(rows._replace(basis=basis, covariance=self.covariance), level)
        if self.response.transformed and self.response.transform.power != 0 and self.mean.floor is None:
            flags.refuse((eta < 0) & ~flags.refused, "outside the domain of the response's transform")
        flags.refuse(~np.isfinite(values["prediction"]) & ~flags.refused, "outside the domain of the model")
        return values

    @property
    def _needed(self) -> dict[str, str]:
        return {role: name for role, name in self.companions.items() if role in self.family.needed_to_predict}

    def _dispersion(self, weights: Floats | None) -> Floats | float:
        if not self.family.free_dispersion:
            return self.variance
        return self.variance / (self.mean_weight if weights is None else weights)

    def eta(self, sample: Sample) -> Floats:
        """The linear predictor of a sample's rows, with any exposure and the effects of known groups."""
        eta = self.design.basis(sample.columns, len(sample)) @ self.params + sample.offset
        return self.mean.floored(eta + self.of_groups(sample)[0])

    def of_groups(self, sample: Sample) -> tuple[Floats | float, Floats | float]:
        """What their groups add to the rows' linear predictors, and to the variances of their errors."""
        if (groups := self.family.group_table) is None:
            return 0.0, 0.0
        codes, *slopes = (x[sample.rows - 1] for x in self._groups(sample.table, Flags(len(sample.table))).values())
        return groups.added(codes, np.column_stack([np.ones(len(sample)), *slopes]))

    def term_values(self, data: Any) -> pd.DataFrame:
        """The formula's own columns for these rows, NaN in a row that cannot be predicted."""
        table = self.table(data)
        flags = Flags(len(table))
        with np.errstate(all="ignore"):
            values = self.design.term_values(self._read(table, flags), len(table))
        names = [coefficient.name for coefficient in self.design.coefficients]
        return pd.DataFrame(np.where(flags.refused[:, None], np.nan, values), table.frame.index, names)

    def inputs(self, table: Table) -> tuple[dict[str, Any], Floats | None]:
        """The predictors as a sample holds them, and the weights. A row that cannot be predicted has any values."""
        flags = Flags(len(table))
        with np.errstate(all="ignore"):
            return self._read(table, flags), self._weights(table, flags)

    def modelled(self, outcomes: Floats) -> Floats:
        """On the model's scale. Not finite for an outcome that the model cannot have."""
        with np.errstate(all="ignore"):
            return np.where(self.family.supports(outcomes), self.response.modelled(outcomes), np.nan)

    def errors(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """On the model's scale, for each row: its error, the variance of that, and its fit's gradient in `params`."""
        basis = self.design.basis(sample.columns, len(sample))
        dispersions = np.full(len(sample), self._dispersion(sample.precisions if sample.weights_name else None))
        errors, variances, slopes = self.family.prediction_errors(sample, self.eta(sample), dispersions)
        return errors, variances, basis * slopes[:, None]

    def _read(self, table: Table, flags: Flags) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for column in self.design.numeric:
            values, strays = table.numbers(table.find(column.name))
            if self.missing_codes:
                values = np.where(is_code(values, self.missing_codes), np.nan, values)
            if not (values.size and column.low <= values.min() and values.max() <= column.high):
                values = finite_values(column, values, strays, flags)
                flags.note((values < column.low) | (values > column.high), f"outside the fitted range: {column.name}")
            columns[column.name] = values
        for factor in self.design.factors:
            columns[factor.name] = known_codes(table, factor, flags)
        if flags.any:
            for name, rows in self.design.undefined(columns, len(table)).items():
                flags.refuse(rows, f"outside the domain of the transform: {name}")
        return columns

    def _linear_predictor(self, columns: dict[str, Any], rows: int) -> tuple[Floats, Floats]:
        """Its value and its variance in each row."""
        eta, variance = np.empty(rows), np.empty(rows)
        for start in range(0, rows, _BLOCK):
            block = slice(start, start + _BLOCK)
            basis = self.design.basis({name: x[block] for name, x in columns.items()}, len(eta[block])).T
            eta[block], variance[block] = self.params @ basis, np.einsum("ij,ij->j", self.covariance @ basis, basis)
        return eta, np.maximum(variance, 0)

    def _companion(self, role: str, table: Table, flags: Flags) -> Floats:
        """With a harmless value in each row that is refused."""
        values = self.family.read_companion(role, table, self.companions[role])
        flags.refuse(np.isnan(values), f"no usable {role}: {self.companions[role]}")
        return np.where(flags.refused, 1.0, values)

    def _groups(self, table: Table, flags: Flags) -> dict[str, Any]:
        """Each row's code in the family's table of groups, and the values that its random slopes multiply."""
        if (groups := self.family.group_table) is None:
            return {}
        codes, end = np.full(len(table), len(groups.effects) - 1), len(groups.effects) - 1
        for term, labels in zip(groups.terms[::-1], groups.labels[::-1], strict=True):
            keys, wanted, end = np.zeros(len(labels), np.int64), np.zeros(len(table), np.int64), end - len(labels)
            for name, texts in zip(term.columns, labels.T, strict=True):
                own, levels = pd.factorize(texts)
                found = level_codes(table, Factor(name, tuple(levels))) if table.has(name) else -1
                keys, wanted = (key * (len(levels) + 2) + code + 2 for key, code in ((keys, own), (wanted, found)))
            places = pd.Index(keys).get_indexer(pd.Index(wanted))
            # An inner group's effect is measured from that of the outer group in which it was fitted.
            known = (places >= 0) & (groups.parents[end + places] == codes)
            flags.note(~known, f"new group: {term.name}")
            codes = np.where(known, end + places, codes)
        slopes = (finite_values(Numeric(x, 0.0, 0.0), *table.numbers(table.find(x)), flags) for x in groups.slopes)
        return {"group": codes} | {f"slope {name}": x for name, x in zip(groups.slopes, slopes, strict=True)}

    def _weights(self, table: Table, flags: Flags) -> Floats | None:
        """A row with no usable weight gets the mean weight."""
        if self.weights_name is None or not table.has(self.weights_name):
            return None
        weights, _ = table.numbers(table.find(self.weights_name))
        usable = np.isfinite(weights) & (weights > 0)
        flags.note(~usable, f"interval for the mean weight: {self.weights_name}")
        return np.where(usable, weights, self.mean_weight)


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level}.")
