"""How the model was reached: the rule, the ladder of a recommendation, and where it stands against the front."""

from dataclasses import replace

from quasireport.contest import Contest
from quasireport.evidence import Rung
from quasireport.language import Text, fixed, p_value, percent, r_squared, significant
from quasireport.report.content.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.content.explorer import explorer
from quasireport.report.content.figures import pareto
from quasireport.report.content.study import Section, of_contest


class Route(Section):
    @property
    def rule(self) -> Text:
        t, choice = self.t, self.model.choice
        method = self.if_worded("rule.robust_{robust}".format_map(self.model.estimator.options))
        if choice is None:
            return t.sentences(t("rule.given" if self.contest else "rule.formula"), method or t("rule.least_squares"))
        return t.sentences(
            choice.words(t, self.names.list(choice.second_terms)),
            None if choice.exact else t("winner.unproven"),
            method,
        )

    @property
    def ladder(self) -> TableBlock:
        t, rungs, measure = self.t, self.evidence.ladder, "mean_error"
        rows: list[list[Cell]] = []
        for before, rung in zip((None, *rungs), rungs, strict=False):
            proven = {True: "proven", False: "unproven", None: "compared"}[rung.steps[-1].proven]
            gain = rung.gain_over(before) if before else 0
            measure, loss = self.study.loss(rung.deviance) if rung.deviance else (measure, significant(rung.mae))
            proof = t(f"ladder.{'stepwise' if rung.stage == 'interactions' else proven}") if before else ""
            removed = percent(gain) if abs(gain) > 1e-9 else None
            rows.append([t(f"ladder.stage.{rung.stage}"), self._decided(rung), proof, loss, removed])
        header = self.headers("step", "decided", "proof", measure, "error_removed")
        rescaled = any(rung.stage == "scale" and rung.steps[-1].outcome == "changed" for rung in rungs)
        note = t.sentences(
            t("ladder.note", response=self.names.brief(self.study.sample.response.name)),
            t("ladder.scale_note") if rescaled else None,
        )
        return TableBlock("ladder", t("ladder.title"), header, rows, note, sortable=False)

    def _decided(self, rung: Rung) -> Text:
        t, model, names = self.t, rung.model, self.names
        if rung.stage == "straight":
            return t("ladder.start")
        if rung.stage == "scale":
            return t(f"ladder.scale_{rung.steps[-1].outcome}", response=self.study.response)
        if rung.stage == "interactions":
            pairs = [t("ladder.pair", first=names.brief(a), second=names.brief(b)) for a, b in model.interactions]
            return t.list(pairs) or t("ladder.no_interaction")
        kept = [*model.effects, *(factor.name for factor in model.design.factors)]
        curved, dropped = rung.steps[-1].variables, [v for v in self.study.sample.predictors if v not in kept]
        return t.sentences(
            t("ladder.curved", names=names.list(curved)) if curved else t("ladder.no_curve"),
            t("ladder.dropped", names=names.list(dropped)) if dropped else None,
        )

    @property
    def outcome(self) -> Text:
        """Says so if straight lines were kept, or if the standard errors were changed."""
        t, model = self.t, self.model
        bent = model.nonlinearity or model.interactions or model.response_transform
        said = [t("ladder.no_clear_gain")] if self.evidence.ladder and not bent else []
        for step in model.choice.trace if model.choice else ():
            if step.stage == "errors" and step.outcome != "nonrobust":
                said.append(t("ladder.errors", kind=step.outcome, p=p_value(step.value)))
        return t.sentences(*said)

    @of_contest
    def standing(self, contest: Contest) -> Text:
        """Against the front."""
        t, study, own = self.t, self.study, self.study.contestant
        if contest.models == 1:
            return t("rule.no_rivals")
        best, on_front = study.front.models[-1], own.formula in (model.formula for model in study.front.models)
        place = "on" if on_front else "above" if own.centred_r2 > best.r2 else "below"
        figures = {
            "r2": r_squared(own.centred_r2, unlike=best.r2),
            "best": r_squared(best.r2, unlike=own.centred_r2),
            "nonlinearity": fixed(own.nonlinearity, 3),
        }
        return t.sentences(
            t("rule.contest", n=contest.models),
            t(f"standing.{place}", **figures),
            self.if_worded("standing.search_weights"),
            t("rule.transformed", response=study.response) if study.sample.response.transformed else None,
        )

    @property
    def figure(self) -> FigureBlock | None:
        if not (self.contest and (self.contest.models > 1 or self.contest.challengers)):
            return None
        return replace(pareto.pareto_figure(self.study), explorer=explorer(self.study))
