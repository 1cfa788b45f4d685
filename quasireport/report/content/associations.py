"""Associations as sentences. Each has the form 'what is compared: the change', whatever the scale of the change."""

import math
from collections.abc import Sequence

from quasireport.evidence.associations import Association, Shift
from quasireport.language import Interval, Number, Text, estimates, join, lines, see, significant, with_interval
from quasireport.models.scales import Change
from quasireport.report.content.blocks import Cell, TableBlock
from quasireport.report.content.study import Section

# From this rise in per cent, a multiple is easier to grasp.
_MANY_TIMES = 200
_ONE_LINE = 32
_PIECES_WITH_INTERVALS = 2


class AssociationWords(Section):
    def table(self, key: str, found: Sequence[Association], note: Text | None = None) -> TableBlock:
        t, names = self.t, self.names
        rows: list[list[Cell]] = [
            [names.with_unit(a.variable, names.entry(a.variable)), self.typical(a), self.in_words(a)] for a in found
        ]
        response = names.brief(self.study.sample.response.name)
        header = [*self.headers("predictor", "typical"), t("column.association", response=response)]
        return TableBlock(key, t("decision.slopes"), header, rows, note, sortable=False)

    def heading(self, key: str) -> Text:
        """For a column of changes."""
        return self.t(f"effect.{self.model.effect_scale.name}.column", heading=self.t(f"column.{key}"))

    def _amount(self, number: Number, *, with_unit: bool = False) -> Text:
        scale = self.model.effect_scale
        unit = self.names.unit(self.study.sample.response.name) if with_unit and not scale.compounds else None
        return join([self.t(f"effect.{scale.name}.amount", amount=number), unit or ""], "\xa0")

    def change(self, change: Change, *, interval: bool = True) -> Text:
        """Such as '3.1% lower (2.0% to 4.2%)'."""
        scale = self.model.effect_scale.name
        if scale == "percent" and change.direction == "higher" and change.estimate >= _MANY_TIMES:
            times, low, high = estimates(*(1 + amount / 100 for amount in change[:3]))
            return self._bracketed(self.t("effect.times", amount=times), low, high, interval and low.value > 0)
        value, ends = with_interval(*change[:3])
        if change.direction == "lower" and value.value < 0:  # the word then carries the sign
            value, *both = (number._replace(value=-number.value) for number in (value, *reversed(ends)))
            ends = Interval(*both)
        value = value._replace(signed=change.direction == "unclear" and ends.low.value < 0)
        said = self.t(f"effect.{scale}.{change.direction}", amount=self._amount(value, with_unit=True))
        shown = interval and not math.isnan(change.lower)
        return self._bracketed(said, self._amount(ends.low), self._amount(ends.high), shown)

    def _bracketed(self, said: Text, low: Text | Number, high: Text | Number, shown: bool) -> Text:
        return self.t("effect.interval", change=said, low=low, high=high) if shown else said

    def value(self, variable: str, value: float | str) -> Text:
        if isinstance(value, str):
            return self.t("effect.level", level=value)
        if self.study.sample.is_percentage(variable):
            return self.t("effect.percent.amount", amount=significant(100 * value, 3, trim=True))
        return self.t.show(self.study.at(variable, value, 3))

    def ends(self, variable: str, shift: Shift) -> dict[str, Text]:
        return {"start": self.value(variable, shift.start), "end": self.value(variable, shift.end)}

    def typical(self, found: Association) -> Text | None:
        if (shift := found.typical) is None:
            return None
        if not found.is_clear:
            return self.t("effect.none")
        said = self._typical_shift(found, shift)
        return self.t("effect.disputed", change=said) if found.is_disputed else said

    def _typical_shift(self, found: Association, shift: Shift) -> Text:
        if found.means:
            first, last = map(self.study.prediction, found.means)
            return self.t("effect.means", first=first, last=last, **self.ends(found.variable, shift))
        change = self.change(shift.change, interval=False)
        if found.form == "values" or len(found.levels) == 1:  # the words name the two values
            return change
        parts = [change, self.t("effect.typical", **self.ends(found.variable, shift))]
        return lines(parts, " ") if len(str(join(parts))) > _ONE_LINE else join(parts, " ")

    def in_words(self, found: Association) -> Text:
        t, variable = self.t, found.variable
        if found.typical is None:
            return t("effect.unknown")
        if found.form == "levels":
            main = self._levels(found)
        elif found.form == "values":
            main = self._compared(variable, found.rates[0] if found.rates else found.typical)
        else:
            main = self._rates(found)
        return t.sentences(
            *(t(f"effect.{kind}", at=self.value(variable, at)) for at, kind in list(found.turns.items())[:3]),
            self._compared(variable, found.jump) if found.jump and found.form != "values" else None,
            main,
            self._end_to_end(found, found.end_to_end) if found.end_to_end else None,
            self._moderations(found) if found.moderations else None,
        )

    def _end_to_end(self, found: Association, change: Change) -> Text:
        effect = self.model.effects[found.variable]
        ends = self.ends(found.variable, Shift(effect.low, effect.high, change))
        return self.t("effect.end_to_end", per=self._per(found), change=self.change(change, interval=False), **ends)

    def _compared(self, variable: str, shift: Shift) -> Text:
        return self.t("effect.compared", change=self.change(shift.change), **self.ends(variable, shift))

    def _per(self, found: Association) -> Text:
        (kind, size), unit = found.increment, self.names.unit(found.variable)
        step = significant(size, 1)
        if kind == "units":
            key = "step" if size != 1 else "named_unit" if unit else "unit"
            return self.t(f"effect.per.{key}", step=join([self.t.show(step) if size != 1 else "", unit or ""], "\xa0"))
        key = "elasticity" if found.increment.is_elasticity else "point" if (kind, size) == ("points", 1) else kind
        return self.t(f"effect.per.{key}", step=step)

    def _rates(self, found: Association) -> Text:
        t, variable, per = self.t, found.variable, self._per(found)
        if found.form == "pieces":
            interval = len(found.rates) <= _PIECES_WITH_INTERVALS
            pieces = (
                t("effect.piece", change=self.change(rate.change, interval=interval), **self.ends(variable, rate))
                for rate in found.rates
            )
            return t("effect.line", per=per, change=t.clauses(pieces))
        (rate,), effect = found.rates, self.model.effects.get(variable)
        whole = effect is not None and (rate.start, rate.end) == (effect.low, effect.high)
        key = "line" if found.form == "line" else "whole" if whole else "middle"
        return t(f"effect.{key}", per=per, change=self.change(rate.change), **self.ends(variable, rate))

    def _levels(self, found: Association) -> Text:
        t, variable, levels = self.t, found.variable, found.levels
        if len(levels) == 1:
            return self._compared(variable, levels[0])
        assert found.extremes is not None
        values = {"count": len(levels) + 1 - found.rare_levels, "change": self.change(found.extremes.change)}
        key = "effect.levels" if found.levels_differ else "effect.levels_alike"
        rare = t("effect.rare_levels", count=found.rare_levels) if found.rare_levels else None
        return t.sentences(t(key, **values, **self.ends(variable, found.extremes)), rare, see("table:levels"))

    def _moderations(self, found: Association) -> Text:
        """The strongest in figures, and the others by name."""
        (other, changes), *weaker = sorted(found.moderations, key=lambda moderation: -moderation.spread)
        listed = (
            self.t("effect.at", at=self.value(other, at), change=self.change(change, interval=False))
            for at, change in changes.items()
        )
        key = "rate_depends" if found.form in ("line", "curve") else "typical_depends"
        return self.t.sentences(
            self.t(f"effect.{key}", other=self.names.brief(other), changes=self.t.clauses(listed)),
            self.t("effect.also_depends", names=self.names.list(each.other for each in weaker)) if weaker else None,
        )
