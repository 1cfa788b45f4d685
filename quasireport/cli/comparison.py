"""A comparison of formulas at the terminal."""

from quasireport.cli.console import say, tabulate
from quasireport.cli.terminal import ENGLISH
from quasireport.cli.text import ROWS_NAMED, fixed, significant, tell
from quasireport.errors import first_few
from quasireport.ranking import FormulaComparison


def tell_about_rows(comparison: FormulaComparison) -> None:
    if lost := comparison.rows_lost.tolist():
        alone = "; ".join(f"formula {number}, {size:,}" for number, (_, size) in comparison.alone.items())
        tell(f"Rows that each would have had alone: {alone}.")
        tell(f"Rows lost by sharing them: {first_few(lost, ROWS_NAMED)}.")


def show_comparison(comparison: FormulaComparison) -> None:
    ranking, name = comparison.ranking, str(comparison.label(ENGLISH))
    say(f"{len(ranking)} models on the same {comparison.sample.size:,} rows, by {name}", style="bold")
    rows = [
        (
            str(row["number"]),
            row["formula"] + " (recommended)" * row["recommended"],
            str(row["parameters"]),
            fixed(row.get("r2_original", row["r2"]), 4),
            fixed(row[comparison.criterion], 2),
            fixed(row["delta"], 2),
            fixed(row["weight"], 3),
        )
        for row in ranking.to_dict("records")
    ]
    tabulate(["no.", "formula", "coef.", "R²", name, "Δ", "weight"], rows, text=[1], bold=0)
    if "r2_original" in ranking:
        say(str(ENGLISH("ranking.scales")))
    if ranking["recommended"].any():
        title, body = (ENGLISH(f"ranking.remark.searched.{part}") for part in ("title", "body"))
        say(f"{title} {body} It comes with -o or --json.")
    tests = [
        (
            f"{row.smaller} within {row.larger}",
            significant(row.f),
            f"{row.df}, {row.df_resid:.0f}",
            significant(row.p, 2),
        )
        for row in comparison.tests.itertuples()
    ]
    if tests:
        tabulate(["nested pair", "F", "df", "p"], tests, text=[0])
    say()
