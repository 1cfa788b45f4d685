"""The data that were used and left out, and what was searched."""

from quasireport.contest import Contest
from quasireport.curves.transforms import Exponential
from quasireport.language import Text, as_typed, code, estimates, fixed, join, name, percent, significant, span, within
from quasireport.report.layout.blocks import Cell, Fact, TableBlock
from quasireport.report.mathematics.nodes import as_text
from quasireport.report.wording.study import Section, of_contest
from quasireport.search import DEFAULT_BUDGET

_TRANSFORMS_A_TABLE, _LEVELS = 9, 12


class DataSection(Section):
    @property
    def facts(self) -> list[Fact]:
        t, sample = self.t, self.study.sample
        facts = [Fact(t("data.file"), sample.reading.name)] if sample.reading else []
        for key, entries in sample.reading.particulars(t).items() if sample.reading else ():
            facts.append(Fact(t(f"data.{key}"), t.list(entries) if key == "missing" else t.clauses(entries)))
        facts += [Fact(t("data.rows_read"), sample.rows_read), Fact(t("data.rows_used"), sample.size)]
        facts += [Fact(t(f"data.{kind}"), name(column)) for kind, column in sample.weight_columns.items()]
        return facts + [Fact(t(f"data.{role}"), name(column.name)) for role, column in sample.companions.items()]

    @property
    def description(self) -> TableBlock:
        t, names, sample, found = self.t, self.names, self.study.sample, self.evidence.description
        rows: list[list[Cell]] = []
        for column, missing, moments, quantiles, counts in found.columns:
            label = names.axis(column)
            label = t("description.response", name=label) if column == sample.response.name else label
            if counts is None:
                low, median, high = quantiles
                cells = [t("description.pair", first=estimates(m, m + sd)[0], second=sd) for m, sd in moments]
                rows.append([label, "", *cells, within(median, low, high), span(low, high), missing])
                continue
            listed = sorted(counts, key=lambda level: -counts[level][0].rows)[:_LEVELS]
            for place, level in enumerate(level for level in counts if level in listed):
                cells = [t("description.pair", first=n, second=percent(share, 1)) for n, share in counts[level]]
                rows.append(["" if place else label, level, *cells, "", "", "" if place else missing])
            if more := len(counts) - len(listed):
                rows.append(["", t("common.more", n=more), *[""] * (len(found.groups) + 4)])
        groups = [(names.level(self.evidence.subject or "", level), n) for level, n in found.groups.items()]
        heads = [t("description.group", name=h, rows=n) for h, n in [(t("description.all"), sample.size), *groups]]
        overall = ("description.median", "description.range", "description.missing")
        header = self.headers("column", "terms.level", *heads, *overall)
        note = t.sentences(
            t("description.note"), None if sample.sampling_weights is None else t("description.weighted")
        )
        return self.tabulated("description", "description.title", header, rows, note, sortable=False)

    @property
    def columns(self) -> TableBlock:
        """Only those that the document calls by another name."""
        shown = {column: self._shown_as(column) for column in self.names.columns}
        rows = [(column, text) for column, text in shown.items() if str(text) != column]
        return self.tabulated("columns", "data.columns", ("column", "shown_as"), rows, sortable=False)

    def _shown_as(self, column: str) -> Text:
        """The column's own name stands beside it, and is not repeated."""
        symbol, label = as_text(self.names.symbol(column)), self.names(column)
        return join([symbol, label], ": ") if self.names.lettered(column) and str(label) != column else symbol

    @property
    def left_out(self) -> TableBlock:
        t, sample = self.t, self.study.sample
        rows: list[list[Cell]] = [[entry.column, entry.words(t)] for entry in sample.left_out]
        rows += [
            [f.name, t("data.aliased_levels", levels=t.list(f.aliased, 12), others=t.list(f.aliased_by, 12))]
            for f in sample.factors
            if f.aliased
        ]
        return self.tabulated("left-out", "data.left_out", ("column", "reason"), rows)

    @property
    def derived(self) -> TableBlock:
        t, sample = self.t, self.study.sample
        calendar = sample.table.preparation.calendar
        reasons = dict.fromkeys(calendar.names if calendar else (), t("series.offered"))
        rows = [
            (code(c.definition), sample.rows_lost_to(c.name), c.reason or reasons.get(c.name, t("data.no_reason")))
            for c in sample.table.preparation.derived
        ]
        header = ("column", "data.rows_lost", "data.analysts_reason")
        return self.tabulated("derived", "data.derived", header, rows, t("data.derived_note"), sortable=False)

    @property
    def filters(self) -> TableBlock:
        t, filters = self.t, self.study.sample.table.preparation.filters
        rows: list[list[Cell]] = [
            [t(f"data.{entry.option}", text=code(entry.text)), entry.removed, entry.reason or t("data.no_reason")]
            for entry in filters
        ]
        undefined = [t("data.undefined", text=code(e.text), count=e.undefined) for e in filters if e.undefined]
        header = ("data.filter", "data.rows_lost", "data.analysts_reason")
        note = t.sentences(t("data.filters_note"), *undefined)
        return self.tabulated("filters", "data.filters", header, rows, note, sortable=False)

    @property
    def removed(self) -> TableBlock:
        t, removed = self.t, self.study.sample.removed
        rows = [(e.column, t("data.written_na" if e.written_na else f"removed.{e.reason}"), e.count) for e in removed]
        return self.tabulated("removed", "data.removed", ("column", "reason", "rows"), rows, t("data.removed_note"))

    @of_contest
    def search(self, contest: Contest) -> Text:
        t, settings, choice = self.t, contest.procedures, self.model.choice
        front, terms = contest.front_on(contest.sample.response), len(contest.candidates.terms)
        proof = {"budget": contest.effort.budget or DEFAULT_BUDGET, "gap": significant(front.r2_gap, 2)}
        return t.sentences(
            t("search.size", catalogue=settings.catalogue.name, terms=terms, models=contest.models),
            t("search.screened", ceiling=as_typed(settings.screen)) if settings.screen is not None else None,
            t("search.kept", names=self.names.list(sorted(settings.keep))) if settings.keep else None,
            t("search.proven" if front.exact else "search.unproven", **proof),
            t("search.choice_unproven", gap=significant(choice.r2_gap, 2)) if choice and not choice.exact else None,
            t("search.second_terms") if choice and choice.second_terms else None,
        )

    @of_contest
    def candidates(self, contest: Contest) -> list[TableBlock]:
        """The nonlinearity of every admissible term, in as many tables as keep the columns readable."""
        t, found = self.t, contest.candidates
        terms = [*found.terms, *(entry.term for entry in found.exclusions if entry.term)]
        values = {(term.variable, term.name): term.nonlinearity for term in terms if term.curved}
        rates = {term.name: term.transform.rate for term in terms if isinstance(term.transform, Exponential)}
        curved = dict.fromkeys(transform for _, transform in values)
        listed = [transform.name for transform in contest.procedures.catalogue.transforms if transform.name in curved]
        transforms = [*dict.fromkeys([*listed, *curved])]
        scaled = sorted((f for f in transforms if f in rates), key=rates.__getitem__)
        tables: list[TableBlock] = []
        for family in ([f for f in transforms if f not in scaled], scaled):
            for start in range(0, len(family), _TRANSFORMS_A_TABLE):
                chunk = family[start : start + _TRANSFORMS_A_TABLE]
                rows: list[list[Cell]] = [
                    [self.names.brief(v), *(fixed(values[v, f], 3) if (v, f) in values else None for f in chunk)]
                    for v in self.study.sample.predictors
                    if any((v, transform) in values for transform in chunk)
                ]
                header = [t("column.predictor"), *map(self.study.typeset.transform, chunk)]
                title = t("search.more_candidates" if tables else "search.candidates")
                note = t.sentences(
                    None if tables else t("search.candidates_note"), t("common.u") if family is scaled else None
                )
                tables.append(TableBlock(f"candidates-{len(tables) + 1}", title, header, rows, note))
        return tables

    @of_contest
    def exclusions(self, contest: Contest) -> TableBlock:
        """Predictors that lose the same transforms for the same reason share a row."""
        lost: dict[tuple[str, str], list[str]] = {}
        for entry in contest.candidates.exclusions:
            lost.setdefault((entry.variable, entry.reason), []).append(entry.transform.name)
        shared: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        for (variable, reason), transforms in lost.items():
            shared.setdefault((reason, tuple(transforms)), []).append(variable)
        t, rows = self.t, []
        for (reason, names), variables in shared.items():
            curves = (
                t("search.all_curves") if reason == "two_values" else t.list(map(self.study.typeset.transform, names))
            )
            rows.append((t.list(map(self.names.brief, variables)), curves, t(f"exclusion.{reason}")))
        return self.tabulated("exclusions", "search.exclusions", ("predictor", "transform", "reason"), rows)
