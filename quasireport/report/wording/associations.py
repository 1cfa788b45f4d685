"""Associations as sentences: one for each effect, and the pieces of those that need more."""

import math
from collections.abc import Sequence

from quasireport.evidence.effects.associations import Association, Shift
from quasireport.language import Interval, Number, Text, bar, estimates, join, lines, percent, significant, strong
from quasireport.models.scales import Change, Increment
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.study import Section

# From this rise in per cent, a multiple is easier to grasp.
_MANY_TIMES = 200


class AssociationWords(Section):
    def table(self, key: str, found: Sequence[Association], note: Text | None = None) -> TableBlock:
        t, names = self.t, self.names
        most = max((entry.importance for entry in self.evidence.associations), default=0) or 1
        rows: list[list[Cell]] = [
            [
                names.with_unit(entry.variable, names(entry.variable)),
                join([bar(entry.importance / most), t.show(percent(entry.importance))], "\xa0"),
                self.sentence(entry),
            ]
            for entry in found
        ]
        response = names.brief(self.study.sample.response.name)
        told = "typical" if any(entry.means for entry in found) else "association"
        header = [t("column.predictor"), t("effect.importance"), t(f"column.{told}", response=response)]
        return TableBlock(key, t("decision.slopes"), header, rows, note, sortable=False)

    def heading(self, key: str) -> Text:
        """For a column of changes."""
        return self.t(f"effect.{self.model.effect_scale.name}.column", heading=self.t(f"column.{key}"))

    def _amount(self, number: Number, *, with_unit: bool = False) -> Text:
        scale = self.model.effect_scale
        unit = self.names.unit(self.study.sample.response.name) if with_unit and scale.name == "difference" else None
        return join([self.t(f"effect.{scale.name}.amount", amount=number), unit or ""], "\xa0")

    def _worded(self, number: Number, *, with_unit: bool = True) -> Text:
        """Such as '3.1% lower', in which the word carries the sign."""
        amount = self._amount(number._replace(value=abs(number.value)), with_unit=with_unit)
        return self.t(
            f"effect.{self.model.effect_scale.name}.{'lower' if number.value < 0 else 'higher'}", amount=amount
        )

    def _is_multiple(self, change: Change) -> bool:
        return self.model.effect_scale.name == "percent" and change.estimate >= _MANY_TIMES

    def change(self, change: Change) -> Text:
        if self._is_multiple(change):
            return self.t("effect.times", amount=1 + change.estimate / 100)
        return self._worded(estimates(*change[:3])[0])

    def _with_interval(self, change: Change) -> Text:
        """Such as '3.1% lower (2.0% to 4.2%)'."""
        t, said, (_, *ends) = self.t, strong(self.change(change)), estimates(*change[:3])
        if math.isnan(change.lower):
            return said
        if self._is_multiple(change):
            interval = t.show(Interval(*(significant(1 + end.value / 100) for end in ends)))
        elif not math.isfinite(change.upper):
            interval = t.show(Interval(*ends))
        else:
            if ends[0].value < 0 < ends[1].value:
                low, high = (self._worded(end, with_unit=False) for end in ends)
            else:
                low, high = map(self._amount, sorted(end._replace(value=abs(end.value)) for end in ends))
            interval = t("effect.ends", low=low, high=high)
        return t("effect.interval", change=said, interval=interval)

    def value(self, variable: str, value: float | str) -> Text:
        if isinstance(value, str):
            return self.t("effect.level", level=value)
        if self.study.sample.is_percentage(variable):
            return self.t("effect.percent.amount", amount=significant(100 * value, 3, trim=True))
        return self.t.show(self.study.at(variable, value, 3))

    def _ends(self, variable: str, shift: Shift) -> dict[str, Text]:
        return {"start": self.value(variable, shift.start), "end": self.value(variable, shift.end)}

    def sentence(self, found: Association) -> Text:
        """One comparison with its interval, and at most a few words on where it holds."""
        t, variable, shift = self.t, found.variable, found.typical
        if shift is None:
            return t("effect.apart", names=self.names.list(found.tied)) if found.levels else t("effect.unknown")
        if len(found.levels) > 1 and not found.levels_differ:
            return t("effect.levels_alike", count=len(found.levels) + 1)
        values: dict[str, object] = {"change": self._with_interval(shift.change), **self._ends(variable, shift)}
        key = "compared"
        if found.increment:
            effect = self.model.effects.get(variable)
            bent = found.moderations or (effect and effect.nonlinearity and not found.increment.is_ratio)
            key, values["per"] = "average_rate" if bent else "rate", self.per(variable, found.increment)
        if found.means:
            key = "means_per" if found.increment else "means"
            values["first"], values["last"] = (strong(t.show(self.study.prediction(mean))) for mean in found.means)
        given = [t("effect.setting", name=self.names.brief(v), at=self.value(v, at)) for v, at in found.given.items()]
        return t.sentences(
            t(f"effect.{key}", **values),
            t("effect.given", settings=t.list(given)) if given else None,
            *(t(f"effect.{kind}", at=self._turn(found, at)) for at, kind in [*found.turns.items()][:1]),
            t("effect.chance") if shift.change.direction == "unclear" else None,
        )

    def _turn(self, found: Association, at: float) -> Text:
        place, low, high = (self.value(found.variable, x) for x in (at, *found.turn_intervals[at]))
        return self.t("effect.interval", change=place, interval=self.t("effect.ends", low=low, high=high))

    def per(self, variable: str, increment: Increment) -> Text:
        kind, size = increment
        step, unit = significant(size, 1), self.names.unit(variable, size)
        if kind == "units":
            key = "step" if size != 1 else "named_unit" if unit else "unit"
            return self.t(f"effect.per.{key}", step=join([self.t.show(step) if size != 1 else "", unit or ""], "\xa0"))
        key = "elasticity" if increment.is_elasticity else "point" if (kind, size) == ("points", 1) else kind
        return self.t(f"effect.per.{key}", step=step)

    def details(self, found: Association) -> Text:
        """A curve's pieces, and how other predictors change the comparison. The intervals stay with the sentence."""
        t, variable = self.t, found.variable
        pieces = (t("effect.piece", change=self.change(p.change), **self._ends(variable, p)) for p in found.pieces)
        said = [t("effect.pieces", pieces=t.clauses(pieces))] if found.pieces else []
        for other, changes in found.moderations:
            listed = (t("effect.at", at=self.value(other, at), change=self.change(c)) for at, c in changes.items())
            said.append(t("effect.depends", other=self.names.brief(other), changes=t.clauses(listed)))
        return lines(said, " ")
