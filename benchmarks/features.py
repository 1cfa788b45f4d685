"""Time every feature through Python and through the command line, and check the speed targets.

    python benchmarks/features.py [--data FOLDER] [--only features|targets] [--sizes small,usual,long,wide]

FOLDER holds the public tables (see docs/performance.md). Peak memory is read from /proc, so it needs Linux.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from units import fit_unit, median_seconds, print_table, seconds

import quasireport as qr

SIZES = {"small": (50, 3), "usual": (2_000, 6), "long": (20_000, 6), "wide": (2_000, 60)}
COMMAND = [sys.executable, "-m", "quasireport"]
PANDAS = [sys.executable, "-c", "import pandas"]
STACK = [sys.executable, "-c", "import pandas, statsmodels.api, matplotlib"]
PUBLIC = {
    "concrete.csv": ["-y", "Concrete compressive strength(MPa, megapascals)"],
    "winequality-white.csv": ["-y", "quality"],
    "bodyfat.csv": ["-y", "siri", "--exclude", "brozek", "--exclude", "density"],
    "diamonds.csv": ["-y", "price"],
}


def generated(rows: int, predictors: int, seed: int = 2027) -> pd.DataFrame:
    """Skewed predictors with correlation 0.3. Their effects are of four shapes and fall off in size."""
    rng = np.random.default_rng(seed)
    normal = np.sqrt(0.3) * rng.normal(size=(rows, 1)) + np.sqrt(0.7) * rng.normal(size=(rows, predictors))
    x = np.exp(2 + 0.4 * normal).round(3)
    shapes = [np.log, np.positive, np.square, np.reciprocal]
    y = rng.normal(size=rows)
    for column in range(predictors):
        effect = shapes[column % 4](x[:, column])
        y += effect / effect.std() / (1 + column / 2)
    return pd.DataFrame(x).add_prefix("v").assign(y=y.round(4))


def _peak_mib(process: int | str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return next((int(line.split()[1]) / 1024 for line in status.splitlines() if line.startswith("VmHWM")), 0)


def run_command(command: list[str]) -> tuple[float, float]:
    """Wall seconds and peak MiB. The peak is polled, because a child's own count starts at its parent's."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _peak_mib(process.pid))
            time.sleep(0.004)
    if process.returncode:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, peak


def run_job(job: Callable[[], object]) -> tuple[float, float]:
    """Warm seconds, and the MiB by which the job raised this process's peak."""
    Path("/proc/self/clear_refs").write_text("5")
    before, first = _peak_mib("self"), seconds(job)
    added = _peak_mib("self") - before
    return first if first > 5 else median_seconds(job, 3 if first < 1 else 1), added


def python_jobs(table: pd.DataFrame, formula: str) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each job does only its own feature's work: what it builds on is made beforehand."""
    yield "read", lambda: qr.read_table("table.csv")
    yield "compete", lambda: qr.compete(table, "y", progress=False).front
    contest = qr.compete(table, "y", progress=False)
    model = contest.choose()

    def choose() -> object:
        fresh = qr.Contest(contest.sample, contest.candidates, contest.problem, contest.settings)
        fresh.front_ranking = contest.front_ranking
        return fresh.choose().slopes

    yield "choose", choose
    yield "fit", lambda: qr.fit(formula, table).coefficients
    yield "robust fit", lambda: qr.fit(formula, table, robust="mm").coefficients
    yield "bootstrap", lambda: qr.assess(contest, model).stability
    yield "cross-validation", lambda: qr.assess(contest, model).validation
    qr.Report(contest, model, quick=True).html()  # the criteria's searches, which every format then shares
    for suffix in ("html", "pdf", "xlsx", "json"):
        yield f"{suffix}, quick", lambda suffix=suffix: qr.Report(contest, model, quick=True).save(f"out.{suffix}")
    yield "predict", lambda: model.predict(table)
    features = table.drop(columns="y")
    yield "estimator", lambda: qr.QuasilinearRegressor().fit(features, table["y"]).predict(features)


def command_jobs(formula: str) -> Iterator[tuple[str, list[str]]]:
    yield "compete", ["compete", "table.csv", "-y", "y"]
    yield "fit", ["fit", "table.csv", formula]
    yield "fit --robust mm", ["fit", "table.csv", formula, "--robust", "mm"]
    for suffix in ("html", "pdf", "xlsx", "json"):
        yield f"report --quick, {suffix}", ["report", "table.csv", "-y", "y", "--quick", "-o", f"out.{suffix}"]
    yield "report, with resampling", ["report", "table.csv", "-y", "y"]
    yield "predict", ["predict", "out.json", "table.csv", "-o", "out.csv"]


def features(sizes: list[str]) -> None:
    in_python: dict[str, list[str]] = {}
    by_command: dict[str, list[str]] = {}
    for size in sizes:
        table = generated(*SIZES[size])
        table.to_csv("table.csv", index=False)
        formula = "y ~ np.log(v0) + I(v1**2) + " + " + ".join(table.columns[1:-1])
        for name, job in python_jobs(table, formula):
            taken, added = run_job(job)
            in_python.setdefault(name, []).append(f"{taken / fit_unit(table, 'y'):,.0f} ({taken:.2g} s, +{added:.0f})")
            print(size, name, in_python[name][-1], file=sys.stderr)
        for name, arguments in command_jobs(formula):
            taken, peak = run_command([*COMMAND, *arguments])
            by_command.setdefault(name, []).append(f"{taken / run_command(STACK)[0]:.1f} ({peak:.0f})")
            print(size, name, by_command[name][-1], file=sys.stderr)
    header = [f"{size}, {SIZES[size][0]:,} × {SIZES[size][1]}" for size in sizes]
    print_table(["Python: fit units (seconds, added MiB)", *header], ([k, *v] for k, v in in_python.items()))
    print_table(["Command: imports (peak MiB)", *header], ([k, *v] for k, v in by_command.items()))


def against(arguments: list[str], baseline: list[str], repeats: int = 5) -> float:
    """The median ratio of a command's time to a baseline's, run in turn."""
    run_command([*COMMAND, *arguments])
    return statistics.median(run_command([*COMMAND, *arguments])[0] / run_command(baseline)[0] for _ in range(repeats))


def targets(public: Path | None) -> Iterator[tuple[str, float, float]]:
    """What is measured, its value, and the most that it may be."""
    qr.datasets.steam().to_csv("steam.csv", index=False)
    steam = ["steam.csv", "-y", "steam"]
    yield "`--help`, against `import pandas`", against(["--help"], PANDAS), 1
    yield "`compete` on steam, in imports", against(["compete", *steam], STACK), 1.2
    yield "`report` on steam, in imports", against(["report", *steam], STACK), 3
    for name, arguments in PUBLIC.items() if public else ():
        yield f"`report` on {name}, in imports", against(["report", str(public / name), *arguments], STACK, 3), 8

    report = qr.Report(qr.compete(generated(*SIZES["usual"]), "y"))
    report.save("out.html")
    yield "Seconds that a PDF adds, 2,000 × 6", seconds(lambda: report.save("out.pdf")), 2

    table = generated(1_000_000, 10)
    model = qr.compete(table[:5000], "y").choose()
    peer = smf.ols(model.formula, table[:5000]).fit()
    ratios = [seconds(lambda: model.predict(table)) / seconds(lambda: peer.get_prediction(table)) for _ in range(5)]
    yield "`predict` on 1,000,000 rows, against `get_prediction`", statistics.median(ratios), 0.5

    table.to_csv("million.csv", index=False)
    unit = fit_unit(table, "y")
    taken, peak = run_command([*COMMAND, "report", "million.csv", "-y", "y"])
    yield "`report` on 1,000,000 × 10, in fit units", taken / statistics.mean([unit, fit_unit(table, "y")]), 120
    yield "`report` on 1,000,000 × 10, peak GiB", peak / 1024, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", choices=["features", "targets"])
    parser.add_argument("--sizes", default=",".join(SIZES))
    options = parser.parse_args()
    public = options.data.resolve() / "tables" if options.data else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if options.only != "features":
            rows = (
                (what, f"{value:.3g}", most, "met" if value <= most else "missed")
                for what, value, most in targets(public)
            )
            print_table(["Target", "Measured", "At most", ""], rows)
        if options.only != "targets":
            features(options.sizes.split(","))


if __name__ == "__main__":
    main()
