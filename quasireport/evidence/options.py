"""How to resample."""

from dataclasses import dataclass
from numbers import Integral

from quasireport.errors import InputError

DEFAULT_SEED = 2021

# With fewer draws, not even the most extreme one marks the end of a 95% interval.
FEWEST_DRAWS = 40
_LIMITS = {"draws": (FEWEST_DRAWS, 100_000), "folds": (2, 100), "budget": (1, 2**62), "workers": (1, 1_024)}


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Options for the bootstrap and for cross-validation."""

    draws: int = 200
    folds: int = 10
    groups: str | None = None
    """A column whose equal values mark rows that belong together. They are drawn, and held out, together."""
    time: str | None = None
    """A column of numbers or dates. Draws take blocks of time, and each fold is predicted from the past alone."""
    budget: int | None = None
    """The most nodes that one search may visit in a draw. A fold gets 3 times as many, a criterion's winner 15 times.

    The default falls from 10,000 to 300 as the candidates grow in number, and each node with them in cost.
    """
    workers: int | None = None
    """The default is what `joblib.parallel_config` sets, or else every core once the job is large enough."""
    progress: bool = True

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if name in ("draws", "folds") or getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))
        if self.groups is not None and self.time is not None:
            raise InputError("Rows can be resampled by groups or by time, not by both. Keep one of the two.")


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"'{name}' must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)
