"""Each predictor's coefficient, slope and curve."""

from collections import Counter
from dataclasses import replace

from quasireport.families.common.fit import Estimate
from quasireport.language import Interval, Text, fixed, join, p_value, see, significant, span, with_interval
from quasireport.report.figures.curves import EffectFigures
from quasireport.report.layout.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.mathematics.nodes import as_text
from quasireport.report.sections.decision import DecisionSection
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.calculator import Calculator, calculator_of
from quasireport.report.wording.levels import LevelTables
from quasireport.report.wording.study import Section, available

_NAMED_ROWS, _COEFFICIENTS_ON_A_PAGE = 40, 24


class EffectsSection(Section):
    def __init__(self, first_page: DecisionSection) -> None:
        super().__init__(first_page.study)
        self._first_page = first_page

    def _estimate(self, estimate: Estimate) -> list[Cell]:
        """With its standard error. An effect's interval is given once, with its sentence."""
        return [significant(estimate.estimate), None if self.model.fit.perfect else significant(estimate.std_error)]

    @property
    def calculator(self) -> Calculator | Text | None:
        return calculator_of(self.study)

    @property
    def figure(self) -> FigureBlock | None:
        first = self._first_page.figure if self.study.has("decision") else None
        return EffectFigures(self.study).further([plot.key for plot in first.plots] if first else [])

    @property
    def details(self) -> TableBlock:
        words = AssociationWords(self.study)
        told = (found for found in self.evidence.associations if self.evidence.subject in (None, found.variable))
        rows = [(self.names(found.variable), words.details(found)) for found in told]
        response = self.names.brief(self.study.sample.response.name)
        header = ("predictor", self.t("column.association", response=response))
        return self.tabulated("details", "effects.details", header, [row for row in rows if row[1]], sortable=False)

    @property
    def in_words(self) -> TableBlock | None:
        """Of the predictors that the first page has no room for. An adjuster's would be taken for its effect."""
        if self.evidence.subject:
            return None
        shown = self.study.leading_effects
        table = AssociationWords(self.study).table("in-words-more", self.evidence.associations[shown:])
        return replace(table, title=self.t("effects.smaller")) if shown else table

    @property
    def reference(self) -> list[TableBlock | None]:
        tables, whole = LevelTables(self.study), self.coefficients
        long = len(whole.rows) > _COEFFICIENTS_ON_A_PAGE
        every = replace(whole, title=self.t("terms.all_coefficients")) if long else None
        own = [tables.thresholds, tables.shares(leading=False)]
        return [every, *own, self.slopes, self.parts, self.two_term_tests]

    @property
    def slopes(self) -> TableBlock:
        t, transformed = self.t, self.study.sample.response.transformed
        rows: list[list[Cell]] = [
            [
                self.names.brief(name),
                self.study.typeset.transform(effect.transform),
                fixed(effect.nonlinearity, 3),
                fixed(effect.arc_nonlinearity, 3),
                *(self._estimate(effect.slope) if effect.slope else [None] * 2),
                Interval(*map(significant, effect.local_slopes)) if effect.nonlinearity else None,
                *([significant(effect.original_slope) if effect.slope else None] if transformed else []),
            ]
            for name, effect in self.model.effects.items()
        ]
        header = ("predictor", "transform", "nc", "arc", "slope", "std_error", "local", *["original"] * transformed)
        response = self.names.brief(self.study.sample.response.name)
        note = t.sentences(
            t("effects.introduction", response=self.study.response),
            t("effects.slopes_note"),
            self.study.u_note([self.model]),
            t("effects.steep_note") if self.evidence.parts else None,
            t("effects.original_note", response=response) if transformed else None,
        )
        return self.tabulated("slopes", "effects.slopes", header, rows, note)

    @property
    def no_curve(self) -> list[Text]:
        reasons = self.model.no_curve.items()
        return [join([self.names(name), self.t(f"slope.no_curve.{reason}")], ": ") for name, reason in reasons]

    @property
    def parts(self) -> TableBlock:
        """The parts of a curve that turns are its monotone pieces, each with a nonlinearity of its own."""
        effects = self.model.effects
        turning = any(effects[name].turning_points for name in self.evidence.parts)
        rows: list[list[Cell]] = []
        for name, parts in self.evidence.parts.items():
            pieces = {piece[:2]: fixed(piece.nonlinearity, 3) for piece in effects[name].pieces}
            for part in parts:
                head: list[Cell] = [self.names.brief(name), span(part.low, part.high), part.rows]
                rows.append(head + [pieces.get(part[:2])] * turning + self._estimate(part.slope))
        header = ["predictor", "part", "rows", *["nc"] * turning, "average_slope", "std_error"]
        return self.tabulated("parts", "effects.parts", header, rows)

    @property
    def leading_coefficients(self) -> TableBlock:
        """As many as one page has room for. The terms with the most coefficients are left to the appendix."""
        whole, terms = self.coefficients, [c.variables for c in self.model.design.coefficients]
        if len(terms) <= _COEFFICIENTS_ON_A_PAGE:
            return whole
        sizes = Counter(terms)
        while sizes.total() > _COEFFICIENTS_ON_A_PAGE:
            del sizes[max(reversed(sizes), key=sizes.__getitem__)]
        rows = [row for row, term in zip(whole.rows, terms, strict=True) if term in sizes]
        rest = self.t("terms.some_coefficients", count=len(terms) - len(rows))
        note = self.t.sentences(rest, see("table:coefficients"), whole.note)
        return replace(whole, key="coefficients-leading", rows=rows, note=note)

    @property
    def coefficients(self) -> TableBlock:
        t, model = self.t, self.model
        functions, numbers = self.study.typeset.functions(model), self.study.typeset.rounding(model).coefficients
        # Once the bootstrap has given an effect its interval, a narrower one must not stand beside that.
        with_intervals = not (self.study.stability or model.fit.perfect)
        rows: list[list[Cell]] = []
        for c, found, number in zip(model.design.coefficients, model.estimates, numbers, strict=True):
            symbols = [as_text(functions[part.name]) for part in c.product or (c,) if part.name in functions]
            term = join([*symbols, self.study.typeset.coefficient(c)], ": ")
            interval = with_interval(found.estimate, found.lower, found.upper)[1] if with_intervals else None
            rows.append([term, number, self._estimate(found)[1], interval, fixed(found.t, 2), p_value(found.p)])
        references = []
        for factor in model.design.factors:
            coded = {c.level for c in model.design.coefficients if c.factor == factor.name}
            if len(others := [level for level in factor.levels if level not in coded]) == 1:
                references.append(self.names.level(factor.name, others[0]))
        note = t.sentences(
            t("effects.references", levels=t.clauses(references)) if references else None,
            None if model.fit.perfect else self.study.standard_errors,
            t("effects.after_search") if self.study.searched and not model.fit.perfect else None,
        )
        header = ("term", "estimate", "std_error", "usual_interval", "t", "p")
        return self.tabulated("coefficients", "effects.coefficients", header, rows, note, optional=["usual_interval"])

    @property
    def robust(self) -> Text | None:
        if self.model.robust is None:
            return None
        return self.t.sentences(
            self.study.down_weighted(_NAMED_ROWS), self.t("robust.contest") if self.contest else None
        )

    @property
    def robust_coefficients(self) -> TableBlock | None:
        if self.model.robust is None:
            return None
        model, rows = self.model, list[list[Cell]]()
        for term, *fits in zip(model.design.coefficients, model.least_squares.estimates, model.estimates, strict=True):
            cells = (cell for fit in fits for cell in self._estimate(fit))
            rows.append([self.study.typeset.coefficient(term), *cells])
        header = ("term", "least_squares", "std_error", "robust", "std_error")
        return self.tabulated("robust", "robust.coefficients", header, rows)

    @property
    def two_term_tests(self) -> TableBlock | None:
        if not (tests := available(self.evidence.two_term_tests)):
            return None
        t = self.t
        doubts = {s.variable: t(f"second_term.{s.grade}") for s in self.evidence.second_terms if s.grade != "strong"}
        rows: list[list[Cell]] = [
            [
                self.names.brief(test.variable),
                self.study.typeset.transform(" + ".join(a.name for a in test.terms)),
                test.pairs,
                significant(test.r2_gain, 2),
                p_value(test.p),
                doubts.get(test.variable) or t("common.yes" if test.significant else "common.no"),
            ]
            for test in tests
        ]
        header = ("predictor", "best_pair", "pairs", "r2_gain", "p", "significant")
        note = t.sentences(
            t("second_term.method"),
            t("second_term.note", level=significant(tests[0].level, 2, trim=True)),
            self.study.u_note(terms=[term for test in tests for term in test.terms]),
        )
        return self.tabulated("two-terms", "second_term.title", header, rows, note)
