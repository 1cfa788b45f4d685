"""For a response with ordered levels: how their shares move, and the thresholds between them."""

from itertools import pairwise

from quasireport.language import percent, significant
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.study import Section

# What page one has room for. Further levels are pooled with their neighbours.
_PREDICTORS, _COLUMNS = 2, 11


class LevelTables(Section):
    def shares(self, *, leading: bool) -> TableBlock | None:
        """At the two ends of each typical contrast: for the leading predictors, or for the others."""
        t, words = self.t, AssociationWords(self.study)
        found = [(entry, entry.typical) for entry in self.evidence.associations if entry.typical and entry.shares]
        first = _PREDICTORS if self.study.has("decision") else 0
        if not (found := found[:first] if leading else found[first:]):
            return None
        levels = [*found[0][0].shares]
        size = -(-len(levels) // _COLUMNS)
        pools = [levels[start : start + size] for start in range(0, len(levels), size)]
        rows: list[list[Cell]] = [
            [
                t("shares.setting", name=self.names.brief(entry.variable), at=words.value(entry.variable, at)),
                *(percent(sum(entry.shares[level][end] for level in pool)) for pool in pools),
            ]
            for entry, shift in found
            for end, at in enumerate((shift.start, shift.end))
        ]
        header = [t("shares.pooled", first=a, last=b[-1]) if b else t.show(a) for a, *b in pools]
        key = "shares" if leading else "shares-more"
        return self.tabulated(key, "shares.title", ["predictor", *header], rows, sortable=False)

    @property
    def thresholds(self) -> TableBlock | None:
        t, figures = self.t, self.model.estimator.figures(self.model.solution)
        if "thresholds" not in figures:
            return None
        digits, pairs = self.study.typeset.rounding(self.model).digits, pairwise(figures["labels"])
        rows: list[list[Cell]] = [
            [t("shares.between", lower=lower, upper=upper), significant(threshold, digits, trim=True)]
            for (lower, upper), threshold in zip(pairs, figures["thresholds"], strict=True)
        ]
        header, note = ("between", "shares.threshold"), t("shares.thresholds_note")
        return self.tabulated("thresholds", "shares.thresholds", header, rows, note, sortable=False)
