"""The best model of each length, by the recommendation's own curves and penalties, and the stage that takes one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Ints
from quasireport.errors import InputError
from quasireport.models.choice import Step
from quasireport.search.lengths import LengthSearch, OptionColumns
from quasireport.selection.procedure import HASTY, Effort, Selection, Stage
from quasireport.selection.rows import Rows
from quasireport.selection.scoring import aicc_corrections
from quasireport.selection.stages.curves import Curves
from quasireport.selection.stages.interactions import Interactions
from quasireport.selection.working import lending, searched_rows, working_at
from quasireport.terms.specification import Specification

BEYOND = 3
"""How many lengths past the recommendation's are searched."""

# The exact search takes no infinite penalty for a factor. This one, for each row, asks it to divide the RSS by e²⁰.
_BARRED = 20.0
# Short models are those that a reader would choose among. They are built up from nothing, and are quick to prove.
SHORT, _MOST_NODES = 8, 2_000


def length_of(design: Specification) -> int:
    """The terms beside the intercept. A factor is one, and so is each knot and interaction."""
    return len(design.terms) + len(design.factors) + len(design.interactions)


@dataclass(frozen=True, eq=False)
class CurvesOfEachLength(Curves):
    """A proof says that, beside its curves and factors of several columns, no other terms as many do better."""

    def each(self, selection: Selection, lengths: range, near: Specification) -> Iterator[Selection]:
        """Models without interactions, on rows that least squares can judge."""
        if not self._options:
            return
        rows, firsts = selection.rows, self._stepwise.first_options
        search = rows.memo.get_or_make((self, "search"), partial(self._search, rows))
        penalties, terms = search.penalties, search.terms
        brief = replace(selection, effort=Effort(min(selection.effort.budget or _MOST_NODES, _MOST_NODES)))
        seed = firsts.copy()
        absent = np.ones(self.candidates.layout.width, dtype=bool)
        absent[self.candidates.layout.columns_for(*near.spans.keys() & self.candidates.layout.spans.keys()) - 1] = False
        for options, columns in self._arranged.by_width:  # of those within `near`, each predictor's longest
            for option in options[~absent[columns[:, :-1]].any(axis=1)]:
                group = firsts.searchsorted(option, "right") - 1
                seed[group] = option if terms[option] > terms[seed[group]] else seed[group]
        for length, (_, found) in search.best(lengths, tuple(seed.tolist())).items():
            picks, proven = np.array(found), False
            if selection.effort.proofs and length <= SHORT:
                picks, proven = self._prove(search, picks, brief)
            yield self.chosen(selection, picks, penalties, proven=proven or None)

    @cached_property
    def _arranged(self) -> OptionColumns:
        return OptionColumns(self._columns, self.candidates.layout.width - 1)

    def _search(self, rows: Rows) -> LengthSearch:
        (start, response), firsts = self._start(rows), self._stepwise.first_options
        sizes = aicc_corrections(rows.sample.effective_size, self.candidates.layout.width)
        terms, penalties = np.array([*map(len, self._parts)]), self.penalties(rows)
        return LengthSearch(start.correlations, response, self._arranged, firsts, terms, penalties, sizes, rows.count)

    def _prove(self, search: LengthSearch, picks: Ints, selection: Selection) -> tuple[Ints, bool]:
        """The exact search can only cap the number of columns, so the parts that have several stay as they are.

        What every term pays is the same for all models of one length, and is refunded. The best model under the cap
        then mostly reaches it, and if it does, it is the best of that length.
        """
        widths, present = self._arranged.widths, search.terms > 0
        penalties = search.penalties - search.penalties[present].min() * present
        for group, absent in enumerate(search.first_options[: len(self.candidates.factors)]):
            if widths[absent + 1] > 1 and picks[group] == absent:
                penalties[absent + 1] = _BARRED * search.rows
            elif widths[absent + 1] > 1:
                penalties[absent] = np.inf
        sizes = np.append(search.size_penalties[: widths[picks].sum() + 2], np.inf)
        best, ranking = self._proved(search.correlations, search.response, penalties, sizes, selection, picks)
        return (best, ranking.exact) if search.terms[best].sum() == search.terms[picks].sum() else (picks, False)


class Leader(NamedTuple):
    """The best model of one length. It holds no rows, since they keep it in their memo."""

    separated: bool
    """Whether it separates outcomes that the recommendation leaves mixed. Any other model is better."""
    score: float
    """With its penalty, on the scale of n ln RSS or of the deviance."""
    design: Specification
    penalty: float
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Lengths:
    curves: CurvesOfEachLength
    interactions: Interactions | None
    decorrelate: Stage

    def __call__(self, recommended: Selection, shortest: int = 1, longest: int | None = None) -> dict[int, Leader]:
        """By length, on the recommendation's rows, scale and family. At its own length it stands itself.

        The short lengths, the others below its own and those beyond are searched apart, and only if they are wanted.
        """
        own, found = length_of(recommended.specification), dict[int, Leader]()
        longest = own + BEYOND if longest is None else longest
        beyond = range(own + 1, own + 1 + BEYOND * math.ceil((longest - own) / BEYOND))
        for band in range(1, min(own, SHORT + 1)), range(SHORT + 1, own), beyond:
            if band and band[0] <= longest and band[-1] >= shortest:
                key = self, recommended.family, recommended.design, recommended.effort.proofs, band
                found |= recommended.rows.memo.get_or_make(key, partial(self._leaders, recommended, band))
        found |= {own: _scored(replace(recommended, trace=()), recommended)} if own else {}
        return {length: found[length] for length in sorted(found) if length <= longest}

    def _leaders(self, recommended: Selection, band: range) -> dict[int, Leader]:
        if len(gross := recommended.family.gross_outliers(recommended.rows.sample)):
            kept = np.delete(np.arange(len(recommended.rows)), gross)
            recommended = replace(recommended, rows=recommended.rows.take(kept))
        rows, family, own = recommended.rows, recommended.family, length_of(recommended.specification)
        start, best = replace(recommended, trace=()), dict[int, Leader]()

        def enter(proposals: Iterator[Selection]) -> None:
            for proposal in proposals:
                new, length = _scored(proposal, recommended), length_of(proposal.specification)
                best[length] = min(best.get(length, new), new, key=lambda leader: leader[:2])

        def on(working: Rows, design: Specification) -> Selection:
            return self.decorrelate(Selection(working, HASTY, design=design))

        if family.searched_directly:
            enter(self._proposals(start, band))
        else:
            enter(self._proposals(on(first := working_at(rows, family, start.design), start.specification), band))
            # A sample of a long table is enough to tell which few predictors lead.
            lender = rows.thinned.borrowing() if rows.thinned is not rows else lending(rows, first)
        # Working rows misjudge models far from their own fit, so the short ones are sought again near theirs.
        for length in [] if family.searched_directly else [n for n in band if n < own and n.bit_count() == 1]:
            if length in best:
                near = on(searched_rows(lender, lender.solution(family, best[length].design)), best[length].design)
                enter(self._proposals(near, range(band.start, min(2 * length, band.stop))))
        return {length: leader for length, leader in best.items() if length in band}

    def _proposals(self, start: Selection, band: range) -> Iterator[Selection]:
        # A short model is often found by way of one that is a term longer, and any model by adding interactions.
        spare = self.interactions.policy.most_interactions if self.interactions else 0
        lengths = range(max(band.start - spare - 1, 1), band.stop + (band.start == 1))
        near = start.specification if band.start > 1 else Specification((), ())
        for additive in self.curves.each(start, lengths, near):
            yield additive
            if self.interactions and length_of(additive.specification) < band[-1]:
                yield from self.interactions.each(additive)


def _scored(proposal: Selection, recommended: Selection) -> Leader:
    rows, family, design, steps = recommended.rows, recommended.family, proposal.specification, proposal.trace
    if family.searched_directly:
        separated, loss = False, rows.count * math.log(max(rows.thinned.projection(design).rss, 1e-300))
    else:  # the working rows only propose, so nothing is proven
        base = rows.solution(family, recommended.design)
        fit, steps = rows.solution(family, design, base), tuple(replace(step, proven=None) for step in steps)
        separated, loss = fit.separated and not base.separated, -base.family.gain(base, fit)
    return Leader(separated, loss + proposal.penalty, design, proposal.penalty, steps)


@dataclass(frozen=True, eq=False)
class OfLength:
    """Follows the recommendation's stages, and takes the best model of at most so many terms.

    With `exactly`, it takes the longest that is allowed, even if a shorter one scores better. Its step has the outcome
    'at_most' or 'exactly', and the number of terms.
    """

    lengths: Lengths
    terms: int
    exactly: bool = False

    def __call__(self, selection: Selection) -> Selection:
        own = length_of(selection.specification)
        if own == self.terms or (own < self.terms and not self.exactly):
            return selection
        leaders = [*self.lengths(selection, self.terms if self.exactly else 1, self.terms).values()]
        if not leaders:
            raise InputError(f"The predictors that must be kept need more terms than {self.terms}. Allow more terms.")
        best = leaders[-1] if self.exactly else min(leaders, key=lambda leader: leader[:2])
        earlier = (step for step in selection.trace if step.stage not in ("curves", "interactions"))
        chosen = replace(selection, design=best.design, penalty=best.penalty, trace=(*earlier, *best.steps))
        return chosen.noting("length", "exactly" if self.exactly else "at_most", value=self.terms)
