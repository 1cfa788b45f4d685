"""Slopes as sentences. They speak of association, on the response's own scale wherever that is possible."""

import math
from collections.abc import Sequence

import numpy as np

from quasireport.evidence import Part
from quasireport.families.fit import Estimate
from quasireport.language import Number, Text, estimates, join, lines, significant
from quasireport.models.effects import Effect
from quasireport.report.content.equation import is_rounding
from quasireport.report.content.study import Section
from quasireport.sample import Factor

_LARGEST_LOG_CHANGE = 0.7


class Slopes(Section):
    @property
    def _in_percent(self) -> bool:
        response = self.study.sample.response
        return response.transform.power == 0 and not response.shift

    @property
    def _subject(self) -> Text:
        return self.names.brief(self.study.sample.response.name) if self._in_percent else self.study.response

    def _numbers(self, *values: float) -> list[Number]:
        with np.errstate(over="ignore"):
            ratios = self.study.sample.response.transform.inverse(np.array(values))
            return estimates(*(100 * (ratios - 1) if self._in_percent else values))

    def _amount(self, number: Number) -> Text:
        text, response = self.t.number(number), self.study.sample.response
        if self._in_percent:
            return join([self.t.number.with_percent_sign(text)])
        return join([text, "" if response.transformed else self.names.unit(response.name) or ""], "\xa0")

    def _signed(self, value: float) -> Text:
        return self._amount(self._numbers(value)[0]._replace(signed=True))

    def _step(self, slopes: Sequence[float], width: float) -> float:
        """One unit, or less where a change in per cent would compound over a unit that the data never span."""
        if not self._in_percent:
            return 1.0
        return 10.0 ** math.floor(math.log10(min(1, width, *(_LARGEST_LOG_CHANGE / abs(k) for k in slopes if k))))

    def _per(self, variable: str, step: float) -> Text:
        unit = self.names.unit(variable)
        if step != 1:
            return self.t("slope.per_step", step=join([self.t.number(significant(step, 1)), unit or ""], "\xa0"))
        return self.t("slope.per", unit=unit) if unit else self.t("slope.per_unit")

    def _difference(self, value: float, lower: float, upper: float, basis: Text) -> Text:
        """`basis` says what is compared: one more unit, or one level with another."""
        centre, *ends = self._numbers(value, lower, upper)
        if self.model.fit.perfect or math.isnan(lower):
            direction, interval = "higher" if value >= 0 else "lower", Text()
        else:
            direction = "higher" if lower > 0 and value > 0 else "lower" if upper < 0 and value < 0 else "unclear"
            if direction == "lower":
                ends = [end._replace(value=-end.value) for end in reversed(ends)]
            low, high = map(self._amount, ends) if self._in_percent else ends
            interval = self.t("slope.interval", low=low, high=high)
        centre = centre._replace(signed=True) if direction == "unclear" else centre._replace(value=abs(centre.value))
        values = {"response": self._subject, "amount": self._amount(centre), "basis": basis, "interval": interval}
        return self.t(f"slope.{direction}", **values)

    def numeric(self, variable: str) -> Text:
        if variable in self.model.no_curve:
            return self.t(f"slope.no_curve.{self.model.no_curve[variable]}")
        effect = self.model.effects[variable]
        if any(column.two_valued and column.name == variable for column in self.study.sample.numeric):
            width = effect.high - effect.low
            basis = self.t("slope.between_values", **self.study.span(effect.low, effect.high)._asdict())
            value, lower, upper = (width * number for number in self._slope(effect))
            return self._difference(value, lower, upper, basis)
        if parts := self.evidence.parts.get(variable):
            return self.t.sentences(self._shape(effect), self.by_parts(variable, parts))
        value, lower, upper = self._slope(effect)
        step = self._step([value], effect.high - effect.low)
        sentence = self._difference(step * value, step * lower, step * upper, self._per(variable, step))
        return self.t.sentences(sentence, self._original(effect))

    def _slope(self, effect: Effect) -> tuple[float, float, float]:
        """k, with the interval that includes selection if there is one."""
        slope, stability = effect.pieces[0].slope, self.study.stability
        drawn = (entry for entry in stability.predictors if entry.variable == effect.variable) if stability else ()
        wide = next((entry for entry in drawn if not math.isnan(entry.lower)), slope)
        flat = is_rounding(self.model, slope.estimate * (effect.high - effect.low))
        return 0.0 if flat else slope.estimate, wide.lower, wide.upper

    def _shape(self, effect: Effect) -> Text:
        points = [self.study.at(effect.variable, point, 3) for point in effect.turning_points]
        if len(points) == 1:
            return self.t("slope.peak" if effect.pieces[0].slope.estimate > 0 else "slope.trough", at=points[0])
        return self.t("slope.turns", at=self.t.list(points, 4)) if points else self.t("slope.steep")

    def by_parts(self, variable: str, parts: Sequence[Part], *, of_pair: bool = False) -> Text:
        """The model's own slopes get a line of their table's cell. Those of a rival pair run on within a finding."""
        step = self._step([part.slope.estimate for part in parts], parts[-1].high - parts[0].low)
        listed = join([self._part(variable, part, step) for part in parts], str(self.t("common.semicolon")))
        key, listed = ("slope.parts_of_pair", listed) if of_pair else ("slope.parts", lines([Text(), listed], ""))
        return self.t(key, response=self._subject, basis=self._per(variable, step), parts=listed)

    def _part(self, variable: str, part: Part, step: float) -> Text:
        (change,) = self._numbers(step * part.slope.estimate)
        low, high = (self.study.at(variable, end, 3) for end in (part.low, part.high))
        amount = self._amount(change._replace(value=abs(change.value)))
        return self.t(f"slope.part_{'lower' if change.value < 0 else 'higher'}", amount=amount, low=low, high=high)

    def _original(self, effect: Effect) -> Text | None:
        response = self.study.sample.response
        if not response.transformed or self._in_percent:
            return None
        (slope,) = estimates(self.model.original_slope(effect.variable, effect.low, effect.high))
        if not math.isfinite(slope.value):
            return None
        amount = join([self.t.number(slope._replace(signed=True)), self.names.unit(response.name) or ""], "\xa0")
        return self.t("slope.original", amount=amount, response=self.names.brief(response.name))

    def contrasts(self, factor: Factor) -> tuple[str, dict[str, Estimate]] | None:
        """The reference level and each other level's difference from it, if the coefficients mean that."""
        pairs = list(zip(self.model.design.coefficients, self.model.estimates, strict=True))
        own = {c.level: estimate for c, estimate in pairs if c.factor == factor.name and c.level}
        interacts = any(factor.name in c.variables and len(c.variables) > 1 for c, _ in pairs)
        others = [level for level in factor.levels if level not in own]
        return (others[0], own) if len(others) == 1 and not interacts else None

    def factor(self, factor: Factor) -> Text:
        if not (found := self.contrasts(factor)):
            return self.t("slope.see_coefficients")
        reference, levels = found
        least, most = (extreme(levels, key=lambda level: levels[level].estimate) for extreme in (min, max))
        if len(levels) == 1:
            basis = self.t("slope.between_levels", level=most, reference=reference)
            return self._difference(levels[most].estimate, levels[most].lower, levels[most].upper, basis)
        ends = {"low": self._signed(levels[least].estimate), "high": self._signed(levels[most].estimate)}
        return self.t("slope.levels", response=self._subject, reference=reference, least=least, most=most, **ends)
