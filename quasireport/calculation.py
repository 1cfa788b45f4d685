"""All that `predict` does to one row, as arithmetic that a page or a workbook can repeat."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from quasireport.errors import InputError
from quasireport.formulas.design import LaidOutDesign
from quasireport.formulas.layout import FittedFactor, inputs_from
from quasireport.language import within
from quasireport.models.model import Model
from quasireport.models.training import level_shares
from quasireport.sample import Factor
from quasireport.sample.calendar import Calendar, days_of
from quasireport.symbols import Symbol, as_symbol, take, weighted_sum
from quasireport.terms.design import Coefficient, Design

MOST_COEFFICIENTS = 250
"""An interval needs half the square of this many numbers, and a sum of this many terms fills a workbook's cell."""


class Input(NamedTuple):
    name: str
    symbol: Symbol
    """Its value is the typical one. For a factor it is a position among the `levels`."""
    levels: tuple[str, ...] = ()
    fitted_range: tuple[float, float] | None = None
    step: float = 1.0
    """A round change, of which the range holds from 20 to 200. Whole numbers stay whole."""
    dated: bool = False
    """Whether it is a date, as days since 1970. Its step is then a day or an hour."""


@dataclass
class Calculation:
    """It stands in for the table and the flags of a prediction, and so learns its inputs and its conditions."""

    model: Model
    inputs: dict[str, Input] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    """The columns of `predict`."""
    flags: list[tuple[Symbol, str]] = field(default_factory=list)
    refused: Any = field(default_factory=lambda: as_symbol(np.False_))

    @classmethod
    def of(cls, model: Model) -> "Calculation":
        """Raises NotImplementedError with a term that is more than arithmetic, or whose digits cancel."""
        self, predictor, design = cls(model), model.predictor, model.design
        with np.errstate(all="ignore"):
            columns = self._predictors()
            terms, groups = [*map(as_symbol, self._terms(design, columns))], self._groups()
            # The variance is a sum of squares, so that it loses no more digits than the linear predictor does.
            sizes, axes = np.linalg.eigh(predictor.covariance)
            root = np.linalg.qr((design.to_terms @ axes * np.sqrt(sizes.clip(min=0))).T, mode="r")
            parts = [weighted_sum(weights, terms) for weights in root]
            eta = weighted_sum(design.to_terms @ predictor.params, terms)
            variance = weighted_sum(np.ones(len(parts)), [part**2 for part in parts])
            start = design.basis({name: x.value.reshape(1) for name, x in columns.items()}, 1) @ predictor.params
            if abs(eta.value - start[0]) > 1e-6 * (np.ptp(model.fitted) or 1.0):
                raise NotImplementedError(design.formula)
            try:
                basis = [weighted_sum(weights, terms) for weights in design.to_terms.T] if groups else []
                results = predictor.outputs(eta, variance, self, self, 0.95, groups, basis)  # type: ignore[arg-type]
            except (TypeError, AttributeError) as error:  # a family whose predictions need whole columns
                raise NotImplementedError(model.family) from error
        self.results = {name: np.where(self.refused, math.nan, result) for name, result in results.items()}
        return self

    def note(self, rows: Symbol, reason: str) -> None:
        self.flags.append((rows, reason))

    def refuse(self, rows: Any, reason: str) -> None:
        self.note(rows, reason)
        self.refused = self.refused | rows

    def has(self, name: str) -> bool:
        """A column that may be absent, as that of weights may, is taken to be."""
        return False

    def find(self, name: str) -> str:
        return name

    def numbers(self, name: str) -> tuple[Symbol, None]:
        """A column that starts at its median."""
        if (calendar := self._calendar) and name == calendar.trend:
            return calendar.trend_at(self._date(calendar)), None
        if name not in self.inputs:
            sample = self.model.sample
            values = sample.columns.get(name)
            values = sample.table.numbers(name)[0][sample.rows - 1] if values is None else values
            low, high, (middle,) = float(values.min()), float(values.max()), sample.quantiles(values, [0.5])
            rounded = float(f"{middle:.{within(middle, low, high).digits}g}")
            typical = rounded if low <= rounded <= high else middle
            step = max(10.0 ** math.floor(math.log10((high - low or 20) / 20)), float(not (values % 1).any()))
            self.inputs[name] = Input(name, Symbol("input", (), typical), (), (low, high), step)
        return self.inputs[name].symbol, None

    @property
    def _calendar(self) -> Calendar | None:
        return self.model.sample.table.preparation.calendar

    def _date(self, calendar: Calendar) -> Any:
        """One date gives the trend and every season. It starts at the last one."""
        if (name := calendar.dates) not in self.inputs:
            days = np.asarray(days_of(self.model.sample.table, name))[self.model.sample.rows - 1]
            low, high, step = float(np.nanmin(days)), float(np.nanmax(days)), 1 / 24 if (days % 1 > 0).any() else 1.0
            self.inputs[name] = Input(name, date := Symbol("input", (), high), (), (low, high), step, dated=True)
            self.refuse(~np.isfinite(date), f"missing date: {name}")
        return np.where(np.isfinite(date := self.inputs[name].symbol), date, float(date.value))

    def _season(self, calendar: Calendar, factor: Factor) -> Any:
        season, known = calendar.seasons[factor.name], factor.levels + factor.aliased
        codes = [known.index(level) if level in known else -1 for level in season.levels]
        code = take(codes, season.position(self._date(calendar)))
        self.refuse(code < 0, f"unseen season: {factor.name}")
        return np.maximum(code, 0)

    def chosen(self, name: str, levels: tuple[str, ...], typical: int) -> Any:
        """The position of a level. A workbook's cell may hold one that is not listed."""
        self.inputs[name] = Input(name, code := Symbol("input", (), typical), levels)
        self.refuse(code < 0, f"unseen level: {name}")
        return np.maximum(code, 0)

    def _predictors(self) -> dict[str, Any]:
        columns, sample, design = {}, self.model.sample, self.model.design
        for column in design.numeric:
            x, _ = self.numbers(column.name)
            self.refuse(~np.isfinite(x), f"missing value: {column.name}")
            self.note((x < column.low) | (x > column.high), f"outside the fitted range: {column.name}")
            columns[column.name] = np.where(np.isfinite(x), x, column.low)
        for factor in design.factors:
            if (calendar := self._calendar) and factor.name in calendar.seasons:
                code = self._season(calendar, factor)
            else:
                commonest = int(level_shares(sample, factor).argmax())
                code = self.chosen(factor.name, factor.levels + factor.aliased, commonest)
            columns[factor.name] = np.where(code < len(factor.levels), code, 0)
        return columns

    def _groups(self) -> dict[str, Any]:
        """A mixed model starts at a new group, which has no label."""
        if (groups := self.model.predictor.family.group_table) is None:
            return {}
        code = self.chosen(groups.terms[0].name, tuple(groups.names), len(groups.names) - 1)
        for new, term in reversed(list(enumerate(groups.terms))):
            self.note(take(groups.new_levels, code) > new, f"new group: {term.name}")
        return {"group": code} | {f"slope {name}": self.numbers(name)[0] for name in groups.slopes}

    def _terms(self, design: Design, columns: dict[str, Any]) -> list[Any]:
        """The formula's own columns."""
        undefined: dict[str, Any] = {}
        if isinstance(design, LaidOutDesign):
            terms = [*_formula_columns(design, columns)]
            for column, term in zip(design.layout.columns, terms, strict=True):
                name = ":".join(column.term)
                undefined[name] = undefined.get(name, False) | ~np.isfinite(term)
        else:
            terms = [_elementary(coefficient, design, columns) for coefficient in design.coefficients]
            for coefficient, value in zip(design.coefficients, terms, strict=True):
                if (term := coefficient.term) and term.curved:
                    on_branch = term.transform.reaches(columns[term.variable] + term.shift, term.low + term.shift)
                    undefined[term.variable] = undefined.get(term.variable, False) | ~(np.isfinite(value) & on_branch)
        for name, rows in undefined.items():
            if name:
                self.refuse(rows, f"outside the domain of the transform: {name}")
        return terms


def _elementary(coefficient: Coefficient, design: Design, columns: dict[str, Any]) -> Any:
    if coefficient.product:
        return reduce(np.multiply, (_elementary(part, design, columns) for part in coefficient.product))
    if term := coefficient.term:
        try:
            return term.transform(columns[term.variable] + term.shift)
        except TypeError as error:  # the analyst's own function
            raise NotImplementedError(coefficient.name) from error
    factor = next((factor for factor in design.factors if factor.name == coefficient.factor), None)
    return columns[factor.name] == factor.levels.index(coefficient.level or "") if factor else 1.0


def _formula_columns(design: LaidOutDesign, columns: dict[str, Any]) -> Iterator[Any]:
    values = {code: _formula_factor(factor, design, columns) for code, factor in design.layout.factors.items()}
    for column in design.layout.columns:
        parts = (values[p.factor] if p.contrast is None else take(p.contrast, values[p.factor]) for p in column.parts)
        yield reduce(lambda product, part: part * product, parts, 1.0)


def _formula_factor(factor: FittedFactor, design: LaidOutDesign, columns: dict[str, Any]) -> Any:
    """Its number, or the position of its category. A function of one categorical column is a table of its levels."""
    levelled = [known for known in design.factors if known.name in factor.variables]
    try:
        if levelled:
            count = len(levelled[0].levels)
            table = factor.values(inputs_from({levelled[0].name: np.arange(count)}, (), levelled[:1]), count)
            return take(table.reshape(count), columns[levelled[0].name])
        value = factor.expression.fitted(columns)[1]
    except (InputError, ValueError) as error:
        raise NotImplementedError(factor.expression.text) from error
    if not isinstance(value, Symbol) or factor.expression.own_functions:
        raise NotImplementedError(factor.expression.text)
    return value
