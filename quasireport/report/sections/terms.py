"""The tests of whole terms, and the factors' adjusted means with their differences."""

import math

from quasireport.evidence.effects.contrasts import Given
from quasireport.language import Text, fixed, join, p_value, with_interval
from quasireport.models.term_tests import TermTest
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.study import Section


class TermsSection(Section):
    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.means, self.pairs]

    def _term(self, found: TermTest) -> Text:
        parts = (join(map(self.names.brief, part), ", ") for part in found.parts)
        name = join(parts, " × ")
        return name if found.in_model else self.t("terms.left_out", term=name)

    @property
    def tests(self) -> TableBlock | None:
        if self.model.fit.perfect:
            return None
        t, tests = self.t, self.evidence.term_tests
        chi, rows = math.isinf(self.model.fit.df_inference), list[list[Cell]]()
        for found in tests:
            f, df, denominator, p = found.test
            second = None if chi else fixed(denominator, int(denominator % 1 > 0))
            rows.append([self._term(found), df, second, fixed(f * df if chi else f, 2), p_value(p)])
        tested = {name for found in tests for part in found.parts for name in part}
        untested = [name for name in self.study.sample.predictors if name not in tested]
        note = t.sentences(
            t("terms.note"),
            t("terms.contained") if any(len(found.parts) > 1 and found.in_model for found in tests) else None,
            None if all(found.in_model for found in tests) else t("terms.left_out_note"),
            t("terms.untested", names=self.names.list(untested)) if untested else None,
            t("terms.no_test") if any(math.isnan(found.test.p) for found in tests) else None,
        )
        header = ("term", "terms.df", "terms.denominator", "terms.chi" if chi else "terms.f", "p")
        return self.tabulated("term-tests", "terms.title", header, rows, note, ["terms.denominator"], sortable=False)

    def _level(self, variable: str, value: float | str) -> Text | str:
        return value if isinstance(value, str) else AssociationWords(self.study).value(variable, value)

    def _where(self, given: Given) -> Text | None:
        said = (self.names.level(v, self._level(v, x)) for v, x in given.items())
        conditional = any(pair.given for found in self.evidence.adjusted_levels for pair in found.differences)
        return self.t.clauses(said) or (self.t("terms.overall") if conditional else None)

    @property
    def means(self) -> TableBlock:
        """The cells of two factors are listed once, within the less important one."""
        t, family, response = self.t, self.model.estimator, self.study.sample.response.name
        unit, rows, listed = self.study.prediction_unit, list[list[Cell]](), set[tuple[str, str]]()
        for variable, given, means, _ in self.evidence.adjusted_levels:
            if not any((other, variable) in listed for other in given):
                listed |= {(variable, other) for other in given}
                counted = all(self.model.margins[other].levels for other in given)
                for level, count, *figures in means:
                    head = [self.names.brief(variable), self._where(given), self._level(variable, level)]
                    rows.append([*head, count if counted else None, *with_interval(*(unit * x for x in figures))])
        mean = self.names.axis(response) if family.additive_errors else t("plot.axis.mean")
        header = ("predictor", "terms.where", "terms.level", "rows", mean, "usual_interval")
        note = t.sentences(t("terms.means_note"), t("terms.cells_note") if listed else None)
        return self.tabulated("means", "terms.means", header, rows, note, ["terms.where"], sortable=False)

    @property
    def pairs(self) -> TableBlock:
        """The one difference of two levels over all the rows is told in words, and not again."""
        t, rows, apart = self.t, list[list[Cell]](), False
        for variable, within, _, differences in self.evidence.adjusted_levels:
            for start, end, given, change, p in differences if within or len(differences) > 1 else ():
                levels, apart = [self._level(variable, at) for at in (end, start)], apart or math.isnan(change.estimate)
                head = [self.names.brief(variable), self._where(given)]
                rows.append([*head, *levels, *with_interval(*change[:3]), p_value(p)])
        heading = AssociationWords(self.study).heading("level_difference")
        header = ("predictor", "terms.where", "terms.level", "terms.against", heading, "terms.interval", "terms.p")
        note = t.sentences(
            t("terms.pairs_note"),
            None if self.model.mean.is_linear else t("terms.pairs_scale"),
            t("effects.levels_apart") if apart else None,
        )
        return self.tabulated("pairs", "effects.levels", header, rows, note, ["terms.where"], sortable=False)
