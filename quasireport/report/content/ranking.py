"""The analyst's formulas, ranked and side by side."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from quasireport.comparison import FormulaComparison
from quasireport.comparison.comparison import CRITERIA
from quasireport.evidence import Score, Unavailable
from quasireport.language import Text, code, fixed, join, p_value, percent, r_squared, see, significant, with_interval
from quasireport.models.averaging import share_a_scale, weights_from
from quasireport.report.content.blocks import Callout, Cell, FigureBlock, TableBlock
from quasireport.report.content.builder import build_blocks
from quasireport.report.content.decision import DecisionSection
from quasireport.report.content.figures.rivals import rivals_figure
from quasireport.report.content.study import Section
from quasireport.report.content.tree import DocumentSection

# Within this of the best, a model has substantial support (Burnham and Anderson).
_CLOSE = 2.0
_ACROSS, _MOST_SIDE_BY_SIDE, _MOST_TESTS, _LISTED = 4, 12, 40, 8


class RankingSection(Section):
    def __init__(self, review: DecisionSection, comparison: FormulaComparison, held_out: list[Score] | Unavailable):
        super().__init__(review.study)
        self._comparison, self._held_out, self._review = comparison, held_out, review
        self._ranking, self._one_scale = comparison.ranking, share_a_scale(comparison.models)
        self._numbers = self._ranking["number"].tolist()
        self._r2 = self._ranking["r2" if self._one_scale else "r2_original"].to_numpy()
        self._criterion = comparison.criterion_name(self.t)

    def sections(self, content: dict[str, Any]) -> Iterator[DocumentSection]:
        for key in ("ranking", "side_by_side"):
            blocks = build_blocks(f"sections/{key}.j2", content)
            yield DocumentSection(key, self.t(f"ranking.section.{key}"), blocks)

    def _listed(self, numbers: Any) -> Text:
        return self.t.list(map(str, numbers), _LISTED)

    @property
    def verdict(self) -> Callout:
        t, ranking, review = self.t, self._ranking, self._review.verdict
        values = {"number": self._numbers[0], "count": len(ranking), "criterion": self._criterion}
        close = ranking["number"][1:][ranking["delta"][1:] <= _CLOSE]
        body = t.sentences(
            t("ranking.weight", share=percent(ranking["weight"][0])),
            t("ranking.close", numbers=self._listed(close)) if len(close) else None,
            t("ranking.reviewed", verdict=review.title),
            see("section:decision"),
        )
        return Callout(review.tone, t("ranking.narrowly" if len(close) else "ranking.best", **values), body)

    @property
    def table(self) -> TableBlock:
        t, scores = self.t, self._held_out
        unit = self.names.with_unit(self.study.sample.response.name, t("ranking.held_out"))
        header = [*self.headers("number", "formula", "coefficients"), t("criterion.r2"), *self.headers("l")]
        header += [*[unit] * isinstance(scores, list), t("column.delta", criterion=self._criterion), t("column.weight")]
        rows = [
            [
                row["number"],
                join([t("ranking.recommended") if row["recommended"] else "", code(row["formula"])], " "),
                row["parameters"],
                r_squared(self._r2[position]),
                fixed(row["nonlinearity"], 3),
                *([significant(scores[position].rmse, 4)] if isinstance(scores, list) else []),
                fixed(row["delta"], 1),
                fixed(row["weight"], 3),
            ]
            for position, row in enumerate(self._ranking.to_dict("records"))
        ]
        note = t.sentences(
            t("ranking.same_rows", n=len(self._comparison.sample)),
            None if self._one_scale else t("ranking.scales"),
            t("ranking.folds") if isinstance(scores, list) else t("ranking.no_folds", reason=scores.words(t)),
        )
        return TableBlock("ranking", t("ranking.title", criterion=self._criterion), header, rows, note, marked_row=0)

    @property
    def figure(self) -> FigureBlock | None:
        return rivals_figure(self.t, self._numbers, self._ranking["nonlinearity"].to_numpy(), self._r2)

    @property
    def remarks(self) -> list[Callout]:
        comparison, scores, found = self._comparison, self._held_out, dict[str, dict[str, Any]]()
        if isinstance(scores, list):
            least = int(np.argmin([score.rmse for score in scores]))
            if scores[least].rmse < 0.98 * scores[0].rmse:
                errors = {"error": significant(scores[least].rmse), "best": significant(scores[0].rmse)}
                found["held_out"] = {"number": self._numbers[least], **errors}
        leaders = {name: int(self._ranking[name].fillna(math.inf).argmin()) for name in CRITERIA}
        if other := next((name for name, position in leaders.items() if position), None):
            name = comparison.criterion_name(self.t, other)
            found["criteria"] = {"criterion": name, "number": self._numbers[leaders[other]]}
        if comparison.dispersion > 1:
            found["overdispersed"] = {"dispersion": significant(comparison.dispersion)}
        if any(rival.alone is None for rival in comparison.rivals):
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
        t, header, columns = self.t, self.headers("number"), [self._numbers]
        for name in CRITERIA:
            values, label = self._ranking[name].to_numpy(), self._comparison.criterion_name(t, name)
            header += [label, t("column.delta", criterion=label), t("ranking.weight_column")]
            figures = zip((values, *weights_from(values)), (1, 1, 3), strict=True)
            columns += [[fixed(value, decimals) for value in column] for column, decimals in figures]
        rows = list(zip(*columns, strict=True))
        return TableBlock("criteria", t("ranking.criteria"), header, rows, t("ranking.criteria_note"), marked_row=0)

    @property
    def coefficients(self) -> Iterator[TableBlock]:
        t, rivals, terms = self.t, self._comparison.rivals, self._comparison.estimates
        shown = rivals[:_MOST_SIDE_BY_SIDE]
        for places in np.array_split(np.arange(len(shown)), math.ceil(len(shown) / _ACROSS)):
            group = [shown[place] for place in places]
            header, numbers = self.headers("term"), [rival.number for rival in group]
            rows: list[list[Cell]] = [[code(term)] for term in terms]
            for rival in group:
                model = t("ranking.model", number=rival.number)
                header += [model if self._one_scale else join([model, code(rival.model.design.response_name)], ": ")]
                header += self.headers("std_error")
                for row, by_number in zip(rows, terms.values(), strict=True):
                    own = by_number.get(rival.number)
                    row += [significant(own.estimate), significant(own.std_error, 2)] if own else ["", ""]
            note = t("ranking.only_best", count=len(shown)) if len(rivals) > len(shown) else None
            title = t("ranking.coefficients", numbers=self._listed(numbers))
            yield TableBlock(f"coefficients-{numbers[0]}", title, header, [row for row in rows if any(row[1:])], note)

    @property
    def tests(self) -> TableBlock:
        t, tests, best = self.t, self._comparison.tests, self._comparison.best
        shown = tests.nsmallest(_MOST_TESTS, "df").sort_index() if len(tests) > _MOST_TESTS else tests
        rows: list[list[Cell]] = [
            [int(row.smaller), int(row.larger), int(row.df), significant(row.f), fixed(row.df_resid), p_value(row.p)]
            for row in shown.itertuples()
        ]
        header = [t(f"ranking.test.{key}") for key in ("smaller", "larger", "added", "f", "df")] + self.headers("p")
        kind = "robust" if best.covariance.kind != "nonrobust" else "ratio" if best.link else "usual"
        note = t.sentences(
            t("ranking.test.note"),
            t(f"ranking.test.{kind}", kind=best.covariance.kind),
            t("ranking.test.cut", count=len(shown), total=len(tests)) if len(shown) < len(tests) else None,
        )
        return TableBlock("nested", t("ranking.test.title"), header, rows, note)

    @property
    def averaged(self) -> TableBlock:
        t, average, rows = self.t, self._comparison.average(), list[list[Cell]]()
        slopes = average.slopes
        for name, weight in average.importance.items():
            rows.append([self.names(name), fixed(weight, 3), None, None])
            if name in slopes.index and slopes["turning"][name] < 0.5:
                rows[-1][2:] = with_interval(*slopes.loc[name, ["slope", "lower", "upper"]])
        header = [t("column.predictor"), t("ranking.importance"), t("column.slope"), t("ranking.unconditional")]
        scale = code(self.model.design.response_name if self._one_scale else self.study.sample.response.name)
        link = t(f"ranking.link.{'odds' if self.model.event else 'rate'}") if self.model.link else scale
        return TableBlock("averaged", t("ranking.averaged"), header, rows, t("ranking.averaged_note", scale=link))

    @property
    def rows(self) -> TableBlock | None:
        t, comparison = self.t, self._comparison
        if not len(comparison.rows_lost):
            return None
        alike: dict[tuple[int, ...], list[int]] = {}
        for number, alone in sorted(comparison.rows_alone.items()):
            alike.setdefault(tuple(np.setdiff1d(alone, comparison.sample.rows).tolist()), []).append(number)
        rows: list[list[Cell]] = [
            [
                t.list(map(str, numbers)),
                len(comparison.sample) + len(lost),
                len(lost),
                self.study.row_list(lost, 2 * _LISTED),
            ]
            for lost, numbers in alike.items()
        ]
        header = [t("column.number"), *(t(f"ranking.rows.{key}") for key in ("alone", "lost", "which"))]
        return TableBlock("rows-alone", t("ranking.rows.title"), header, rows)
