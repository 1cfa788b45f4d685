"""The stages that adjust for confounders, in a study of one predictor: its subject.

A bend that a model misses biases the subject's effect by the product of two things: what the bend says of the response,
and what it says of the subject. So a term enters if it predicts either, as in the double selection of Belloni,
Chernozhukov and Hansen (2014). No stage looks at the subject's coefficient.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.pieces import Knot
from quasireport.curves.term import Term
from quasireport.families.family import Family
from quasireport.language import within
from quasireport.sample import Response, Sample
from quasireport.selection.candidate_curves import CandidateCurves
from quasireport.selection.procedure import Selection, Stage
from quasireport.selection.rows import Rows
from quasireport.terms.interaction import MainEffect, columns_of, variable_of
from quasireport.terms.specification import Specification

# A term is a candidate while the model's columns leave this share of its variation.
_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True)
class AdjustmentPolicy:
    """How generous the adjusters' curves are. `benchmarks/effect.py` measures the bias that is left."""

    term_penalty: float = 4.0
    """What a further term must lower n ln RSS by, which is about p = 0.05."""
    rows_per_column: float = 5
    """Further terms stop when the model has a column for every so many rows, or cases of the rarer outcome."""
    tails: tuple[float, ...] = (0.02, 0.006)
    """Further knots may leave these shares of the rows beyond them. The groups differ most in the tails."""
    tail_rows: int = 10
    """Such a knot needs this many rows beyond it."""
    subject_share: float = 0.3
    """The share of its usual penalty that a one-term curve of the subject pays, since a wrong line is a bias too."""
    most_explained: float = 0.3
    """The subject may interact only if the adjusters explain less of its variance than this.

    Where its groups overlap poorly, the average of an effect that varies rests on rows that have no counterparts. A
    constant effect is estimated where they do overlap.
    """

    def may_interact(self, sample: Sample, lines: Specification, subject: str) -> bool:
        own, others = _parted(lines, subject)
        fits = ((target.projection(others), target.y) for target in _as_responses(Rows(sample).thinned, own))
        return all(fit.rss / fit.df_resid > (1 - self.most_explained) * (y @ y) / len(y) for fit, y in fits)

    def generous(self, candidates: CandidateCurves, sample: Sample, subject: str) -> CandidateCurves:
        """With cheaper curves for the subject, and knots in the tails of each adjuster that may have any."""
        curves = dict(candidates.curves)
        for name, own in candidates.curves.items():
            broken = [c for c in own if len(c.terms) == 2 and type(c.terms[1].transform) is Knot]
            if name == subject:
                share = self.subject_share
                curves[name] = tuple(c if c.terms[1:] else c._replace(penalty=share * c.penalty) for c in own)
            if name == subject or not broken:
                continue
            x, (line, _), known = sample.columns[name], broken[0].terms, [c.terms[1].transform for c in broken]
            places = sample.quantiles(x, [*self.tails, *(1 - share for share in self.tails)])
            for at in dict.fromkeys(float(f"{at:.{within(at, line.low, line.high, 2).digits}g}") for at in places):
                if Knot(at) not in known and min(np.sum(x < at), np.sum(x > at)) >= self.tail_rows:
                    knot = Term.monotone(name, Knot(at), line.low, line.high, 0.0)
                    curves[name] += (broken[0]._replace(terms=(line, knot)),)
        return replace(candidates, curves=curves)

    def most_columns(self, sample: Sample, family: Family) -> float:
        rarer = min(sample.y_mean, 1 - sample.y_mean) if sample.response.outcomes else 1
        return min(family.observations(sample), rarer * sample.effective_size) / self.rows_per_column


@dataclass(frozen=True, eq=False)
class FurtherBends:
    """Adds terms to the adjusters' curves, one at a time. Its step has the outcome 'added', with those predictors."""

    candidates: CandidateCurves
    subject: str
    penalty: float
    most_columns: float

    @cached_property
    def _offered(self) -> list[Term]:
        curves = (curve for name, own in self.candidates.curves.items() if name != self.subject for curve in own)
        return [*dict.fromkeys(term for curve in curves if len(curve.terms) > 1 for term in curve.terms)]

    def __call__(self, selection: Selection) -> Selection:
        design, layout, rows = selection.specification, self.candidates.layout, selection.rows
        offered = [term for term in self._offered if term not in design.spans]
        kept, products = rows.kept_with_products(self.candidates), rows.products(self.candidates)
        gram = kept.get_or_make((self.candidates, "gram"), lambda: rows.gram(self.candidates))
        whole = np.block([[gram, products[:-1, None]], [products]])
        held, free = [0, *layout.columns_for(*design.factors, *design.terms)], [*layout.columns_for(*offered), -1]
        left, variation = _beside(whole, held, free), _beside(whole, [0], free).diagonal()
        added, penalty = list[Term](), self.penalty
        while offered and design.width + len(added) < self.most_columns and left[-1, -1] > 1e-9 * variation[-1]:
            usable = left.diagonal() > _TOLERANCE * variation
            gains = (left[-1] ** 2 / np.where(usable, left.diagonal(), np.inf))[:-1]
            if gains[best := int(gains.argmax())] / left[-1, -1] <= -math.expm1(-penalty / rows.count):
                break
            added.append(offered[best])
            left = left - np.outer(left[best], left[best]) / left[best, best]
        if not added:
            return selection
        wider = replace(design, terms=(*design.terms, *added))
        selection = replace(selection, design=wider, penalty=selection.penalty + penalty * len(added))
        names = tuple(dict.fromkeys(term.variable for term in added))
        return selection.noting("bends", "added", variables=names, spent=float(len(added)))


def _beside(products: Floats, held: list[int], free: list[int]) -> Floats:
    """The cross-products of the free columns' residuals from the held ones."""
    across = products[np.ix_(held, free)]
    return products[np.ix_(free, free)] - across.T @ np.linalg.lstsq(products[np.ix_(held, held)], across)[0]


@dataclass(frozen=True, eq=False)
class PredictingTheSubject:
    """Runs least-squares stages with the subject in place of the response, and keeps whatever terms they add.

    A factor takes that place level by level. The outcome is 'added', with the predictors that gained a term, or 'none'.
    """

    subject: str
    stages: tuple[Stage, ...]

    def __call__(self, selection: Selection) -> Selection:
        rows, design = selection.rows, selection.specification
        own, others = _parted(design, self.subject)
        for target in rows.shared.get_or_make((self, own), partial(_as_responses, rows, own)):
            others = Selection(target, selection.effort, design=others).through(self.stages).specification
        terms = tuple(term for term in others.terms if term not in design.spans)
        names = [*(term.variable for term in terms), *(name for pair in others.interactions for name in pair.variables)]
        selection = replace(
            selection, design=Specification((*design.terms, *terms), design.factors, others.interactions)
        )
        return selection.noting("confounding", "added" if names else "none", variables=tuple(dict.fromkeys(names)))


def _parted(design: Specification, subject: str) -> tuple[MainEffect, Specification]:
    """The subject's first term, and the adjusters' main effects."""
    parts: list[MainEffect] = [*design.factors, *design.terms]
    own = [part for part in parts if variable_of(part) == subject]
    terms, factors = (term for term in design.terms if term not in own), (f for f in design.factors if f not in own)
    return own[0], Specification(tuple(terms), tuple(factors))


def _as_responses(rows: Rows, part: MainEffect) -> list[Rows]:
    columns, response = columns_of(part, rows.sample.columns).T, Response(variable_of(part))
    return [Rows(replace(rows.sample, response=response, observed=y, y=y), rows.robustness) for y in columns]
