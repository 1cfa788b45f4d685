"""A paragraph of methods for a paper. It says what was done for this model, and refers to nothing in the document."""

from collections.abc import Iterator

from quasireport.families.family import Family
from quasireport.language import Text, as_typed, join, name
from quasireport.report.wording.study import Section
from quasireport.terms.specification import Specification
from quasireport.version import __version__

Said = Iterator[Text | None]
_NAMED = 12


def family_key(family: Family) -> str:
    """Of the sentence that names the family, and any method by which it resists outliers."""
    return "methods.family.{family}_{robust}".format_map(family.options).removesuffix("_None")


class MethodsSection(Section):
    @property
    def paragraph(self) -> Text:
        parts = self._rows(), self._model(), self._selection(), self._inference(), self._validation()
        software = self.t("methods.software", version=__version__)
        return self.t.sentences(*(sentence for part in parts for sentence in part), software)

    def _rows(self) -> Said:
        t, sample = self.t, self.study.sample
        filtered = sample.table.preparation.rows_removed
        lost = sample.rows_read - filtered - sample.size
        yield t("methods.rows_of" if lost or filtered else "methods.rows", used=sample.size, total=sample.rows_read)
        yield t("methods.filtered", count=filtered) if filtered else None
        reasons = t.list(dict.fromkeys(t(f"methods.removed.{entry.reason}") for entry in sample.removed))
        yield t("methods.incomplete", count=lost, reasons=reasons) if lost else None
        for kind, column in sample.weight_columns.items():
            yield t(f"methods.weighted.{kind}", column=name(column))

    def _model(self) -> Said:
        t, model, sample = self.t, self.model, self.model.sample
        response, key = self.names(sample.response.name), family_key(model.estimator)
        figures = model.estimator.figures(model.solution)
        yield t(key, response=response, **figures)
        yield t("methods.family_chosen") if self.contest and len(self.contest.procedures.families) > 1 else None
        yield t("methods.transformed", response=self.study.response) if sample.response.transformed else None
        yield t("methods.offset", column=name(sample.exposure_name)) if sample.exposure_name else None
        yield t("methods.calendar") if sample.table.preparation.calendar else None
        for term in (level.term for level in sample.dependence.random[::-1]):
            key = "random_slopes" if term.slopes else "random"
            yield t(f"methods.{key}", groups=name(term.name), slopes=self.names.list(term.slopes))
        yield t("methods.separation") if model.separation else None

    def _selection(self) -> Said:
        t, model, choice, sample = self.t, self.model, self.model.choice, self.study.sample
        if self.contest and choice and choice.rule.name != "analyst":
            rule, options = choice.rule, self.contest.options
            if not rule.recommends:
                criterion = self.study.criterion(rule.criterion or "r2")
                yield t("methods.contest", models=self.contest.models, criterion=criterion)
            elif self.evidence.subject:
                yield t("methods.adjustment")
            else:
                yield t("methods.recommendation")
                yield t("methods.curves") if self.contest.models > 1 else None
                searched = options["interactions"] is not False and len(sample.predictors) > 1
                yield t("methods.interactions") if searched else None
            if rule.max_nonlinearity is not None:
                yield t("methods.ceiling", ceiling=as_typed(rule.max_nonlinearity))
            steps = {f"methods.{step.stage}.{step.outcome}": as_typed(step.value) for step in choice.trace}
            yield from (t(key, value=value) for key, value in steps.items() if key in t)
            yield None if choice.exact else t("methods.unproven")
        else:
            yield t("methods.compared" if choice and not self.contest else "methods.given")
        own, brief = self.study.terms_of(model), self.names.brief
        bent = {name for name, effect in model.effects.items() if effect.nonlinearity}
        terms = [t("methods.curve", name=brief(v), terms=own[v]) if v in bent else brief(v) for v in model.margins]
        crossed = (found.parts for found in self.evidence.term_tests if found.in_model and len(found.parts) > 1)
        terms += [join((brief(v) for part in parts for v in part), " × ") for parts in crossed]
        yield t("methods.terms", terms=t.list(terms, _NAMED)) if terms else t("effect.no_predictor")
        dropped = [brief(v) for v in sample.predictors if v not in model.margins]
        yield t("methods.dropped", names=t.list(dropped, _NAMED)) if dropped else None

    def _inference(self) -> Said:
        t, model, dependence = self.t, self.model, self.model.sample.dependence
        if model.fit.perfect:
            return
        kind, levels = model.covariance.kind.lower(), self.evidence.adjusted_levels
        yield self.study.standard_errors
        if dependence.groups_name and kind in ("cluster", "survey"):
            yield t("methods.clusters", column=name(dependence.groups_name))
        steps = model.choice.trace if model.choice else ()
        if any(step.stage == "errors" and step.outcome != "nonrobust" for step in steps):
            yield t("methods.errors_chosen")
        if effect := self.evidence.effect:
            yield t("methods.effect", name=self.names(effect.variable)) if "difference" in effect.measures else None
            measure = t(f"subject.method.{effect.sensitivity.measure}")
            yield t("subject.method.checks", measure=measure) if effect.adjusters else None
        yield t("methods.tests") if self.evidence.term_tests else None
        yield None if all(found.in_model for found in self.evidence.term_tests) else t("methods.left_out")
        yield t("methods.means") if any(found.means for found in levels) else None
        yield t("methods.tukey") if any(len(found.differences) > 1 for found in levels) else None
        if turning := [found for found in self.evidence.associations if found.turns]:
            yield t("methods.peaks")
            chosen = isinstance(model.design, Specification) and not all(found.given for found in turning)
            yield t("methods.peaks_spline") if chosen else None
        yield t("methods.after_search") if self.study.searched else None

    def _validation(self) -> Said:
        t, stability, validation = self.t, self.study.stability, self.study.validation
        told = [self.evidence.effect] if self.evidence.effect else self.evidence.associations
        if self.study.searched and stability and any(found.with_selection for found in told):
            yield t("methods.bootstrap", draws=stability.draws)
        if validation is None:
            yield t("methods.not_validated")
            return
        plan, choice = validation.plan, self.model.choice
        repeated = self.contest and choice and choice.rule.name != "analyst"
        yield t("methods.nested_folds" if repeated else "methods.folds", folds=validation.folds)
        yield self.study.kept_together(plan, "folds")
        yield t("plan.subsample", n=plan.subsample) if plan.subsample else None
