"""What a validation found, in words."""

import math
from typing import Literal, NamedTuple

from quasireport.language import Language, Text, fixed, percent


class Signal(NamedTuple):
    """The locales word each kind under `monitoring.signal`."""

    kind: str
    severity: Literal["serious", "caution", "note"]
    value: float = math.nan
    variables: tuple[str, ...] = ()

    def words(self, t: Language, names: Text) -> tuple[Text, Text]:
        """What was found, and what to do about it."""
        count = 0 if math.isnan(self.value) else round(min(abs(self.value), 1e12))
        values = {"names": names, "n": count, "times": fixed(abs(self.value), 2), "share": percent(self.value)}
        key = f"monitoring.signal.{self.kind}"
        return t(f"{key}.title", **values), t(f"{key}.body", **values)

    def describe(self) -> str:
        t = Language("en")
        return str(t.sentences(*self.words(t, t.list(f"'{name}'" for name in self.variables))))
