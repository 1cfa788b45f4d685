"""The content of a validation on new rows."""

import math
from functools import partial
from pathlib import Path

from quasireport.language import (
    Interval,
    Language,
    Text,
    code,
    estimates,
    fixed,
    join,
    p_value,
    percent,
    r_squared,
    significant,
    span,
)
from quasireport.monitoring import ExternalValidation
from quasireport.monitoring.reference import COVERAGE
from quasireport.report.figures.actual import actual_figure
from quasireport.report.layout.blocks import VERDICT_TONES, Callout, Cell, Fact, FigureBlock, TableBlock
from quasireport.report.options import DocumentSettings
from quasireport.report.wording.names import Names
from quasireport.report.wording.script import command_line
from quasireport.report.wording.study import Worded, cover_of
from quasireport.version import __version__


class MonitoringContent(Worded):
    def __init__(self, validation: ExternalValidation, options: DocumentSettings) -> None:
        self._found, self._reference, self._sample = validation, validation.reference, validation.sample
        variants, self._options = self._reference.predictor.family.variants, options
        self.t = Language(options.lang, options.templates).reworded(*variants)
        self._names, self._response = Names(self._sample, self.t), self._sample.response.name
        self.cover = cover_of(self.t, options, self._sample, "monitoring.cover")

    @property
    def verdict(self) -> Callout:
        """In the measure that the review's first page led with, where there was one."""
        t, found, reference = self.t, self._found, self._reference
        if not math.isnan(self._auc):
            key, actual, promised = "auc", self._auc, reference.auc
        elif found.quotes_mae:
            key, actual, promised = "miss", found.mae, reference.mae
        else:
            key, actual, promised = "accuracy", found.rmse, reference.rmse
        shown = percent if key == "auc" else partial(self._names.amount, self._response)
        body = t.sentences(
            t(f"monitoring.{key}", rows=found.rows_used, error=shown(actual)),
            None if math.isnan(promised) else t("monitoring.promised", error=shown(promised)),
        )
        return Callout(VERDICT_TONES[found.verdict], t(f"monitoring.verdict.{found.verdict}"), body)

    @property
    def _auc(self) -> float:
        return found.auc if (found := self._found.calibration) else math.nan

    @property
    def figures(self) -> TableBlock:
        t, found, reference = self.t, self._found, self._reference
        means = [percent(mean, 1) for mean in found.means] if found.is_rate else estimates(*found.means)
        figures = {
            "auc": (percent(reference.auc), percent(self._auc)),
            "miss": (significant(reference.mae), significant(found.mae if found.quotes_mae else math.nan)),
            "error": (significant(reference.rmse), significant(found.rmse)),
            "bias": (means[1], means[0]),
            f"share_{reference.loss}": (r_squared(reference.r2), r_squared(found.explained)),
            "coverage": (percent(COVERAGE), percent(found.coverage)),
        }
        rows: list[list[Cell]] = []
        for key, (promised, actual) in figures.items():
            # The check of the errors stands beside the figure that the verdict quotes.
            check = found.checks.get({"miss": "error", "error": ""}.get(key, key) if found.quotes_mae else key)
            if math.isnan(actual.value) or (key == "bias" and not check):
                continue
            label = t(f"monitoring.figure.{'rate' if key == 'bias' and found.is_rate else key}")
            verdict = t("monitoring.broken" if check.failed else "monitoring.kept") if check else ""
            rows.append([label, promised, actual, p_value(check.p) if check else None, verdict])
        header = ("criterion", "monitoring.promise", "monitoring.new", "p", "verdict")
        note = t.sentences(
            t("monitoring.from_held_out" if reference.held_out else "monitoring.from_fit"),
            t("monitoring.tested"),
            t("monitoring.on_scale") if self._sample.response.transformed or self._sample.weights_name else None,
            t("monitoring.robust") if reference.predictor.family.resists_outliers else None,
        )
        return self.tabulated("promise", "monitoring.section.promise", header, rows, note, sortable=False)

    @property
    def figure(self) -> FigureBlock:
        return actual_figure(self.t, self._found, self._names.axis(self._response))

    @property
    def findings(self) -> list[Callout]:
        return [Callout(s.severity, *s.words(self.t, self._names.list(s.variables))) for s in self._found.findings]

    def _term(self, variable: str, level: str | None) -> Text:
        return join([self._names(variable), level or ""], " = ")

    @property
    def unchanged(self) -> Text:
        """What the tables leave out, since they list only changes."""
        t, slopes, drifts = self.t, self._found.slope_changes, self._found.drifts
        untested = [self._term(entry.variable, entry.level) for entry in slopes if math.isnan(entry.p)]
        counts = {
            "effects": (sum(not entry.changed for entry in slopes) - len(untested), len(slopes)),
            "predictors": (sum(not (entry.drifted or math.isnan(entry.fitted)) for entry in drifts), len(drifts)),
        }
        said = [t(f"monitoring.steady.{key}", n=n, total=total) for key, (n, total) in counts.items() if n]
        return t.sentences(*said, t("monitoring.steady.untested", names=t.list(untested, 6)) if untested else None)

    @property
    def drift(self) -> TableBlock:
        t, spans, rows = self.t, {column.name: column for column in self._sample.numeric}, list[list[Cell]]()
        for entry in (entry for entry in self._found.drifts if entry.drifted or entry.outside):
            column = spans.get(entry.variable)
            means = estimates(entry.fitted, entry.new) if column else [percent(entry.fitted), percent(entry.new)]
            fitted = span(column.low, column.high) if column else None
            shift = fixed(entry.shift, 2, signed=True)
            rows.append([self._term(entry.variable, entry.level), *means, shift, fitted, entry.outside])
        header = ("predictor", *(f"monitoring.drift.{key}" for key in ("fitted", "new", "shift", "range", "outside")))
        return self.tabulated("drift", "monitoring.drift.title", header, rows, t("monitoring.drift.note"))

    @property
    def slopes(self) -> TableBlock:
        t, rows = self.t, list[list[Cell]]()
        for entry in (entry for entry in self._found.slope_changes if entry.changed):
            signed, refit, *ends = estimates(entry.signed, entry.refit, entry.lower, entry.upper)
            rows.append([self._term(entry.variable, entry.level), signed, refit, Interval(*ends)])
        header = ("predictor", *(f"monitoring.refit.{key}" for key in ("signed", "new", "interval")))
        predictor = self._reference.predictor
        link, left_side = predictor.mean.link, code(predictor.formula.partition("~")[0].strip())
        note = t("monitoring.refit.note", scale=t(f"monitoring.refit.link.{link.name}") if link else left_side)
        return self.tabulated("refit", "monitoring.refit.title", header, rows, note)

    @property
    def facts(self) -> list[Fact]:
        t, sample, reference = self.t, self._sample, self._reference
        facts = {
            "monitoring.model": code(reference.predictor.formula),
            "monitoring.result": reference.path and Path(reference.path).name,
            "monitoring.fitted_rows": reference.rows,
            "monitoring.conditions": t.list(map(code, reference.filters)),
            "monitoring.rows": t("monitoring.rows_of", used=sample.size, total=sample.rows_read),
            "reproduction.file_hash": sample.reading and code(sample.reading.sha256),
            "reproduction.versions": f"quasireport {__version__}",
        }
        return [Fact(t(key), value) for key, value in facts.items() if value]

    @property
    def removed(self) -> TableBlock:
        t, rows = self.t, list[list[Cell]]()
        for entry in self._sample.table.preparation.filters:
            option = code(f"--{entry.option.replace('_', '-')} {entry.text}")
            rows.append([join([option, entry.reason or ""], ": "), entry.removed])
        for flag, count in self._found.new_rows.removed.items():
            reason, _, column = flag.partition(": ")
            key = "monitoring.removed." + ("domain" if reason.startswith("outside") else reason.replace(" ", "_"))
            rows.append([join([t(key), column], ": "), count])
        note = t("monitoring.removed.note")
        return self.tabulated("removed", "monitoring.removed.title", ("reason", "rows"), rows, note)

    @property
    def command(self) -> str | None:
        return command_line(self._options.command) if self._options.command else None

    @property
    def signed(self) -> Text:
        verdict = self.t(f"monitoring.verdict.{self._found.verdict}")
        return self.t("monitoring.statement", title=self.cover.title, date=self._options.date, verdict=verdict)
