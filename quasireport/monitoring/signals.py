"""What a validation found, in words."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from quasireport.evidence.findings import Severity
from quasireport.language import Language, Text, fixed, percent


class Signal(NamedTuple):
    """The locales word each kind under `monitoring.signal`."""

    kind: str
    severity: Severity
    value: float = math.nan
    variables: tuple[str, ...] = ()
    says: Sequence[str] = ()
    """The keys of its sentences, if they are not its kind's title and body."""
    figures: Mapping[str, object] = {}

    def words(self, t: Language, names: Text) -> tuple[Text, Text]:
        """What was found, and what to do about it."""
        count = 0 if math.isnan(self.value) else round(min(abs(self.value), 1e12))
        values = {"names": names, "n": count, "times": fixed(abs(self.value), 2), "share": percent(self.value)}
        keys = self.says or (f"{self.kind}.title", f"{self.kind}.body")
        title, *body = (t(f"monitoring.signal.{key}", **{**values, **self.figures}) for key in keys)
        return title, t.sentences(*body)

    def record(self) -> dict[str, object]:
        kept = ("kind", "severity", "value", "variables")
        return {name: getattr(self, name) for name in kept} | {"description": self.describe()}

    def describe(self) -> str:
        t = Language("en")
        return str(t.sentences(*self.words(t, t.list(f"'{name}'" for name in self.variables))))
