"""The shortlist in words and tables. A model has one name, its number, and each of its figures comes from here."""

import math
import shlex
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from quasireport.comparison import CRITERIA
from quasireport.contest.front import INTERPRETABLE
from quasireport.contest.shortlist import Entry
from quasireport.evidence.shortlist import ScoredShortlist
from quasireport.language import Number, Text, as_typed, code, join, lines, printable, see, significant
from quasireport.report.layout.blocks import Cell, TableBlock
from quasireport.report.wording.model_tables import Column, column, models_table
from quasireport.report.wording.study import Section, StudyResults

SIDE_BY_SIDE = ("simpler", "chosen", "recommended", "most_accurate")
_NAMED_ROLES = (*SIDE_BY_SIDE, "linear", "interpretable", "challenger")
# What fits on the section's one page.
_MOST_PREDICTORS, _LONGEST_COMMAND = 8, 240


class ShortlistWords(Section):
    def __init__(self, study: StudyResults, shortlist: ScoredShortlist) -> None:
        super().__init__(study)
        self.listed, self.entries, self.chosen = shortlist, shortlist.entries, shortlist.chosen

    def having(self, *roles: str) -> list[Entry]:
        return [entry for entry in self.entries if {*roles} & {*entry.roles}]

    @property
    def leading(self) -> list[Entry]:
        """Those that stand side by side."""
        return self.having(*SIDE_BY_SIDE)

    @property
    def distinguished(self) -> list[Entry]:
        """Those that have a role beside their length or their place on the front."""
        return self.having(*_NAMED_ROLES, *CRITERIA)

    def name(self, entry: Entry) -> Text:
        return self.t("shortlist.name", number=str(entry.number))

    def roles(self, entry: Entry, *, criteria: bool = True) -> list[Text]:
        t, won = self.t, self._won(entry) if criteria else None
        roles = [t(f"shortlist.role.{r}", ceiling=as_typed(INTERPRETABLE)) for r in _NAMED_ROLES if r in entry.roles]
        return [*roles, t("shortlist.role.lowest", criteria=won)] if won else roles

    def title(self, entry: Entry) -> Text:
        roles = self.t.clauses(self.roles(entry))
        return self.t("shortlist.title", name=self.name(entry), roles=roles) if roles else self.name(entry)

    def _won(self, entry: Entry) -> Text:
        return self.t.list(self.study.criterion(name) for name in CRITERIA if name in entry.roles)

    def command(self, entry: Entry) -> str:
        sample = self.listed.contest.sample
        table = sample.reading.name if sample.reading else "DATA"
        words = ["quasireport", "report", table, "-y", sample.response.name, *self.listed.options(entry)]
        return shlex.join(map(printable, words))

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The figures that some model has, each with a cell for every model."""
        t, listed, compared = self.t, self.listed, self.listed.comparison
        figures = {
            "nonlinearity": (t("column.l"), compared.own("nonlinearity")),
            "r2": (self.study.r2_label, listed.r2),
            **{name: (t(f"criterion.{name}"), compared.comparable(name)) for name in CRITERIA},
        }
        found: dict[str, Column] = {"terms": (t("shortlist.terms"), [entry.terms for entry in self.entries])}
        found |= {
            key: column(head, key, values) for key, (head, values) in figures.items() if np.isfinite(values).any()
        }
        if listed.score(self.chosen):
            header = t("shortlist.held_out", measure=t(f"column.{listed.measure}"))
            digits = 3 if listed.measure == "mean_error" else 4
            found["held_out"] = header, [significant(listed.held_out(entry), digits) for entry in self.entries]
            found["cost"] = t("shortlist.cost"), [*map(self._cost, self.entries)]
        return found

    def _cost(self, entry: Entry) -> Number | None:
        cost = self.listed.cost(entry)
        return None if entry is self.chosen or math.isnan(cost) else significant(round(100 * cost, 1), 2, signed=True)

    @property
    def standing(self) -> Text:
        """Where the model under review lies in each view, and which model each criterion prefers."""
        t, listed, said = self.t, self.listed, []
        for view, costs in listed.views.items():
            if math.isfinite(costs[self.chosen.number - 1]):
                better = listed.better_within(costs)
                key = f"shortlist.by_{view}.{'beaten' if better else 'unbeaten'}"
                said.append(t(key, number=str(better.number) if better else ""))
        return t.sentences(
            t("shortlist.holds", n=len(self.entries), models=listed.contest.models),
            see("table:shortlist"),
            t("shortlist.under_review", number=str(self.chosen.number)),
            *said,
            *(t("shortlist.lowest", number=str(e.number), criteria=self._won(e)) for e in self.having(*CRITERIA)),
        )

    def note(self, entries: Sequence[Entry]) -> Text:
        """What the figures of these models refer to."""
        t, compared = self.t, self.listed.comparison
        rescaled = any(model.sample.response.transformed for model in compared.models)
        values = {"response": self.names.brief(self.study.sample.response.name), "scale": self.study.response}
        return t.sentences(
            t(f"shortlist.{'one_scale' if compared.one_scale else 'scales'}", **values) if rescaled else None,
            self.if_worded("standing.search_weights"),
            None if "aic" in self.columns else self.study.no_criteria,
            self.wild(entries),
            self.study.u_note(entry.model for entry in entries),
        )

    def wild(self, entries: Sequence[Entry]) -> Text | None:
        numbers = [str(entry.number) for entry in entries if self.listed.is_wild(entry)]
        return self.t("shortlist.wild", numbers=self.t.list(numbers), n=min(len(numbers), 2)) if numbers else None

    @property
    def side_by_side(self) -> TableBlock:
        t, study, entries = self.t, self.study, self.leading
        models, semicolon = [entry.model for entry in entries], str(t("common.semicolon"))
        shown = [figure for key, figure in self.columns.items() if key != "aicc"]
        rows: list[list[Cell]] = [[head, *(cells[e.number - 1] for e in entries)] for head, cells in shown]
        if not self.listed.comparison.one_scale:
            rows.append([t("shortlist.scale"), *map(study.scale_of, models)])
        terms = [study.terms_of(model) for model in models]
        absences = {v: sum(own[v] == t("common.dropped") for own in terms) for v in study.sample.predictors}
        used = sorted((v for v in absences if absences[v] < len(terms)), key=absences.__getitem__)
        rows += [[self.names.brief(v), *(own[v] for own in terms)] for v in used[:_MOST_PREDICTORS]]
        if any(model.interactions for model in models):
            rows.append([t("shortlist.interactions"), *(len(model.interactions) for model in models)])
        header = [Text(), *(lines([self.name(e), *self.roles(e, criteria=False)], semicolon) for e in entries)]
        note = t.sentences(
            t("shortlist.side_by_side_note"),
            t("shortlist.more_predictors", n=len(used) - _MOST_PREDICTORS) if used[_MOST_PREDICTORS:] else None,
            self.note(entries),
        )
        return TableBlock("leading", t("shortlist.side_by_side"), header, rows, note, sortable=False)

    @property
    def commands(self) -> list[Text]:
        """For the models beside the one under review. The HTML and the JSON have those that are too long for paper."""
        commands = {str(entry.number): self.command(entry) for entry in self.leading if entry is not self.chosen}
        short = {number: command for number, command in commands.items() if len(command) <= _LONGEST_COMMAND}
        return [self.t("shortlist.to_review", number=at, command=code(command)) for at, command in short.items()]

    @property
    def table(self) -> TableBlock:
        return self.table_without("cost")

    def table_without(self, left_out: str) -> TableBlock:
        t, semicolon = self.t, str(self.t("common.semicolon"))
        described = [
            lines([*filter(None, [t.clauses(self.roles(e)), self._terms(e)])], semicolon) for e in self.entries
        ]
        figures = [figure for key, figure in self.columns.items() if key != left_out]
        columns = [(t("column.number"), [e.number for e in self.entries]), *figures, (t("shortlist.what"), described)]
        unscored = "held_out" in self.columns and not all(map(self.listed.score, self.entries))
        note = t.sentences(
            t("shortlist.note"),
            None if self.listed.front.exact else t("shortlist.unproven"),
            t("shortlist.unscored") if unscored else None,
            self.note(self.entries),
        )
        return models_table("shortlist", t("shortlist.table"), columns, note, self.chosen.number - 1)

    def _terms(self, entry: Entry) -> Text:
        """How it differs from the model before it on the front, or else from the search's choice of one term fewer."""
        t, study, model = self.t, self.study, entry.model
        if "challenger" in entry.roles:
            return code(model.formula)
        series = "front" if "front" in entry.roles else "length"
        earlier = [other for other in self.having(series) if other.number < entry.number]
        mark = t("shortlist.role.front") if series == "front" else ""
        if "linear" in entry.roles or not earlier:
            own = study.terms_of(model)
            used = [join([self.names.brief(v), own[v]], ": ") for v in own if own[v] != t("common.dropped")]
            terms = "" if "linear" in entry.roles else t.list(used, 3)
            scale = t("shortlist.of_scale", scale=study.scale_of(model)) if model.response_transform else ""
            return t.clauses([mark, terms, scale])
        changes = study.changes(earlier[-1].model, model, 2)
        return t.clauses([mark, t("shortlist.changes", number=str(earlier[-1].number), changes=changes)])
