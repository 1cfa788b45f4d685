"""The checks of the model's assumptions, and the rows that matter most."""

import math
from functools import cached_property

from quasireport.evidence import DecisiveRows, Diagnostic, Unavailable
from quasireport.language import Number, Text, fixed, lines, p_value, percent, significant
from quasireport.report.content.blocks import Callout, Cell, FigureBlock, TableBlock
from quasireport.report.content.figures import curves, residuals
from quasireport.report.content.findings import Findings
from quasireport.report.content.study import Section


class DiagnosticsSection(Section):
    @property
    def checks(self) -> TableBlock:
        t, found = self.t, self.evidence.diagnostics
        rows: list[list[Cell]] = [
            [
                lines([t(f"check.{entry.check}.name"), t(f"check.{entry.check}.test")], ": "),
                significant(entry.statistic),
                p_value(entry.p),
                self._size(entry),
                self._verdict(entry),
            ]
            for entry in found.checks
        ]
        level = next((entry.level for entry in found.checks if not math.isnan(entry.level)), None)
        note = t.sentences(
            None if level is None else t("diagnostics.note", level=significant(level, 2, trim=True)),
            t("diagnostics.kept_rows") if found.rows < len(self.study.sample) else None,
            t("diagnostics.order_time", column=self.names(found.time)) if found.time else None,
        )
        header = self.headers("check", "statistic", "p", "size", "verdict")
        return TableBlock("checks", t("diagnostics.checks"), header, rows, note, sortable=False)

    def _size(self, entry: Diagnostic) -> Text | None:
        if math.isnan(entry.size):
            return None

        def shown(value: float) -> Number:
            return percent(value, 1) if entry.check == "functional_form" else significant(value, 2)

        size = self.t(f"check.{entry.check}.size", size=shown(entry.size))
        return lines([size, self.t("check.limit", limit=shown(entry.threshold))], " ")

    def _verdict(self, entry: Diagnostic) -> Text:
        reason = None if entry.unavailable is None else self.study.reason(entry.unavailable)
        return self.t.sentences(self.t(f"verdict.{entry.verdict}", reason=reason), Findings(self.study).remedy(entry))

    @cached_property
    def figure(self) -> FigureBlock | None:
        influence = self.study.influence
        return residuals.residuals_figure(self.study, influence) if influence else None

    @property
    def inflation(self) -> TableBlock | None:
        found = self.evidence.diagnostics.inflation
        if len(found) < 3:  # two predictors share one value, which the checks give
            return None
        rows: list[list[Cell]] = [[self.names.entry(e.variable), e.columns, significant(e.vif)] for e in found]
        header = self.headers("predictor", "coefficients", "vif")
        if not (blocks := any(entry.columns > 1 for entry in found)):
            rows, header = [row[::2] for row in rows], header[::2]
        note = self.t("diagnostics.gvif") if blocks else None
        return TableBlock("inflation", self.t("diagnostics.inflation"), header, rows, note)

    @property
    def influence(self) -> Text:
        t, found = self.t, self.evidence.influence
        if isinstance(found, Unavailable):
            return t("influence.unavailable", reason=self.study.reason(found))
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
        findings = Findings(self.study)
        return self.t.sentences(
            *findings.decisive(found),
            None if found.decides == "choice" else findings.choice_without(found),
            self.t("decisive.masked") if found.masked else None,
        )

    @cached_property
    def decisive_figure(self) -> FigureBlock | None:
        return None if self.study.curve_shown else curves.decisive_figure(self.study)

    @property
    def further_findings(self) -> list[Callout]:
        return Findings(self.study).further

    @property
    def notable(self) -> TableBlock | None:
        if not (found := self.study.influence):
            return None
        points, sample = found.notable, self.model.sample
        observed = sample.y[sample.rows.searchsorted(points.rows)]
        rows: list[list[Cell]] = [
            [
                significant(row, 12, trim=True),
                significant(y, 4),
                significant(fitted, 4),
                fixed(studentised, 2),
                significant(leverage),
                significant(distance, 4 if distance > 100 else 3),
            ]
            for row, y, fitted, studentised, leverage, distance in zip(
                points.rows,
                observed,
                points.fitted,
                points.studentised,
                points.leverage,
                points.cooks_distance,
                strict=True,
            )
        ]
        limits = {"residual": found.outlier_limit, "leverage": found.leverage_limit, "distance": found.cooks_limit}
        header = self.headers("row", "observed", "fitted", "studentised", "leverage", "cook")
        return TableBlock("influence", self.t("influence.notable"), header, rows, self.t("influence.limits", **limits))
