"""The analyst's formulas, ranked and side by side."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from quasireport.comparison import CRITERIA
from quasireport.comparison.nesting import kind_of_test
from quasireport.evidence import Score, Unavailable
from quasireport.evidence.thresholds import SUPPORTED
from quasireport.language import Text, code, fixed, join, p_value, percent, see, significant, with_interval
from quasireport.ranking import FormulaComparison
from quasireport.report.figures.pareto import rivals_figure
from quasireport.report.layout.blocks import Callout, Cell, FigureBlock, TableBlock
from quasireport.report.sections.decision import DecisionSection
from quasireport.report.wording.model_tables import Column, column, figure_columns, models_table, weight_columns
from quasireport.report.wording.study import Section

_ACROSS, _MOST_SIDE_BY_SIDE, _MOST_TESTS, _LISTED = 4, 12, 40, 8


class RankingSection(Section):
    def __init__(self, review: DecisionSection, comparison: FormulaComparison, held_out: list[Score] | Unavailable):
        super().__init__(review.study)
        self._comparison, self._held_out, self._review = comparison, held_out, review
        self._ranking, self._numbers, self._r2 = comparison.ranking, [*comparison.named], comparison.comparable("r2")
        self._criterion = comparison.label(self.t)

    def _listed(self, numbers: Any) -> Text:
        return self.t.list(map(str, numbers), _LISTED)

    @property
    def verdict(self) -> Callout:
        """Which of the analyst's own formulas won, and whether the win holds on unseen rows."""
        t, review, best = self.t, self._review.verdict, self._numbers[0]
        own = self._ranking[self._ranking["number"].isin(self._comparison.given)].reset_index()
        number, close = int(own["number"][0]), own["number"][1:][own["delta"][1:] - own["delta"][0] <= SUPPORTED]
        key = "only" if len(own) == 1 else "narrowly" if len(close) else "best"
        body = t.sentences(
            t("ranking.formula", number=number, formula=code(own["formula"][0])),
            t("ranking.weight", share=percent(self._comparison.leading_weight)) if len(own) > 1 else None,
            t("ranking.close", numbers=self._listed(close)) if len(close) else None,
            self._on_unseen_rows(number),
            t("ranking.outdone", number=best, criterion=self._criterion) if best != number and len(own) > 1 else None,
            self._beside_recommendation(number),
            t("ranking.reviewed", number=best, verdict=review.title),
            see("section:decision"),
        )
        values = {"number": best if len(own) == 1 else number, "count": len(own), "criterion": self._criterion}
        return Callout(review.tone, t(f"ranking.{key}", **values), body)

    def _on_unseen_rows(self, number: int) -> Text | None:
        if isinstance(self._held_out, Unavailable):
            return self.t("ranking.untested", reason=self._held_out.words(self.t))
        if (closest := self._comparison.closest_rival(self.evidence.resampling, self.evidence.seed)) is None:
            return None
        return self.t(f"ranking.win.{_outcome(-closest[1].gain, closest[1])}", number=number, rival=closest[0])

    def _beside_recommendation(self, number: int) -> Text | None:
        comparison, scores = self._comparison, self._held_out
        if comparison.recommended is None or comparison.recommended in comparison.given or not isinstance(scores, list):
            return None
        score = scores[self._numbers.index(number)]  # its gain is over the recommendation
        key = "behind" if _outcome(-score.gain, score) == "holds" else _outcome(score.gain, score)
        key = "unclear" if key == "fails" else key
        return self.t(f"ranking.against.{key}", number=number, rival=comparison.recommended)

    @property
    def table(self) -> TableBlock:
        t, scores, ranking = self.t, self._held_out, self._ranking
        marks = [t("ranking.recommended") if recommended else "" for recommended in ranking["recommended"]]
        unit = self.names.with_unit(self.study.sample.response.name, t("ranking.held_out"))
        columns: list[Column] = [
            (t("column.number"), self._numbers),
            (t("column.formula"), [join(pair, " ") for pair in zip(marks, map(code, ranking["formula"]), strict=True)]),
            (t("column.coefficients"), ranking["parameters"].tolist()),
            column(t("criterion.r2"), "r2", self._r2),
            *figure_columns(self.study, self._comparison, "nonlinearity").values(),
            *([(unit, [significant(score.rmse, 4) for score in scores])] if isinstance(scores, list) else []),
            *weight_columns(self.study, self._comparison),
        ]
        rescaled = self._comparison.one_scale and self.study.sample.response.transformed
        note = t.sentences(
            t("ranking.same_rows", n=self._comparison.sample.size),
            None if self._comparison.one_scale else t("ranking.scales"),
            t("rule.transformed", response=self.study.response) if rescaled else None,
            t("ranking.folds") if isinstance(scores, list) else t("ranking.no_folds", reason=scores.words(t)),
        )
        return models_table("ranking", t("ranking.title", criterion=self._criterion), columns, note, 0)

    @property
    def figure(self) -> FigureBlock | None:
        return rivals_figure(self.t, self._numbers, self._ranking["nonlinearity"].to_numpy(), self._r2)

    @property
    def remarks(self) -> list[Callout]:
        comparison, found = self._comparison, dict[str, dict[str, Any]]()
        if other := next((name for name in CRITERIA if comparison.winner(name) != self._numbers[0]), None):
            found["criteria"] = {"criterion": comparison.label(self.t, other), "number": comparison.winner(other)}
        if comparison.dispersion > 1:
            found["overdispersed"] = {"dispersion": significant(comparison.dispersion)}
        if any(model.choice for model in comparison.models):
            found["searched"] = {}
        if comparison.sample.dependence:
            found["dependent"] = {}
        if len(comparison.rows_lost):
            found["rows"] = {"n": len(comparison.rows_lost), "see": see("table:rows-alone")}
        found["chosen"] = {"see": see("table:averaged")}
        return [
            Callout("note", *(self.t(f"ranking.remark.{key}.{part}", **values) for part in ("title", "body")))
            for key, values in found.items()
        ]

    @property
    def criteria(self) -> TableBlock:
        t, comparison = self.t, self._comparison
        columns: list[Column] = [(t("column.number"), self._numbers)]
        for name in CRITERIA:
            columns.append(column(comparison.label(t, name), name, self._ranking[name]))
            columns += weight_columns(self.study, comparison, name)
        return models_table("criteria", t("ranking.criteria"), columns, t("ranking.criteria_note"), 0)

    @property
    def coefficients(self) -> Iterator[TableBlock]:
        t, comparison, shown = self.t, self._comparison, self._numbers[:_MOST_SIDE_BY_SIDE]
        note = t("ranking.only_best", count=len(shown)) if len(self._numbers) > len(shown) else None
        for numbers in map(np.ndarray.tolist, np.array_split(shown, math.ceil(len(shown) / _ACROSS))):
            terms = {term: own for term, own in comparison.estimates.items() if own.keys() & numbers}
            columns: list[Column] = [(t("column.term"), [*map(code, terms)])]
            for number in numbers:
                scale = "" if comparison.one_scale else code(comparison.named[number].design.response_name)
                found = [own.get(number) for own in terms.values()]
                header = join([t("ranking.model", number=number), scale], ": ")
                columns.append((header, [significant(own.estimate) if own else "" for own in found]))
                columns.append((t("column.std_error"), [significant(own.std_error, 2) if own else "" for own in found]))
            title = t("ranking.coefficients", numbers=self._listed(numbers))
            yield models_table(f"coefficients-{numbers[0]}", title, columns, note, None)

    @property
    def tests(self) -> TableBlock:
        t, tests, best = self.t, self._comparison.tests, self._comparison.best
        shown = tests.nsmallest(_MOST_TESTS, "df").sort_index() if len(tests) > _MOST_TESTS else tests
        rows: list[list[Cell]] = [
            [int(row.smaller), int(row.larger), int(row.df), significant(row.f), fixed(row.df_resid), p_value(row.p)]
            for row in shown.itertuples()
        ]
        header = (*(f"ranking.test.{key}" for key in ("smaller", "larger", "added", "f", "df")), "p")
        note = t.sentences(
            t("ranking.test.note"),
            t(f"ranking.test.{kind_of_test(best)}", kind=best.covariance.kind),
            t("ranking.test.cut", count=len(shown), total=len(tests)) if len(shown) < len(tests) else None,
        )
        return self.tabulated("nested", "ranking.test.title", header, rows, note)

    @property
    def averaged(self) -> TableBlock:
        t, average, rows = self.t, self._comparison.average(), list[list[Cell]]()
        slopes = average.slopes
        for name, weight in average.importance.items():
            rows.append([self.names(name), fixed(weight, 3), None, None])
            if name in slopes.index and slopes["turning"][name] < 0.5:
                rows[-1][2:] = with_interval(*slopes.loc[name, ["slope", "lower", "upper"]])
        header = ("predictor", "ranking.importance", "slope", "ranking.unconditional")
        scale = self.study.response if self._comparison.one_scale else self.names(self.study.sample.response.name)
        return self.tabulated("averaged", "ranking.averaged", header, rows, t("ranking.averaged_note", scale=scale))

    @property
    def rows(self) -> TableBlock | None:
        t, comparison = self.t, self._comparison
        if not len(comparison.rows_lost):
            return None
        alike: dict[tuple[int, tuple[int, ...]], list[str]] = {}
        for number, (alone, size) in comparison.alone.items():
            alike.setdefault((size, (*np.setdiff1d(alone, comparison.sample.rows).tolist(),)), []).append(str(number))
        rows: list[list[Cell]] = [
            [t.list(numbers), size, size - comparison.sample.size, self.study.row_list(lost, 2 * _LISTED)]
            for (size, lost), numbers in alike.items()
        ]
        header = ("number", "ranking.rows.alone", "ranking.rows.lost", "ranking.rows.which")
        return self.tabulated("rows-alone", "ranking.rows.title", header, rows)


def _outcome(lead: float, score: Score) -> str:
    """A lead on held-out rows holds if it is beyond two standard errors."""
    return "holds" if lead > 2 * score.gain_std_error else "unclear" if lead >= 0 else "fails"
