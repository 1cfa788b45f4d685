"""What resampling says: whether the choice is stable, and whether it predicts new rows."""

import math

from quasireport.evidence import Plan, Unavailable
from quasireport.families.common.calibration import Calibration
from quasireport.language import Interval, Number, Text, fixed, percent, r_squared, significant
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.shortlist import ShortlistWords
from quasireport.report.wording.study import Section


class ValidationSection(Section):
    @property
    def skipped(self) -> Text | None:
        return self.t("validation.quick") if self.evidence.quick else None

    @property
    def reference(self) -> list[TableBlock | None]:
        if (found := self._calibration) is None:
            return [self.scores, self.choices]
        shown = self._outcome
        rows: list[list[Cell]] = [
            [each.rows, shown(each.predicted), shown(each.observed), Interval(shown(each.lower), shown(each.upper))]
            for each in found.bins
        ]
        header, note = ("rows", "predicted", "observed", "by_chance"), self.t("calibration.note")
        bins = self.tabulated("calibration", "calibration.title", header, rows, note, sortable=False)
        return [self.scores, self.choices, bins]

    def _outcome(self, value: float) -> Number:
        """Where the outcome is yes or no its mean is a probability, whatever the model predicts."""
        return percent(value, 1) if self.study.sample.response.outcomes else self.study.prediction(value)

    @property
    def _calibration(self) -> Calibration | None:
        return self.study.validation.calibration if self.study.validation else None

    @property
    def calibration(self) -> Text | None:
        if (found := self._calibration) is None:
            return None
        figures = {key: significant(getattr(found, key)) for key in ("deviance", "log_loss", "auc", "brier")}
        figures |= {key: self._outcome(getattr(found, key)) for key in ("predicted", "observed")}
        figures |= {key: percent(getattr(found, key), 1) for key in ("zeros", "expected_zeros")}
        return self.t.sentences(
            self.t("family.calibration", **figures),
            self.t("calibration.slope", slope=fixed(found.slope, 2)) if math.isfinite(found.slope) else None,
        )

    def _limits(self, plan: Plan, kind: str) -> list[Text | None]:
        """Where the resampling fell short of repeating the whole analysis."""
        t = self.t
        return [
            *(t(key) for step in plan.held_fixed if (key := f"plan.{kind}.{step}") in t),
            t(f"plan.unproven_{kind}", n=plan.unproven, budget=plan.budget) if plan.unproven else None,
            t("plan.subsample", n=plan.subsample) if plan.subsample else None,
        ]

    @property
    def stability(self) -> Text:
        t, found = self.t, self.evidence.stability
        if isinstance(found, Unavailable):
            return t("stability.unavailable", reason=found.words(t))
        return t.sentences(
            t("stability.method", n=found.draws),
            self.study.kept_together(found.plan, "draws"),
            t("stability.same_model", share=percent(found.same_model)),
            t("stability.neighbours") if found.same_model < 0.5 and "pick" not in found.plan.held_fixed else None,
            t("stability.same_scale", share=percent(found.same_scale)) if self.model.response_transform else None,
            *(
                t("stability.interaction", first=self.names.brief(a), second=self.names.brief(b), share=percent(share))
                for a, b, share in found.interactions
            ),
            t("stability.failed", n=found.failed) if found.failed else None,
            *self._limits(found.plan, "draws"),
        )

    @property
    def choices(self) -> TableBlock | None:
        """For each predictor: how often its transform came back, and the directions of bend."""
        if not (found := self.study.stability):
            return None
        t, terms, rows = self.t, self.study.terms_of(self.model), list[list[Cell]]()
        for entry in found.predictors:
            ranked = sorted(entry.bends.items(), key=lambda item: -item[1])
            bends = (t("stability.share", bend=t(f"bend.{bend}"), share=percent(s)) for bend, s in ranked if s > 0)
            same = percent(entry.share) if entry.transforms else None
            rows.append([self.names.brief(entry.variable), terms[entry.variable], same, t.clauses(bends)])
        for factor, share in found.factors.items():
            same = percent(1 - share if terms[factor] == t("common.dropped") else share)
            rows.append([self.names.brief(factor), terms[factor], same, ""])
        header = ("predictor", "transform", "same_transform", "bends")
        return self.tabulated("stability", "stability.transforms", header, rows, t("stability.intervals_note"))

    @property
    def validation(self) -> Text:
        t, found = self.t, self.evidence.validation
        if isinstance(found, Unavailable):
            return t("validation.unavailable", reason=found.words(t))
        return t.sentences(
            t("validation.method" if self.contest else "validation.method_formula", n=found.folds),
            self.study.kept_together(found.plan, "folds"),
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
        if found.curved != "chosen":
            return t.sentences(overall, wild, on_scale)
        gain, error = _gain(found.curvature_gain, found.curvature_std_error)
        verdict = "pays_absolute" if found.curvature == "pays" and gain.value <= error.value else found.curvature
        compared = None if found.by_name["linear"].explodes else t("validation.curved_chosen", gain=gain, error=error)
        return t.sentences(overall, compared, t(f"validation.{verdict}"), wild, on_scale)

    @property
    def scores(self) -> TableBlock | None:
        if not (found := self.study.validation):
            return None
        rows: list[list[Cell]] = []
        named, wild = [(self.t("role.fitted"), found.chosen)], None
        if listed := self.study.shortlist:
            words = ShortlistWords(self.study, listed)
            entries = sorted(words.distinguished, key=lambda entry: entry is not listed.chosen)
            named = [(words.title(entry), score) for entry in entries if (score := listed.score(entry))] or named
            wild = words.wild(entries)
        if known := found.by_name.get("known_group"):
            named.insert(1, (self.t("role.known_group"), known))
        for title, score in named:
            errors = {"mean_error": significant(score.mae), "rms_error": significant(score.rmse)}
            if found.calibration:
                miss = {} if math.isfinite(found.auc) else {"mean_error": errors["mean_error"]}
                key, share = self.model.estimator.shown_loss
                errors = {key: significant(share * score.error, 4)} | miss
            explained = r_squared(score.r2), significant(score.r2_std_error, 2)
            gain = (None, None) if score is found.chosen else _gain(score.gain, score.gain_std_error)
            rows.append([title, *errors.values(), *explained, *gain])
        header = ("model", *errors, "held_out_r2", "std_error", "against_first", "std_error")
        note = self.t(f"validation.note_{found.loss}", response=self.names.brief(self.study.sample.response.name))
        note, marked = self.t.sentences(note, wild), 0 if len(rows) > 1 else None
        return self.tabulated("validation", "validation.scores", header, rows, note, header[-2:], marked_row=marked)


def _gain(gain: float, std_error: float) -> tuple[Number, Number]:
    """Rounded first, because one model fitted in two ways differs from itself by rounding."""
    return significant(round(gain, 9), 2, signed=True), significant(round(std_error, 9), 2)
