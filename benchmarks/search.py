"""The speed of the exact search, end to end: ``python benchmarks/search.py DATA [PART ...]``.

DATA is the folder of public tables, with tables/ and expected/fronts.json. The parts are listed in `PARTS`, and all of
them run by default. `peers` needs R with the leaps package, and also times lmSubsets if that is installed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from units import command_seconds, in_units, median_seconds, print_table, seconds

import quasireport as qr
from quasireport import search
from quasireport.contest import Contest
from quasireport.models.model import Model

POWERS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)
FRONT_HEADER = ("table", "catalogue", "models", "front", "proven", "nodes", "ms", "fit units")

R_SUBSETS = """
table <- read.csv(commandArgs(TRUE)[1])
report <- function(name, seconds, kept) cat(name, seconds, setdiff(kept, "(Intercept)"), "\\n")
taken <- system.time(found <- summary(leaps::regsubsets(y ~ ., table, nvmax = 40, really.big = TRUE)))
report("leaps", taken[["elapsed"]], names(which(found$which[which.min(found$bic), ])))
if (requireNamespace("lmSubsets", quietly = TRUE)) {
  taken <- system.time(for (run in 1:20) found <- lmSubsets::lmSelect(y ~ ., table, penalty = "BIC"))
  report("lmSubsets", taken[["elapsed"]] / 20, variable.names(found))
}
"""


def generated(rows: int, predictors: int, seed: int = 0, *, active: int = 0, curved: bool = True) -> pd.DataFrame:
    """Log-normal predictors whose logarithms correlate at 0.5, and errors of variance 1.

    Each active predictor (all, by default) acts through a random power, with 0.2 to 0.6 of the error's spread.
    """
    random = np.random.default_rng(seed)
    x = np.exp(0.4 * np.sqrt(0.5) * (random.normal(size=(rows, 1)) + random.normal(size=(rows, predictors))))
    y = random.normal(size=rows)
    for column in x.T[: active or predictors]:
        power = random.choice(POWERS) if curved else 1
        term = column**power if power else np.log(column)
        y += random.choice([-1, 1]) * random.uniform(0.2, 0.6) * (term - term.mean()) / term.std()
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def public_tables(data: Path) -> Iterator[tuple[str, pd.DataFrame, str]]:
    for file, key in json.loads((data / "expected" / "fronts.json").read_text()).items():
        table = pd.read_csv(data / "tables" / file, sep=None, engine="python", na_values="?")
        names = [name.strip() for name in (key["response"], *key["predictors"])]
        yield Path(file).stem, table.rename(columns=str.strip)[names], names[0]


def problem_of(contest: Contest) -> search.Problem:
    return contest.front_on(contest.sample.response).problem


def front_row(name: str, table: pd.DataFrame, response: str, transforms: str) -> tuple:
    def compete() -> Contest:
        return qr.compete(table, response, family="gaussian", transforms=transforms, progress=False)

    units, taken = in_units(lambda: compete().front, table, response)
    contest = compete()
    ranking = search.pareto_front(problem_of(contest))
    figures = f"{contest.models:.1e}", len(ranking.rss), ranking.exact, f"{ranking.nodes:,}"
    return name, transforms, *figures, f"{taken * 1e3:,.0f}", f"{units:,.0f}"


def fronts(data: Path) -> None:
    """A warm ``compete(...).front``, with the refits by statsmodels."""

    def rows() -> Iterator[tuple]:
        for name, table, response in public_tables(data):
            yield front_row(name, table, response, "powers")
        for shape in ((1000, 20), (10_000, 30)):
            for seed in range(3):
                yield front_row("{:,} × {}, seed {}".format(*shape, seed), generated(*shape, seed), "y", "powers")

    print_table(FRONT_HEADER, rows())


def choices(data: Path) -> None:
    """One chosen model."""
    rules = {"L ≤ 0.2": {"max_nonlinearity": 0.2}} | {name: {"criterion": name} for name in ("bic", "aic", "adj-r2")}

    def units(table: pd.DataFrame, response: str, rule: dict) -> str:
        def choose() -> object:
            return qr.compete(table, response, family="gaussian", transforms="powers", progress=False, **rule).choose()

        return f"{in_units(choose, table, response)[0]:,.0f}"

    print_table(
        ("fit units", *rules),
        ((name, *(units(table, y, rule) for rule in rules.values())) for name, table, y in public_tables(data)),
    )


def other_tables(data: Path) -> None:
    """Other tables, with the default catalogue."""

    def rows() -> Iterator[tuple]:
        for file, response, left_out in (
            ("real-estate.csv", -1, [0]),
            ("prostate.data", "lpsa", [0, -1]),
            ("diamonds.csv", "price", []),
            ("AirQualityUCI.csv", "CO(GT)", [0, 1]),
        ):
            table = qr.read_table(data / "tables" / file)
            table = table.drop(columns=table.columns[left_out]).dropna(axis=1, how="all").dropna()
            yield front_row(file, table, response if response != -1 else table.columns[-1], "standard")
        for rows, predictors, active in ((30, 12, 4), (200, 15, 5), (2000, 18, 6), (50_000, 40, 40)):
            table = generated(rows, predictors, seed=11, active=active)
            table.iloc[:, :-1:3] -= 1
            yield front_row(f"{rows:,} × {predictors}, {active} active, some negative", table, "y", "standard")

    print_table(FRONT_HEADER, rows())


def subsets(_: Path) -> None:
    """Best subset by BIC on 1,000 rows, with predictors that correlate at 0.5. Half of them have an effect."""

    def rows() -> Iterator[tuple]:
        for count in (40, 60, 80, 100):
            figures = []
            for seed in range(count, count + 5):
                random = np.random.default_rng(seed)
                x = random.normal(size=(1000, count)) * 0.707 + random.normal(size=(1000, 1)) * 0.707
                y = x[:, : count // 2] @ random.uniform(0.1, 1, count // 2) + random.normal(size=1000) * 1.5
                table = pd.DataFrame(x).add_prefix("x").assign(y=y)
                compete = partial(qr.compete, table, "y", transforms="x", criterion="bic", progress=False)
                alone = partial(search.best_models, problem_of(compete()), "bic")
                whole = in_units(lambda compete=compete: compete().choose(), table, "y")[0]
                figures.append((whole, in_units(alone, table, "y")[0], alone().exact))
            whole, alone, exact = zip(*figures, strict=True)
            yield count, *(f"{min(each):.1f} to {max(each):.1f}" for each in (whole, alone)), all(exact)

    print_table(("predictors", "fit units, five seeds", "the search alone", "proven"), rows())


def peers(_: Path) -> None:
    """Plain best subsets by BIC on 1,000 × 40, half of them active."""
    table = generated(1000, 40, active=20, curved=False)

    def choose() -> Model:
        return qr.compete(table, "y", transforms="x", criterion="bic", progress=False).choose()

    kept = {term.variable for term in choose().design.terms}
    ours = median_seconds(choose, repeats=11)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "table.csv"), index=False)
        lines = subprocess.check_output(["Rscript", "-e", R_SUBSETS, file], text=True).splitlines()
    others = [
        (name, f"{float(taken) * 1e3:,.1f}", f"{float(taken) / ours:,.2f}", set(theirs) == kept)
        for name, taken, *theirs in map(str.split, lines)
    ]
    print_table(("program", "ms", "times ours", "same model"), [("quasireport", f"{ours * 1e3:.1f}", 1, True), *others])


def many_rows(_: Path) -> None:
    """How the front's time and memory grow with the rows."""

    def rows() -> Iterator[tuple]:
        before = None
        for count in (10_000, 100_000, 1_000_000):
            table = generated(count, 10)

            def front(table: pd.DataFrame = table) -> pd.DataFrame:
                return qr.compete(table, "y", transforms="powers", progress=False).front

            units, taken = in_units(front, table, "y", repeats=3)
            tracemalloc.start()
            models = len(front())
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            growth, before = f"{taken / before:.1f}" if before else "", taken
            yield f"{count:,}", models, f"{taken:.2f}", f"{units:.1f}", growth, f"{peak / 2**20:,.0f}"

    print_table(("rows × 10", "front", "seconds", "fit units", "times the last", "peak MiB beyond the table"), rows())


def first_run(data: Path) -> None:
    """A default report in a new process with an empty cache, and then in another."""

    def rows() -> Iterator[tuple]:
        for name, table in (
            ("diabetes", pd.read_csv(data / "tables" / "diabetes.csv").rename(columns={"target": "y"})),
            ("2,000 × 60", generated(2000, 60, active=10)),
        ):
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(file := Path(folder, "table.csv"), index=False)
                command = [sys.executable, "-m", "quasireport", "report", file, "-y", "y", "-o", f"{file}.html"]
                env = os.environ | {"NUMBA_CACHE_DIR": folder}
                first, second = (command_seconds(list(map(str, command)), env=env) for _ in range(2))
            yield name, f"{first:.1f}", f"{second:.1f}", f"{first - second:.1f}"

    print_table(("table", "first run, s", "second", "difference"), rows())


def wide(_: Path) -> None:
    """The search alone on many weak predictors, by default, up to the largest contest that is accepted."""

    def rows() -> Iterator[tuple]:
        for count, predictors, seeds in ((1000, 35, 3), (2000, 60, 3), (5000, 200, 1)):
            for seed in range(seeds):
                problem = problem_of(qr.compete(generated(count, predictors, seed, active=10), "y", progress=False))
                penalties = 2 + (problem.nonlinearity > 0) * np.log(count)
                cells = [f"{count:,} × {predictors}, seed {seed}"]
                for job in (
                    search.pareto_front,
                    partial(search.best_penalised, penalties=penalties, block_penalties=np.empty(0)),
                ):
                    found, taken = job(problem), seconds(partial(job, problem))
                    cells += [f"{taken:.2f}", "proven" if found.exact else f"{found.r2_gap:.4f}"]
                yield tuple(cells)

    print_table(("10 active", "front, s", "gap in R²", "with penalties, s", "gap in R²"), rows())


PARTS = {part.__name__: part for part in (fronts, choices, other_tables, subsets, peers, many_rows, first_run, wide)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    threadpool_limits(1)  # idle threads spin, which would count as processor time
    for name in arguments.parts:
        print(PARTS[name].__doc__, end="\n\n")
        PARTS[name](arguments.data)
