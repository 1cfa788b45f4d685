"""The checks of the model's assumptions, and the rows that matter most."""

import math
from functools import cached_property

from quasireport.arrays import Floats
from quasireport.evidence import DecisiveRows, Diagnostic, Unavailable
from quasireport.language import Number, Text, fixed, join, p_value, percent, see, significant
from quasireport.report.figures import residuals
from quasireport.report.layout.blocks import Callout, Cell, FigureBlock, TableBlock
from quasireport.report.wording.reservations import callouts_of
from quasireport.report.wording.study import Section

_BESIDE_A_NAMED_ROW = 3


class DiagnosticsSection(Section):
    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.checks, self.named_rows, self.notable, self.inflation]

    @property
    def tally(self) -> Text:
        verdicts = [entry.verdict for entry in self.evidence.diagnostics.checks if not math.isnan(entry.size)]
        said = self.t("diagnostics.tally", failed=verdicts.count("failed"), count=len(verdicts))
        return self.t.sentences(said if verdicts else None, see("table:checks"))

    @property
    def checks(self) -> TableBlock:
        t, found = self.t, self.evidence.diagnostics
        rows: list[list[Cell]] = [
            [
                t("common.with_unit", name=t(f"check.{entry.check}.name"), unit=t(f"check.{entry.check}.test")),
                p_value(entry.p),
                self._size(entry),
                t("verdict.failed") if entry.verdict == "failed" else entry.words(t),  # the finding has the remedy
            ]
            for entry in found.checks
        ]
        level = next((entry.level for entry in found.checks if not math.isnan(entry.level)), None)
        note = t.sentences(
            None if level is None else t("diagnostics.note", level=significant(level, 2, trim=True)),
            t("diagnostics.kept_rows") if found.rows < len(self.study.sample) else None,
            t("diagnostics.order_time", column=self.names(found.time)) if found.time else None,
        )
        header = ("check", "p", "size", "verdict")
        return self.tabulated("checks", "diagnostics.checks", header, rows, note, sortable=False)

    def _size(self, entry: Diagnostic) -> Text | None:
        if math.isnan(entry.size):
            return None

        def shown(value: float) -> Number:
            return percent(value, 1) if entry.check in ("functional_form", "zeros") else significant(value, 2)

        size = self.t(f"check.{entry.check}.size", size=shown(entry.size))
        return join([size, self.t("check.limit", limit=shown(entry.threshold))], " ")

    @property
    def figure(self) -> FigureBlock | None:
        influence = self.study.influence
        return residuals.residuals_figure(self.study, influence) if influence else None

    @property
    def inflation(self) -> TableBlock | None:
        found = self.evidence.diagnostics.inflation
        if len(found) < 3:  # two predictors share one value, which the checks give
            return None
        blocks = any(entry.columns > 1 for entry in found)
        rows = [(self.names(e.variable), e.columns if blocks else None, significant(e.vif)) for e in found]
        header, note = ("predictor", "coefficients", "vif"), self.t("diagnostics.gvif") if blocks else None
        return self.tabulated("inflation", "diagnostics.inflation", header, rows, note, optional=["coefficients"])

    @property
    def influence(self) -> Text:
        t, found = self.t, self.evidence.influence
        if isinstance(found, Unavailable):
            return t("influence.unavailable", reason=found.words(t))
        return t.sentences(
            t("influence.method"),
            None if found.decisive else t("influence.none"),
            t("influence.numbering"),
            t("influence.sole", **self.study.rows(found.sole_rows)) if found.sole_rows else None,
        )

    @property
    def decisive(self) -> list[Text]:
        influence = self.study.influence
        return [self._decisive(found) for found in influence.decisive] if influence else []

    def _decisive(self, found: DecisiveRows) -> Text:
        t, rows = self.t, self.study.rows(found.rows)
        said = [t("decisive.rows", **rows)]
        if found.shared_value is not None:
            value = self.study.at(found.variables[0], found.shared_value)
            said.append(t("decisive.shared", name=self.names.brief(found.variables[0]), value=value, **rows))
        for reversal in found.reversals[:2] if found.decides == "direction" else ():
            before, after = (significant(value, signed=True) for value in (reversal.before, reversal.after))
            key = "slope" if reversal.what == "slope" else "opens_up" if reversal.after > 0 else "opens_down"
            said.append(t(f"decisive.{key}", name=self.names.brief(reversal.variable), before=before, after=after))
        if found.lead is not None and found.lead_without is not None:
            said.append(t("decisive.lead", before=fixed(found.lead, 2), after=fixed(found.lead_without, 2), **rows))
        if found.choice_without is not None:
            changes = self.study.changes(self.model, found.choice_without, 1)
            said.append(t("decisive.other_choice" if changes else "decisive.same_choice", changes=changes, **rows))
        return t.sentences(*said, t("decisive.masked") if found.masked else None)

    def _row(self, row: int) -> list[Cell]:
        """Its name, its response and its prediction."""
        name, at = self.study.row_names(row), self.model.sample.rows.searchsorted(row)
        return [
            f"{row}: {name.removesuffix(f' ({row})')}" if name else str(row),
            significant(self.model.sample.observed[at], 4, trim=True),
            significant(self._predictions[at], 4),
        ]

    @cached_property
    def _predictions(self) -> Floats:
        return self.model.fitted_means

    @property
    def named_rows(self) -> TableBlock:
        sample, named = self.study.sample, self.study.named_rows
        concerned = [name for finding in self.evidence.findings if finding.rows for name in finding.variables]
        ranked = [*concerned, *(entry.variable for entry in self.evidence.associations), *sample.predictors]
        shown = [name for name in dict.fromkeys(ranked) if name in sample.predictors][:_BESIDE_A_NAMED_ROW]
        levels = {factor.name: factor.levels for factor in sample.factors}

        def cell(name: str, row: int) -> Cell:
            value = sample.columns[name][sample.rows.searchsorted(row)]
            return levels[name][value] if name in levels else self.study.at(name, value)

        rows = [[*self._row(row), *(cell(name, row) for name in shown)] for row in named]
        header = self.headers("row", "observed", "fitted", *map(self.names.brief, shown))
        note = self.t("influence.named_some") if len(shown) < len(sample.predictors) else None
        return self.tabulated("named-rows", "influence.named", header, rows, note)

    @property
    def further_findings(self) -> list[Callout]:
        return callouts_of(self.study)[self.study.leading_findings :]

    @property
    def notable(self) -> TableBlock | None:
        if not (found := self.study.influence):
            return None
        points = found.notable
        measures = zip(points.rows, points.studentised, points.leverage, points.cooks_distance, strict=True)
        rows = [
            [*self._row(row), fixed(residual, 2), significant(leverage), significant(cook, 4 if cook > 100 else 3)]
            for row, residual, leverage, cook in measures
        ]
        limits = {"residual": found.outlier_limit, "leverage": found.leverage_limit, "distance": found.cooks_limit}
        header = ("row", "observed", "fitted", "studentised", "leverage", "cook")
        return self.tabulated("influence", "influence.notable", header, rows, self.t("influence.limits", **limits))
