"""What a table was seen to hold, and how a document says so."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from quasireport.language import Language, Text, code, name

KindName = Literal["censored", "trials", "proportion", "ordinal", "amount", "grouped", "matched", "series"]


@dataclass(frozen=True)
class DataKind:
    """A kind of data that least squares on independent rows would get wrong."""

    kind: KindName
    column: str | None
    """The status, the trials, the groups, the sets or the dates. None where the response alone shows the kind."""
    certain: bool
    accept: Mapping[str, Any] = field(default_factory=dict)
    """The options of the analysis that allows for it. Empty if the analyst's own options do."""
    adopted: bool = False
    """Whether the model allows for it."""

    @property
    def of_rows(self) -> bool:
        """Whether it says how rows depend on each other, and not what the response is."""
        return self.kind in ("grouped", "matched", "series")

    @property
    def deny(self) -> Mapping[str, Any]:
        """The options by which the analyst says that the table is not of this kind."""
        if self.of_rows:
            return {"independent": True}
        if self.kind == "censored" and "response" in self.accept:
            return {"family": "binomial"}
        return {"family": "poisson" if self.kind == "trials" else "gaussian"}

    def record(self) -> dict[str, Any]:
        seen = {"kind": self.kind, "column": self.column, "adopted": self.adopted}
        return seen if self.adopted else seen | {"accept": as_flags(self.accept), "deny": as_flags(self.deny)}

    def advice(self, t: Language) -> Text:
        """The two ways to settle a doubt."""
        several = "event" in self.accept and not self.certain
        return t.sentences(t("kind.settle", **self.commands), t("kind.check_event") if several else None)

    @property
    def commands(self) -> dict[str, Text]:
        return {"accept": code(shlex.join(as_flags(self.accept))), "deny": code(shlex.join(as_flags(self.deny)))}


def announcement(kinds: Sequence[DataKind], t: Language) -> Text:
    """What was adopted without being asked for, each with the option that undoes it. Nested groups share theirs."""
    adopted = [kind for kind in kinds if kind.adopted and kind.accept]
    sentences = []
    for _, (*outer, last) in groupby(adopted, lambda kind: kind.accept):
        sentences += [t(f"kind.{kind.kind}", column=name(kind.column or "")) for kind in (*outer, last)]
        sentences.append(t("kind.adopted", **last.commands))
    return t.sentences(*sentences)


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """The words of a command line that give these options."""
    words: list[str] = []
    for option, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            words += [f"--{option.replace('_', '-')}", *([] if value is True else [value])]
    return words


def in_expression(column: str) -> str:
    return column if column.isidentifier() else f"`{column}`"
