"""How the response goes with each predictor, in the steps and on the scale that people speak in."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from quasireport.arrays import Floats
from quasireport.models.scales import Change, Increment


class Shift(NamedTuple):
    """From one value or level of a predictor to another: the whole change or, as a rate, that per increment."""

    start: float | str
    end: float | str
    change: Change


class Moderation(NamedTuple):
    """The only rate or else the typical shift, where another predictor makes it least and greatest."""

    other: str
    changes: dict[float | str, Change]

    @property
    def spread(self) -> float:
        estimates = [change.estimate for change in self.changes.values()]
        return max(estimates) - min(estimates)


@dataclass(frozen=True, eq=False, kw_only=True)
class Association:
    variable: str
    form: Literal["line", "curve", "pieces", "values", "levels", "unknown"]
    """`rates` has one rate for the whole range, one for the middle of a curve, or one for each piece. Two values have
    one only for an interval with selection. A factor has none, nor has a term that depends on other rows."""
    typical: Shift | None = None
    """Between the lowest and the highest fit among the middle half of the rows."""
    means: tuple[float, float] | None = None
    """Where effects are ratios, the average prediction at the two ends of that shift."""
    size: float = 0.0
    """For ranking: how far the predictor typically sets two rows apart, on the model's scale."""
    contrast: Floats | None = field(default=None, repr=False)
    """Gives the typical shift from any coefficients of the model's design, before the `EffectScale` is applied."""
    increment: Increment = field(default_factory=lambda: Increment("units"))
    rates: tuple[Shift, ...] = ()
    with_selection: bool = False
    """Whether the interval of the only rate includes the uncertainty of selection."""
    sign_uncertain: bool = False
    """Whether the finding of that name concerns it."""
    end_to_end: Change | None = None
    """The slope k, per increment, where it differs from the rate over the middle."""
    jump: Shift | None = None
    turns: dict[float, Literal["peak", "trough"]] = field(default_factory=dict)
    levels: tuple[Shift, ...] = ()
    """From the reference to each other level."""
    extremes: Shift | None = None
    """From the level with the lowest fit to that with the highest."""
    rare_levels: int = 0
    """How many have too few rows to count there."""
    levels_differ: bool = True
    """By the F test of the others, at 5%."""
    p: float = math.nan
    """Of the F test that all levels are alike."""
    moderations: tuple[Moderation, ...] = ()

    @property
    def is_clear(self) -> bool:
        """Whether the typical shift stands out from chance, in this model."""
        return self.levels_differ and self.typical is not None and self.typical.change.direction != "unclear"

    @property
    def is_disputed(self) -> bool:
        """Whether the interval that includes selection leaves its direction open all the same."""
        open_rate = self.with_selection and self.rates[0].change.direction == "unclear"
        return self.is_clear and (open_rate or self.sign_uncertain)


class WithoutRows(NamedTuple):
    """Each predictor's typical shift when the same terms are fitted without some rows."""

    rows: tuple[int, ...]
    changes: dict[str, Change]
