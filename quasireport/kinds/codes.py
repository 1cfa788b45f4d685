"""Which columns label subjects, schools, firms and the like, and whether their rows belong together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quasireport.kinds.agreement import Agreement, agreement
from quasireport.kinds.columns import ColumnView
from quasireport.kinds.words import CALENDAR, LABEL, names_label, names_place, names_unit

_FEWEST_GROUPS, _MANY = 5, 20
# Fewer levels than this are as likely the treatments of an experiment, or the regions of a survey.
_FEWEST_UNNAMED = 8
# More levels than this are too many for a factor, so the model would know nothing of them.
MOST_FACTOR_LEVELS = 30
_MOST_PLACES = 12
_ROUGH = 0.8
# A code is set beside only so many other columns, so that the work grows no faster than the table.
_MOST_COMPARED = 40
_NUMERAL = re.compile(r"[IVX]+|[^\W\d]*[ _-]?\d+")


@dataclass(frozen=True, eq=False)
class Code:
    """A column whose values repeat, with the signs that they label groups."""

    column: ColumnView
    response: ColumnView
    others: Sequence[ColumnView]

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def count(self) -> int:
        return len(self.column.levels)

    @property
    def mean_size(self) -> float:
        return float(self.column.sizes.mean())

    @cached_property
    def named(self) -> bool:
        """Whether the name is that of a unit or a place, and the values do not belie it."""
        if self.column.numeric and self.mean_size == 1 and names_label(self.name):
            # Measurements in this range would have tied many times.
            return self.count * self.density > _MANY or names_unit(self.name)
        if not (names_unit(self.name) or names_place(self.name)):
            return False
        if self.followed_over_time or (self.in_runs and self.balanced and self.mean_size >= 2):
            return True
        # Years of school crowd on one value, and schools do not.
        sizes = self.column.sizes
        if sizes.max() > max(0.2, 2 / self.count) * sizes.sum() and not (self.in_runs and self.has_traits):
            return False
        in_turn = self.in_runs and self.mean_size >= 2
        if not self.column.numeric or LABEL.ends(self.name) or in_turn or self.has_traits:
            return True
        # The areas of lots leave gaps, and years of school have a smooth effect. Serial numbers do neither.
        numbered = self.density >= 0.5 and (self.column.levels[0] <= 1 or self.count >= _MANY)
        return numbered and not (self.agrees(0.01, 0.02) and self.agreement.roughness < _ROUGH)

    @property
    def density(self) -> float:
        """The share of the whole numbers in its range that occur."""
        return self.count / (self.column.levels[-1] - self.column.levels[0] + 1)

    @cached_property
    def in_runs(self) -> bool:
        """Whether the rows of each level stand together, as they were collected."""
        return bool(np.count_nonzero(np.diff(self.column.codes)) < 1.1 * self.count)

    @cached_property
    def serial(self) -> bool:
        """Whether the values are numbered off, and have no peak in the middle as a measurement has."""
        levels, sizes = self.column.levels, self.column.sizes
        calendar_years = levels[0] > 1800 and levels[-1] < 2100
        return self.density > 0.7 and (self.in_runs or sizes.max() < 4 * sizes.mean()) and not calendar_years

    @cached_property
    def has_traits(self) -> bool:
        """Whether another column is constant within the groups, and is not just the code's square or its bands."""
        constant = (other for other in self.others if other.is_constant_within(self.column) and len(other.levels) > 1)
        return any(_chance_of_constancy(other, self.column) < 1e-4 and not self._follows(other) for other in constant)

    def _follows(self, other: ColumnView) -> bool:
        """Whether the other column is the code under another name, or rises and falls with it in a few steps."""
        if not self.column.numeric:
            return len(other.levels) == self.count and not other.numeric
        by_code = np.zeros(self.count + 1)
        by_code[self.column.codes] = other.codes
        steps = np.diff(by_code[:-1])
        return int(np.count_nonzero(steps)) < len(other.levels) + 1 and not self.balanced

    @property
    def balanced(self) -> bool:
        sizes = self.column.sizes
        return bool(np.mean(sizes == sizes.max()) >= 0.7)

    def _crosses(self, other: ColumnView) -> bool:
        """Whether each group has each of the other column's values once at most, as a firm has each year."""
        if self.mean_size < 1.5 or not 2 <= len(other.levels) <= 2 * self.column.sizes.max():
            return False
        return len(pd.unique(self.column.codes * (len(other.levels) + 1) + other.codes)) >= 0.98 * len(other.codes)

    @cached_property
    def followed_over_time(self) -> bool:
        return any(CALENDAR.within(other.name) and self._crosses(other) for other in self.others)

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.response, self.column.codes, self.covariates)

    @property
    def covariates(self) -> list[ColumnView]:
        """The other columns, but for the labels of smaller groups within these, which would explain them away."""
        labels = [c for c in self.others if not c.numeric or names_unit(c.name) or names_place(c.name)]
        inner = [other for other in labels if self.column.is_constant_within(other)]
        return [other for other in self.others if other not in inner]

    def agrees(self, p: float, correlation: float) -> bool:
        return self.agreement.p < p and self.agreement.correlation > correlation

    @cached_property
    def is_group(self) -> bool:
        """Whether rows that share the code belong together. The less its name says, the more the values must show."""
        if self.mean_size < 1.1:
            return False
        if self.named:
            return self.followed_over_time or (self._is_unit() if names_unit(self.name) else self._differs_by_place())
        if self.mean_size < 2 or CALENDAR.within(self.name):
            return False
        return self._is_unnamed_number() if self.column.numeric else self._is_unnamed_text()

    @property
    def may_be_group(self) -> bool:
        """Whether it is laid out as blocks or batches are, though too few to be told from treatments for sure."""
        if self.mean_size < 2 or CALENDAR.within(self.name):
            return False
        if self.named and self.balanced and self.mean_size < _MOST_PLACES and self.agrees(0.01, 0.3):
            return True
        if self.column.numeric:
            numbered = self.column.levels[0] == self.density == 1
        else:
            numbered = all(_NUMERAL.fullmatch(str(level)) for level in self.column.levels)
        if not (numbered and self.in_runs and self.balanced and self.count < _MANY and self.agrees(0.001, 0.1)):
            return False
        return not self.column.numeric or self.agreement.roughness > 2 * _ROUGH

    def gathers(self, groups: "Code") -> bool:
        """Whether it numbers off larger units that hold these groups, as districts hold schools."""
        numbered = _MANY <= self.count < groups.count and self.column.levels[0] == 1 and self.serial and self.in_runs
        return numbered and self.column.is_constant_within(groups.column) and self.agreement.roughness > _ROUGH

    def _is_unit(self) -> bool:
        by_design = self.mean_size >= 1.9 and (self.has_traits or (self.in_runs and self.balanced))
        return by_design or self.agrees(0.01, 0.02)

    def _differs_by_place(self) -> bool:
        """By enough to widen a mean's variance by half, or by less if a predictor is measured by place."""
        if self.count < 2 * _FEWEST_GROUPS:
            return False
        return self.agrees(0.01, 0.02) if self.has_traits else self.agrees(0.001, max(0.02, 0.5 / self.mean_size))

    def _is_unnamed_text(self) -> bool:
        if self.count < _FEWEST_UNNAMED:
            return False
        nested = self.in_runs and (self.count >= _MANY or self.has_traits)
        return (nested or self.followed_over_time) and self.agrees(1e-4, 0.1)

    def _is_unnamed_number(self) -> bool:
        """It must not be a dose or an age, whose effect is smooth."""
        if not (self.serial or (np.diff(self.column.codes) >= 0).all()):
            return False  # a figure that was measured on each group, such as its income
        if not self.in_runs and self._describes_smaller_groups():
            return False
        panel = self.in_runs and self.followed_over_time
        # Units that were numbered off in turn, or followed over time, and that each have a figure of their own.
        numbered = self.serial and self.in_runs and self.column.levels[0] == 1 and self.agreement.roughness > _ROUGH
        if (numbered or (panel and not self.serial)) and self.count >= _MANY and self.has_traits:
            return True
        if not panel and self.count < _FEWEST_UNNAMED:
            return False
        if self.in_runs:
            laid_out = panel or self.serial or (self.has_traits and self.balanced)
        else:
            laid_out = self._jumps() or self.has_traits or (self.balanced and any(map(self._crosses, self.others)))
        # Among many large groups, a slight correlation is enough to widen a mean's variance by half.
        least = (
            0.1 if self.count < _MANY else float(np.clip(0.5 / self.mean_size, 0.02, 0.05)) if self.in_runs else 0.05
        )
        return laid_out and self.agrees(1e-4, least) and self.agreement.roughness > _ROUGH

    def _describes_smaller_groups(self) -> bool:
        """As a subject's age does. The errors at one age agree only because those of one subject do."""
        return any(
            self.count < len(other.levels) < len(other.codes) / 2 and self.column.is_constant_within(other)
            for other in self.others
        )

    def _jumps(self) -> bool:
        """Whether the mean response jumps from each of many codes to the next, by far more than chance."""
        rows, sizes = self.column.codes >= 0, self.column.sizes
        ranks = self.response.ranks[rows]
        means = np.bincount(self.column.codes[rows], ranks) / sizes
        jumps = np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        # The median of χ² on one degree of freedom is 0.45.
        return self.count >= _MANY and bool(np.median(jumps) > 3 * 0.45 * ranks.var())

    @property
    def is_place(self) -> bool:
        """Whether it labels a few regions or sites, each with rows enough for a coefficient."""
        return names_place(self.name) and self.count <= _MOST_PLACES <= self.mean_size and not self.is_group


def find_codes(response: ColumnView, others: Sequence[ColumnView]) -> list[Code]:
    """Every column of text or whole numbers that has enough levels, and few gaps."""
    found = []
    for column in others:
        if column.numeric and not column.counts:
            continue
        if len(column.levels) >= _FEWEST_GROUPS and column.sizes.sum() >= 0.9 * len(column.codes):
            found.append(Code(column, response, [other for other in others[:_MOST_COMPARED] if other is not column]))
    return found


def _chance_of_constancy(trait: ColumnView, groups: ColumnView) -> float:
    """That every repeated row would have its group's value by luck, as it easily does if that is nearly always 0."""
    shares = trait.sizes / trait.sizes.sum()
    return float((shares @ shares) ** np.count_nonzero(trait.codes[groups.repeats] >= 0))
