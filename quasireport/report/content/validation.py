"""What resampling says: whether the choice is stable, and whether it predicts new rows."""

import math
from functools import cached_property

from quasireport.evidence import Plan, Score, Unavailable
from quasireport.families.calibration import Calibration
from quasireport.language import Interval, Number, Text, name, percent, r_squared, significant, with_interval
from quasireport.report.content.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.content.figures import resampling
from quasireport.report.content.study import Section

# More would not fit a page. The table has them all.
_MOST_BARS = 30
_SETTLED = 0.95


class ValidationSection(Section):
    @property
    def skipped(self) -> Text | None:
        return self.t("validation.quick") if self.evidence.quick else None

    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.transforms, self.study.link.calibration_table(self._calibration)]

    @property
    def _calibration(self) -> Calibration | None:
        return self.study.validation.calibration if self.study.validation else None

    @property
    def calibration(self) -> Text | None:
        return self.study.link.calibration(self._calibration)

    def _limits(self, plan: Plan, kind: str) -> list[Text | None]:
        """Where the resampling fell short of repeating the whole analysis."""
        t = self.t
        return [
            *(t(key) for step in plan.held_fixed if (key := f"plan.{kind}.{step}") in t),
            t(f"plan.unproven_{kind}", n=plan.unproven, budget=plan.budget) if plan.unproven else None,
            t("plan.subsample", n=plan.subsample) if plan.subsample else None,
        ]

    def _unit(self, plan: Plan, kind: str) -> Text | None:
        if plan.unit == "rows":
            return None
        key = plan.unit if plan.column else "row_order"
        return self.t(f"plan.{kind}.{key}", column=name(plan.column or ""), n=plan.units)

    @property
    def stability(self) -> Text:
        t, found = self.t, self.evidence.stability
        if isinstance(found, Unavailable):
            return t("stability.unavailable", reason=found.words(t))
        settled = [entry.bends.get(entry.bend, 0) >= _SETTLED for entry in found.predictors]
        return t.sentences(
            t("stability.method", n=found.draws),
            self._unit(found.plan, "draws"),
            t("stability.same_model", share=percent(found.same_model)),
            t("stability.neighbours") if found.same_model < 0.5 and "pick" not in found.plan.held_fixed else None,
            t("stability.same_scale", share=percent(found.same_scale)) if self.model.response_transform else None,
            *(
                t("stability.interaction", first=self.names.brief(a), second=self.names.brief(b), share=percent(share))
                for a, b, share in found.interactions
            ),
            t("stability.settled" if all(settled) else "stability.others_settled") if any(settled) else None,
            t("stability.failed", n=found.failed) if found.failed else None,
            *self._limits(found.plan, "draws"),
        )

    @cached_property
    def bends_figure(self) -> FigureBlock | None:
        found = self.study.stability
        entries = [entry for entry in found.predictors if entry.transforms] if found else []
        # Where every draw agrees with the model, the bars would all be alike.
        entries = [entry for entry in entries if entry.bends.get(entry.bend, 0) < _SETTLED]
        return resampling.bends_figure(self.study, entries) if 0 < len(entries) <= _MOST_BARS else None

    @property
    def transforms(self) -> TableBlock | None:
        if not (found := self.study.stability):
            return None
        t = self.t

        def shown(transform: str | None) -> Text:
            return t("common.dropped") if transform is None else self.study.typeset.transform(transform)

        rows: list[list[Cell]] = []
        for entry in filter(lambda entry: entry.transforms, found.predictors):
            others = [share for share in entry.transforms if share.transform != entry.transform]
            listed = [t("stability.share", transform=shown(s.transform), share=percent(s.share)) for s in others]
            same = percent(entry.share), percent(entry.bends.get(entry.bend, 0)) if entry.bend else None
            rows.append([self.names.brief(entry.variable), shown(entry.transform), *same, t.clauses(listed)])
        for factor, share in found.factors.items():
            if share < 1:
                term = self.study.terms_of(self.model)[factor]
                kept = term != t("common.dropped")
                rows.append([self.names.brief(factor), term, percent(share if kept else 1 - share), None, ""])
        header = self.headers("predictor", "transform", "same_transform", "same_bend", "other_transforms")
        return TableBlock("stability", t("stability.transforms"), header, rows)

    @property
    def intervals(self) -> TableBlock | None:
        if not (found := self.study.stability):
            return None
        rows: list[list[Cell]] = []
        for entry in found.predictors:
            if entry.slope and not math.isnan(entry.lower):
                k, usual = with_interval(entry.slope.estimate, entry.slope.lower, entry.slope.upper)
                wide = Interval(significant(entry.lower, k.digits), significant(entry.upper, k.digits))
                rows.append([self.names.brief(entry.variable), k, usual, wide])
        header = self.headers("predictor", "slope", "usual_interval", "selection_interval")
        return TableBlock("intervals", self.t("stability.intervals"), header, rows, self.t("stability.intervals_note"))

    @property
    def validation(self) -> Text:
        t, found = self.t, self.evidence.validation
        if isinstance(found, Unavailable):
            return t("validation.unavailable", reason=found.words(t))
        return t.sentences(
            t("validation.method" if self.contest else "validation.method_formula", n=found.folds),
            self._unit(found.plan, "folds"),
            t("validation.absolute") if found.loss == "absolute" else None,
            t("validation.unscored", n=found.unscored) if found.unscored else None,
            *self._limits(found.plan, "folds"),
        )

    @property
    def verdict(self) -> Text | None:
        if not (found := self.study.validation):
            return None
        t, chosen = self.t, found.chosen
        key = "predictive" if found.predictive else "not_predictive"
        overall = t(f"validation.{key}", r2=r_squared(chosen.r2), error=significant(chosen.r2_std_error, 2))
        rows = self.study.rows(found.wild_rows)
        wild = t("validation.wild", r2=r_squared(found.tame.r2), **rows) if found.tame else None
        scaled = found.on_model_scale
        on_scale = t("validation.on_scale", response=self.study.response, r2=r_squared(scaled.r2)) if scaled else None
        if found.curvature is None:
            return t.sentences(overall, wild, on_scale)
        gain, error = _gain(found.curvature_gain, found.curvature_std_error)
        verdict = "pays_absolute" if found.curvature == "pays" and gain.value <= error.value else found.curvature
        compared = t(f"validation.curved_{found.curved}", gain=gain, error=error)
        return t.sentences(overall, compared, t(f"validation.{verdict}"), wild, on_scale)

    def _strategy(self, score: Score) -> Text:
        if score.strategy == "challenger" and self.contest:
            number = [rival.formula for rival in self.contest.challengers].index(score.formula or "") + 1
            return self.t("role.challenger", number=number)
        if score.strategy in ("aic", "bic"):
            best = self.t("role.best", criterion=self.study.criterion(score.strategy))
            return self.study.under(best, self.study.ceiling)
        if score.strategy == "chosen":
            return self.study.role if self.study.rule in ("analyst", "formula") else self.t("role.rule")
        return self.t(f"role.{score.strategy}")

    @property
    def scores(self) -> TableBlock | None:
        if not (found := self.study.validation):
            return None
        rows: list[list[Cell]] = []
        for score in found.scores:
            errors = {"mean_error": significant(score.mae), "rms_error": significant(score.rmse)}
            if found.calibration:
                miss = {} if self.model.estimator.probability else {"mean_error": errors["mean_error"]}
                errors = dict([self.study.link.loss(score.error)]) | miss
            explained = r_squared(score.r2), significant(score.r2_std_error, 2)
            gain = (None, None) if score is found.chosen else _gain(score.gain, score.gain_std_error)
            rows.append([self._strategy(score), *errors.values(), *explained, *gain])
        header = ("model", *errors, "held_out_r2", "std_error", "against_first", "std_error")
        note = self.t(f"validation.note_{found.loss}", response=self.names.brief(self.study.sample.response.name))
        marked = 0 if len(rows) > 1 else None
        return self.tabulated("validation", "validation.scores", header, rows, note, header[-2:], marked_row=marked)


def _gain(gain: float, std_error: float) -> tuple[Number, Number]:
    """Rounded first, because one model fitted in two ways differs from itself by rounding."""
    return significant(round(gain, 9), 2, signed=True), significant(round(std_error, 9), 2)
