"""How to resample."""

from dataclasses import dataclass

from quasireport.options import ContestOptions, ResamplingOptions, checked, declared, default, only


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Options for the bootstrap and for cross-validation."""

    draws: int = default(ResamplingOptions, "draws")
    folds: int = default(ResamplingOptions, "folds")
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
        budget = declared(ContestOptions)["budget"].check("budget", self.budget)
        vars(self).update(checked(ResamplingOptions, only(ResamplingOptions, vars(self))), budget=budget)
