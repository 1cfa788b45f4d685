"""What a table was seen to hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

KindName = Literal["censored", "trials", "proportion", "ordinal", "amount", "grouped", "matched", "series"]
OF_ROWS: tuple[KindName, ...] = ("grouped", "matched", "series")
"""The kinds that say how rows depend on each other. The others say what the response is."""


@dataclass(frozen=True)
class Kind:
    """A kind of data that least squares on independent rows would get wrong."""

    name: KindName
    column: str | None
    """The status, the trials, the groups, the sets or the dates. None where the response alone shows the kind."""
    certain: bool
    accept: Mapping[str, Any] = field(default_factory=dict)
    """The options of the analysis that allows for it. Empty if the analyst gave them."""
    adopted: bool = False
    """Whether the model allows for it."""

    @property
    def deny(self) -> Mapping[str, Any]:
        """The options by which the analyst says that the table is not of this kind."""
        if self.name in OF_ROWS:
            return {"independent": True}
        return {"family": "poisson" if self.name == "trials" else "gaussian"}
