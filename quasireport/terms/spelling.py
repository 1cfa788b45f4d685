"""Specifications as patsy formulas that work on the analyst's own data frame.

A formula is Python, so a column name enters it only as a plain identifier or as a quoted string.
"""

import keyword
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY, Transform
from quasireport.sample import Factor, Sample
from quasireport.sample.outcomes import Outcomes
from quasireport.terms.design import Coefficient
from quasireport.terms.interaction import Interaction, MainEffect
from quasireport.terms.outline import FactorOutline, Outline
from quasireport.terms.rescaling import TermRange, needs_rescaling, origin_for, rescaled, unit_for
from quasireport.terms.specification import Specification

# A column hides a helper of the same name, even when the formula does not use the column.
_WHEN_HIDDEN = {
    "np": "__import__('numpy')",
    "pd": "__import__('pandas')",
    **{name: f"__import__('patsy').builtins.{name}" for name in ("C", "Q", "Treatment")},
}


class Speller:
    """Writes the specifications of one sample."""

    def __init__(self, sample: Sample) -> None:
        self._table = sample.table
        self._order = {column.name: position for position, column in enumerate(sample.numeric)}
        labels = set(self._table.labels)
        self._helper = {name: spelled if name in labels else name for name, spelled in _WHEN_HIDDEN.items()}
        self._helper["I"] = f"{self._helper['np']}.asarray" if "I" in labels else "I"
        self._terms: dict[tuple[str, str, float], str] = {}
        self._ranges: dict[str, TermRange] = {}
        self._rescaled_terms: dict[str, str] = {}
        self._numbers: dict[tuple[str, bool], str] = {}
        response = sample.response
        if response.derived:
            self._numbers[response.name, False] = self._numbers[response.name, True] = f"({response.name})"
        elif self._table.dtype(response.name).kind == "O" and self._table.levels(response.name).ordered:
            self._numbers[response.name, True] = self.column(response.name)  # its levels may be words
        self.response = self._transformed(response.name, response.transform, response.shift)
        if self.response == f"({response.name})":
            self.response = self._helper["I"] + self.response
        if response.outcomes and not response.derived:
            self.response = self._event(response.name, response.outcomes)

    def _event(self, name: str, outcomes: Outcomes) -> str:
        """A yes/no column as 0 and 1."""
        levels, column = self._table.levels(name), self.column(name)
        value = levels.values[levels.names.index(outcomes.event)]
        if outcomes == ("0", "1") and self._table.series(name).dtype.kind in "fiu":
            return self.response
        return f"{self._helper['I']}(1 * ({column} == {value!r}))"

    def helper(self, name: str) -> str:
        return self._helper[name]

    def specification(self, design: Specification) -> Specification:
        """With its text, and its terms in the order of the sample's columns."""
        terms = tuple(sorted(design.terms, key=lambda term: self._order[term.variable]))
        design = Specification(terms, design.factors, design.interactions)
        coefficients = [Coefficient("Intercept"), *(c for part in design.spans for c in self._coefficients(part))]
        pairs = [[self._text(part) for part in pair.parts] for pair in design.interactions]
        formula = self.formula([*map(self.factor, design.factors), *map(self.term, terms)], pairs)
        return replace(design, formula=formula, response_name=self.response, coefficients=tuple(coefficients))

    def _text(self, part: MainEffect) -> str:
        return self.term(part) if isinstance(part, Term) else self.factor(part)

    def _coefficients(self, part: MainEffect | Interaction) -> list[Coefficient]:
        if isinstance(part, Interaction):
            return [
                Coefficient(f"{first.name}:{second.name}", variables=part.variables, product=(first, second))
                for second in self._coefficients(part.second)
                for first in self._coefficients(part.first)
            ]
        text = self._text(part)
        if isinstance(part, Term):
            return [Coefficient(text, part, variables=(part.variable,))]
        levels = zip(part.levels[1:], part.values[1:], strict=True)
        return [Coefficient(f"{text}[T.{value}]", None, part.name, level, (part.name,)) for level, value in levels]

    def formula(self, parts: Sequence[str], pairs: Sequence[Sequence[str]] = ()) -> str:
        ranges = [self._ranges[part] for part in parts if part in self._ranges]
        for pair in pairs:
            size = math.prod(self._ranges[part].size for part in pair if part in self._ranges)
            ranges.append(TermRange(":".join(pair), -size, size))
        spelled = self._rescaled if needs_rescaling(ranges) else str
        written = [*map(spelled, parts), *(":".join(map(spelled, pair)) for pair in pairs)]
        return f"{self.response} ~ {' + '.join(written) or '1'}"

    def _rescaled(self, part: str) -> str:
        if part in self._ranges and part not in self._rescaled_terms:
            span = self._ranges[part]
            origin = origin_for(span.low, span.high)
            unit = unit_for(span.high - span.low if origin else span.size)
            self._rescaled_terms[part] = rescaled(part, origin, unit, identity=self._helper["I"])
        return self._rescaled_terms.get(part, part)

    def outline(self, specification: Specification) -> Outline:
        parts: dict[MainEffect, FactorOutline] = {
            **{f: FactorOutline(self.factor(f), categories=f.values) for f in specification.factors},
            **{term: FactorOutline(self.term(term)) for term in specification.terms},
        }
        pairs = [[parts[part] for part in pair.parts] for pair in specification.interactions]
        return [[], *([part] for part in parts.values()), *pairs]

    def term(self, term: Term) -> str:
        key = (term.variable, term.name, term.shift)
        if key not in self._terms:
            self._terms[key] = self._transformed(term.variable, term.transform, term.shift)
            ends = term.shifted_range
            if term.curved:
                values = term.transform(np.linspace(*ends, 9))
                ends = float(values.min()), float(values.max())
            self._ranges[self._terms[key]] = TermRange(term.variable, *ends)
        return self._terms[key]

    def factor(self, factor: Factor) -> str:
        column, reference, aliased = self.column(factor.name), factor.values[0], list(factor.aliased_values)
        hidden = (self._helper["C"], self._helper["Treatment"]) != ("C", "Treatment")
        plain_text = str(self._table.series(factor.name).dtype) in ("object", "str")
        if hidden and plain_text and not aliased and list(factor.values) == sorted(map(str, factor.values)):
            return column  # patsy takes text for a factor unasked, and compares with its first level
        if not isinstance(reference, str | int | float):
            column, reference, aliased = f"{column}.map(str)", str(reference), list(map(str, aliased))
        elif getattr(self._table.series(factor.name).dtype, "na_value", None) is pd.NA:
            column = f"{column}.to_numpy('object', na_value=None)"  # patsy knows no nullable or Arrow types
        if aliased:
            np = self._helper["np"]
            column = f"{np}.where({np}.isin({column}, {aliased!r}), {reference!r}, {column})"
        return f"{self._helper['C']}({column}, {self._helper['Treatment']}({reference!r}))"

    def column(self, name: str) -> str:
        label = self._table.label(name)
        bare = (
            isinstance(label, str)
            and label.isidentifier()
            # Python would read µ as μ, and patsy would confuse a column called Intercept with its own.
            and unicodedata.normalize("NFKC", label) == label
            and not keyword.iskeyword(label)
            and label != "Intercept"
            and label.lower() not in ("inf", "infinity", "nan")  # which patsy takes for numbers
        )
        return label if bare else f"{self._helper['Q']}({label!r})"

    def _number(self, name: str, *, plain: bool) -> str:
        """The column as 64-bit numbers: NumPy takes the logarithm of a small integer in half precision."""
        if (name, plain) not in self._numbers:
            text, dtype = self.column(name), self._table.dtype(name)
            if dtype.kind not in "fiub":
                text = f"{self._helper['pd']}.to_numeric({text}, errors='coerce')"
            if dtype not in (np.float64, np.int64) and not (plain and str(dtype).startswith(("int", "uint"))):
                text = text if str(dtype) in ("object", "str") else f"{text}.astype('float64')"
            self._numbers[name, plain] = text
        return self._numbers[name, plain]

    def _transformed(self, name: str, transform: Transform, shift: float) -> str:
        x = self._number(name, plain=transform == IDENTITY and not shift)
        moved = f"({x} {'+' if shift > 0 else '-'} {abs(shift)!r})" if shift else x
        code = transform.expression(moved, self._helper["np"])
        if moved.startswith("("):
            code = code.replace(f"({moved})", moved)
        # Outside brackets, patsy reads arithmetic as its own operators.
        if code == moved:
            return self._helper["I"] + moved if shift else x
        return f"{self._helper['I']}({code})" if transform.is_arithmetic else code
