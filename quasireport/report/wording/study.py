"""The results that a document is about, with what every section needs to word them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from quasireport.contest import Contest
from quasireport.curves.term import Term
from quasireport.curves.transforms import Exponential
from quasireport.evidence import Evidence, Influence, Plan, Stability, Unavailable, Validation
from quasireport.evidence.findings import LISTED_ROWS, variants_for
from quasireport.language import Language, Number, Text, as_typed, join, name, percent, significant, within
from quasireport.models.model import Model
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.layout.tree import Document
from quasireport.report.mathematics.nodes import as_text
from quasireport.report.options import DocumentSettings
from quasireport.report.wording.equation import Typesetter
from quasireport.report.wording.names import Names, RowNames
from quasireport.sample import Sample

_Part = TypeVar("_Part")
_FINDINGS_ON_PAGE_ONE, _EFFECTS_ON_PAGE_ONE = 3, 6


def available(part: _Part | Unavailable) -> _Part | None:
    return None if isinstance(part, Unavailable) else part


def _constants(model: Model) -> dict[str, Any]:
    """What any sentence may name: the family's own fields, the outcome's further columns, and its two values."""
    fields = {key: as_typed(v) if isinstance(v, float) else v for key, v in vars(model.estimator).items()}
    columns = {role: name(column.name) for role, column in model.sample.companions.items()}
    return fields | columns | (outcomes._asdict() if (outcomes := model.sample.response.outcomes) else {})


class StudyResults:
    def __init__(self, evidence: Evidence, options: DocumentSettings, *, in_comparison: bool = False) -> None:
        self.evidence, self.options = evidence, options
        self.shortlist = None if in_comparison else evidence.shortlist
        """A comparison of formulas has a list of its own, and a model must not have two numbers."""
        self.model: Model = evidence.model
        self.contest: Contest | None = evidence.contest
        self.source = "contest" if self.contest else "formula"
        """Where the model comes from, as the keys of sentences have it."""
        self.rule = self.model.choice.rule.name if self.model.choice else "formula"
        self.sample = self.contest.sample.on_scale(self.model.sample.response) if self.contest else self.model.sample
        t = Language(options.lang, options.templates)
        self.t = t.reworded(*variants_for(self.model, self.contest), **_constants(self.model))
        self.names = Names(self.sample, self.t)
        self.row_names = RowNames(self.sample, options.row_label)
        self.typeset = Typesetter(self.names, self.t)
        self._terms: dict[Model, dict[str, Text]] = {}

    def has(self, section: str) -> bool:
        return section in self.options.sections

    @property
    def stability(self) -> Stability | None:
        return available(self.evidence.stability)

    @property
    def validation(self) -> Validation | None:
        return available(self.evidence.validation)

    @property
    def influence(self) -> Influence | None:
        return available(self.evidence.influence)

    @property
    def searched(self) -> bool:
        """Whether the model was one of several, so that its usual intervals are too narrow."""
        model, choice = self.model, self.model.choice
        if self.contest is None:
            return choice is not None
        changed = model.interactions or len(model.margins) < len(self.sample.predictors)
        return self.contest.models > 1 or bool(choice and (choice.rule.criterion or changed))

    @property
    def reservations(self) -> int:
        return sum(finding.severity != "note" for finding in self.evidence.findings)

    @property
    def leading_findings(self) -> int:
        """How many the first page has: all of them, if no later section could list the rest."""
        if not self.has("diagnostics"):
            return len(self.evidence.findings)
        return min(self.reservations, _FINDINGS_ON_PAGE_ONE) if self.has("decision") else 0

    @property
    def leading_effects(self) -> int:
        """How many predictors the first page describes."""
        count = len(self.evidence.associations)
        if not self.has("effects"):
            return count
        if not self.has("decision"):
            return 0
        # One or two more are not worth a table of their own.
        return count if count <= _EFFECTS_ON_PAGE_ONE + 2 else _EFFECTS_ON_PAGE_ONE

    @property
    def family(self) -> Text | None:
        """What kind of regression it is, unless it is least squares."""
        t, model, brief = self.t, self.model, self.names.brief
        if (key := f"family.{model.family}") not in t:
            return None
        sample, figures = model.sample, model.estimator.figures(model.solution)
        separators = [self.names.level(v, at) if at else brief(v) for v, at in model.separation]
        censored = figures.get("censored", ())
        return t.sentences(
            t(key, response=brief(sample.response.name), share=percent(sample.y_mean, 1), **figures),
            t("family.exposure", column=name(sample.exposure_name)) if sample.exposure_name else None,
            t("family.competing", censored=t.list(censored, 5)) if len(censored) > 1 else None,
            t("family.firth", names=t.list(separators, 5)) if separators else None,
        )

    def prediction(self, value: float) -> Number:
        return percent(value, 1) if self.model.estimator.probability else significant(value)

    @property
    def prediction_unit(self) -> int:
        """What predictions are multiplied by, so that a probability is in per cent."""
        return 100 if self.model.estimator.probability else 1

    @property
    def standard_errors(self) -> Text:
        errors = self.model.covariance
        return self.t(f"effects.errors.{errors.kind.lower()}", lags=errors.lags)

    def down_weighted(self, limit: int) -> Text:
        """The rows that a robust fit has set aside."""
        rows = sorted(self.model.sample.rows[self.model.solution.down_weighted].tolist())
        return self.t("robust.rows" if rows else "robust.no_rows", **self.rows(rows, limit))

    def kept_together(self, plan: Plan, kind: str) -> Text | None:
        """The groups or blocks of the 'draws' or the 'folds'."""
        key = f"plan.{kind}.{plan.unit if plan.column else 'row_order'}"
        return None if plan.unit == "rows" else self.t(key, column=name(plan.column or ""), n=plan.units)

    @cached_property
    def named_rows(self) -> list[int]:
        """Every row that a finding names, by the findings' rank."""
        listed = (f.rows if len(f.rows) == LISTED_ROWS + 1 else f.rows[:LISTED_ROWS] for f in self.evidence.findings)
        return list(dict.fromkeys(row for rows in listed for row in rows))

    @property
    def r2_label(self) -> Text:
        """A robust fit's own R² has other weights than that by which models are compared."""
        return self.t("criterion.r2_search" if self.contest and "criterion.r2_search" in self.t else "criterion.r2")

    @property
    def no_criteria(self) -> Text:
        return self.t(f"comparison.no_aic_{'perfect' if self.model.fit.perfect else 'robust'}")

    @cached_property
    def response(self) -> Text:
        return self.scale_of(self.model)

    def scale_of(self, model: Model) -> Text:
        """The response, as the model's equation has it."""
        plain = not (model.sample.response.transformed or model.link)
        return self.names.brief(model.sample.response.name) if plain else as_text(self.typeset.response(model))

    def at(self, variable: str, value: float, digits: int = 4) -> Number:
        column = next(c for c in (*self.sample.numeric, *self.model.design.numeric) if c.name == variable)
        return within(value, column.low, column.high, digits)

    def row_list(self, rows: Iterable[int], limit: int = LISTED_ROWS) -> Text:
        """Their numbers are labels, so the digits are not grouped."""
        named = [(row, self.row_names(row) if place <= limit else None) for place, row in enumerate(rows)]
        return self.t.list((self.t("effect.level", level=name) if name else str(row) for row, name in named), limit)

    def rows(self, rows: Sequence[int], limit: int = LISTED_ROWS) -> dict[str, object]:
        """The values for a sentence about rows. Russian would take 21 for a singular, which suits no list."""
        return {"rows": self.row_list(rows, limit), "n": min(len(rows), 2)}

    def criterion(self, name: str) -> Text:
        """As it is called within a sentence."""
        return self.t("criterion.adjusted" if name == "adj-r2" else f"criterion.{name}")

    def u_note(self, models: Iterable[Model] = (), terms: Iterable[Term] = ()) -> Text | None:
        """Explains the u of an exponential transform, if any of the models or further terms has one."""
        terms = [*terms, *(c.term for model in models for c in model.design.coefficients if c.term)]
        return self.t("common.u") if any(isinstance(term.transform, Exponential) for term in terms) else None

    def terms_of(self, model: Model) -> dict[str, Text]:
        """How each of the study's predictors enters a model."""
        if model not in self._terms:
            terms = dict.fromkeys(self.sample.predictors, self.t("common.dropped"))
            terms |= dict.fromkeys((factor.name for factor in model.design.factors), self.t("common.factor"))
            terms |= dict.fromkeys((column.name for column in model.design.numeric), self.t("common.own_term"))
            alone: dict[str, list[Term | None]] = {}
            for coefficient in model.design.coefficients:
                if len(coefficient.variables) == 1:
                    alone.setdefault(coefficient.variables[0], []).append(coefficient.term)
            for variable, own in alone.items():
                if all(own):
                    terms[variable] = self.typeset.transform(" + ".join(term.name for term in own if term))
            self._terms[model] = terms
        return self._terms[model]

    def changes(self, before: Model, after: Model, limit: int) -> Text:
        """What turns one model of the contest into another."""
        old, new = self.terms_of(before), self.terms_of(after)
        changed = (name for name in self.sample.predictors if old[name] != new[name])
        steps = [self.t("common.change", name=self.names.brief(v), old=old[v], new=new[v]) for v in changed]
        if set(before.interactions) != set(after.interactions):
            steps.append(self.t("common.other_interactions" if after.interactions else "common.no_interactions"))
        if len(steps) > limit + 1:
            steps[limit:] = [self.t("common.more", n=len(steps) - limit)]
        return self.t.clauses(steps)


def cover_of(t: Language, options: DocumentSettings, sample: Sample, title_key: str, **names: str) -> Document:
    """A document that has no sections yet."""
    data = t("cover.data", file=sample.reading.name) if sample.reading else ""
    return Document(
        title=join([options.title or t(title_key, response=str(Names(sample, t)(sample.response.name)), **names)]),
        byline=join([options.author or "", t.show(options.date), data], " · "),
        purpose=join([options.purpose or ""]),
        author=options.author or "",
        t=t,
        paper=options.paper,
        date=options.date,
        templates=options.templates,
    )


class Worded:
    """A part of a document. Its properties give a block, or None where that does not apply."""

    t: Language

    def headers(self, *keys: Text | str) -> list[Text]:
        """A key without a dot is that of a column."""
        return [key if isinstance(key, Text) else self.t(key if "." in key else f"column.{key}") for key in keys]

    def if_worded(self, key: str) -> Text | None:
        """A sentence that only some families have."""
        return self.t(key) if key in self.t else None

    def tabulated(
        self,
        key: str,
        title: str,
        header: Sequence[Text | str],
        rows: Iterable[Sequence[Cell]],
        note: Text | None = None,
        optional: Collection[str] = (),
        **layout: Any,
    ) -> TableBlock:
        """The `optional` columns are left out if they hold nothing."""
        cells = [*rows]
        kept = [
            at for at, name in enumerate(header) if name not in optional or any(row[at] is not None for row in cells)
        ]
        shown = self.headers(*(header[at] for at in kept))
        return TableBlock(key, self.t(title), shown, [[row[at] for at in kept] for row in cells], note, **layout)


class Section(Worded):
    def __init__(self, study: StudyResults) -> None:
        self.study, self.t, self.names = study, study.t, study.names
        self.model, self.contest, self.evidence = study.model, study.contest, study.evidence


def of_contest(method: Callable[[Any, Contest], _Part]) -> property:
    """A property of a section that is given the contest, and is None for an analyst's own formula."""
    return property(lambda self: None if self.contest is None else method(self, self.contest))
