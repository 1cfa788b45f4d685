"""Results for a person at a terminal, in the language of --lang, and in the document's own tables where it has them."""

import math
from typing import TYPE_CHECKING

from quasireport.cli.console import say, tabulate
from quasireport.cli.text import tell
from quasireport.comparison.degrees import DegreeComparison
from quasireport.contest import Contest
from quasireport.evidence import assess
from quasireport.evidence.checks.trends import find_shared_trend
from quasireport.evidence.grading import dependence_findings, kind_findings, unproven_searches
from quasireport.kinds import announcement
from quasireport.language import Language, spoken
from quasireport.models.model import Model
from quasireport.ranking import FormulaComparison
from quasireport.report.layout.blocks import TableBlock
from quasireport.report.mathematics.notations import plain_text
from quasireport.report.options import parse_options
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.model_tables import degrees_table, slopes_table
from quasireport.report.wording.shortlist import ShortlistWords
from quasireport.report.wording.study import StudyResults
from quasireport.sample import Sample
from quasireport.saved import to_json

if TYPE_CHECKING:
    from quasireport.report.document import Writable

_STYLES = {"serious": "bold red", "caution": "bold yellow", "note": "", "good": "bold green"}
_ROWS_NAMED = 20


def _study(source: Contest | Model, model: Model | None = None) -> StudyResults:
    return StudyResults(assess(source, model, quick=True), parse_options(lang=spoken().lang))


def tell_about(sample: Sample) -> None:
    """Account for every row and column that is not used."""
    t = spoken()
    for entry in sample.left_out:
        tell(t("terminal.left_out", column=entry.column, why=entry.describe(t)))
    for factor in sample.factors:
        others, levels = (t.list((f"'{each}'" for each in names), 8) for names in (factor.aliased_by, factor.aliased))
        said = t(
            "terminal.factor", column=factor.name, n=len(factor.levels + factor.aliased), reference=factor.reference
        )
        tell(t.sentences(said, t("terminal.aliased", others=others, levels=levels) if factor.aliased else None))
    tell_removed(sample, sample.describe_removals(t))
    if adopted := announcement(sample.kinds or (), t):
        tell(adopted.quoted())
    for notice in sample.notices:
        _warn(notice.describe(t))


def _warn(text: object) -> None:
    tell(spoken()("terminal.warning", text=text))


def tell_removed(sample: Sample, causes: str) -> None:
    if causes:
        tell(spoken()("terminal.removed", count=sample.rows_read - sample.size, total=sample.rows_read, causes=causes))


def warn_if_unproven(contest: Contest, model: Model) -> None:
    t = _study(contest, model).t
    if not model.estimator.searched_directly:  # no budget proves a search of working rows, as the front's heading says
        if model.choice and not model.choice.exact:
            _warn(t.sentences(t("finding.unproven_search.title"), t("winner.unproven")))
        return
    for finding in unproven_searches(model, contest.front_on(contest.sample.response)):
        _warn(finding.describe(spoken().lang))


def warn_about_dependence(model: Model) -> None:
    """Where there is no review to say what undermines the p-values."""
    trend = find_shared_trend(model, model.sample.dependence)
    for finding in (*kind_findings(model), *dependence_findings(model, trend)):
        _warn(finding.describe(spoken().lang))


def show_contest(contest: Contest, model: Model) -> None:
    study = _study(contest, model)
    assert study.shortlist is not None
    t, words, exact = study.t, ShortlistWords(study, study.shortlist), study.shortlist.front.exact
    count = contest.models if contest.models < 1e12 else t("terminal.about", count=f"10^{len(str(contest.models)) - 1}")
    values = {"count": count, "rows": contest.sample.size, "proof": t(f"terminal.{'proven' if exact else 'unproven'}")}
    say(t("terminal.front", **values), style="bold")
    show_table(words.table_without("aicc"), t)
    say()
    for line in filter(None, [words.note(words.entries)]):
        say(line)
    for line in words.commands:
        say(line, wrap=False)
    say()
    show_model(model, " (*)")
    for test in filter(lambda test: test.significant, contest.two_terms(model)):
        turns = t.list(map(significant, test.effect.turning_points))
        said = t(f"second_term.{'turn' if turns else 'monotone'}", name=f"'{test.variable}'", at=turns)
        say()
        say(f"{said} {t('column.best_pair')}: {test.effect.transform}. {t('remedy.two_terms')}")


def show_effect(source: Contest | Model, model: Model | None = None) -> None:
    if effect := (study := _study(source, model)).evidence.effect:
        from quasireport.report.sections.subject import SubjectSection  # it loads matplotlib

        section = SubjectSection(study, effect)
        show_table(table := section.estimates, study.t)
        say(study.t.sentences(table.note, section.dependence, section.limits))


def as_json(model: Model, contest: Contest | None = None) -> str:
    effect = assess(contest or model, model if contest else None, quick=True).effect
    return to_json(model, contest, **({"effect": effect.record()} if effect else {}))


def show_choice(model: Model, mark: str = "") -> None:
    t = (study := _study(model)).t
    if model.choice:
        say(t("terminal.chosen", mark=mark, why=model.choice.words(t, t.list(model.choice.second_terms))), style="bold")
    say(model.formula, wrap=False)
    say(f"{t('decision.equation')}: {plain_text(study.typeset.equation(model))}", wrap=False)
    if study.family:
        say(study.family)
    # The usual R² goes by its short name.
    r2 = t("headline.r2" if model.fit.centred else "headline.r2_uncentred")
    r2 = t("criterion.r2") if str(r2) == str(spoken()("headline.r2")) else r2
    figures = {
        r2: fixed(model.r2, 5),
        t("column.l"): fixed(model.nonlinearity, 4),
        **{t(f"criterion.{key}"): fixed(getattr(model, key), 2) for key in ("aic", "aicc", "bic")},
    }
    summary = ", ".join(f"{name} {value}" for name, value in figures.items() if value != "–")
    say(t("terminal.on_scale", response=study.response, figures=summary) if model.response_transform else summary)
    if model.fit.perfect:
        say(t("finding.perfect_fit.title"))
    if model.sample.response.transformed and not math.isnan(model.aic_original):
        say(f"{t('criterion.aic_original')}: {model.aic_original:.2f}. {t('comparison.original_scale')}")


def show_verdict(document: "Writable") -> None:
    """In the document's own sentences."""
    t, (verdict, *findings) = Language(document.options.lang, document.options.templates), document.summary()
    say(str(verdict.title), style=_STYLES[verdict.tone])
    say(verdict.body)
    for tone, title, body in findings:
        say(f"- {t(f'tone.{tone}')}: {title} {body}".rstrip())
    say()


def show_table(table: TableBlock, t: Language) -> None:
    """One of the document's own. A star marks the row that the document shades."""
    rows = [[str(t.show(cell)).lstrip("\xa0") for cell in row] for row in (table.header, *table.rows)]
    marked = -1 if table.marked_row is None else table.marked_row
    if marked >= 0:
        rows[marked + 1][0] = f"* {rows[marked + 1][0]}"
    if table:
        tabulate(rows[0], rows[1:], text=[at for at, numeric in enumerate(table.numeric) if not numeric], bold=marked)


def show_model(model: Model, mark: str = "") -> None:
    """Its coefficients have more digits than in the document, and a minus sign that programs read."""
    show_choice(model, mark)
    t = (study := _study(model)).t
    rows = [
        [
            f"{c.factor} = {c.level}" if c.factor else c.name,
            *map(significant, (e.estimate, e.std_error, e.p), (6, 4, 2)),
        ]
        for c, e in zip(model.design.coefficients, model.estimates, strict=True)
    ]
    headers = [*_headers("term", "estimate", "std_error"), "p"]
    if model.robust:
        headers += _headers("least_squares")
        for row, plain in zip(rows, model.least_squares.estimates, strict=True):
            row.append(significant(plain.estimate, 6))
    tabulate(headers, rows, text=[0])
    if model.covariance.kind != "nonrobust":
        say(study.standard_errors)
    if not model.estimator.additive_errors:
        show_table(AssociationWords(study).table("in-words", study.evidence.associations), t)
        return
    show_table(slopes_table(study, model), t)
    if model.effects and model.sample.response.transformed:
        say(t("terminal.slopes_scale", response=model.design.response_name))
    for name, reason in model.no_curve.items():
        say(f"'{name}': {t(f'slope.no_curve.{reason}')}")
    if model.robust:
        say()
        say(study.down_weighted(_ROWS_NAMED))


def show_degrees(comparison: DegreeComparison) -> None:
    say(f"Polynomials in '{comparison.variable}'", style="bold")
    show_table(table := degrees_table(_study(comparison.models[0]), comparison, marked=False), spoken())
    say()
    say(table.note)


def tell_about_rows(comparison: FormulaComparison) -> None:
    if lost := comparison.rows_lost.tolist():
        t = spoken()
        alone = (t("terminal.formula_rows", number=n, count=size) for n, (_, size) in comparison.alone.items())
        tell(t("terminal.rows_alone", counts=t.clauses(alone)))
        tell(t("terminal.rows_lost", rows=t.list(map(str, lost), _ROWS_NAMED)))


def show_comparison(comparison: FormulaComparison) -> None:
    ranking, name = comparison.ranking, str(comparison.label(t := spoken()))
    say(t("terminal.ranking", count=len(ranking), rows=comparison.sample.size, criterion=name), style="bold")
    rows = [
        (
            str(row["number"]),
            str(t("terminal.recommended", formula=row["formula"])) if row["recommended"] else row["formula"],
            str(row["parameters"]),
            fixed(row.get("r2_original", row["r2"]), 4),
            fixed(row[comparison.criterion], 2),
            fixed(row["delta"], 2),
            fixed(row["weight"], 3),
        )
        for row in ranking.to_dict("records")
    ]
    tabulate(
        [*_headers("number", "formula", "coefficients"), "R²", name, "Δ", *_headers("weight")], rows, text=[1], bold=0
    )
    if "r2_original" in ranking:
        say(t("ranking.scales"))
    if ranking["recommended"].any():
        title, body = (t(f"ranking.remark.searched.{part}") for part in ("title", "body"))
        say(t.sentences(title, body, t("terminal.held_out")))
    tests = [
        (
            str(t("terminal.within", smaller=row.smaller, larger=row.larger)),
            significant(row.f),
            f"{row.df}, {row.df_resid:.0f}",
            significant(row.p, 2),
        )
        for row in comparison.tests.itertuples()
    ]
    if tests:
        tabulate([*_headers("pair"), "F", *_headers("df"), "p"], tests, text=[0])
    say()


def _headers(*keys: str) -> list[str]:
    return [str(spoken()(f"terminal.column.{key}")) for key in keys]


def significant(value: float, digits: int = 4) -> str:
    """A number with its significant digits, and a dash for one that has no meaning."""
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def fixed(value: float, decimals: int) -> str:
    return "–" if math.isnan(value) else f"{value:.{decimals}f}"
