"""read_table against pandas.read_csv on clean CSV files, as ratios of interleaved runs.

python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quasireport import read_table

REPEATS = 5


def tables(rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each table, with the format that pandas is told and read_table has to find."""
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(50, 20, (rows, 6)), columns=list("abcdef"))
    short = floats.round(2)
    mixed = short.iloc[:, :3].assign(count=random.integers(0, 999, rows), site=random.choice(["north", "south"], rows))
    yield "floats in full", floats, {}
    yield "two decimals", short, {}
    yield "integers", floats.astype(int), {}
    yield "large integers", (floats.abs() * 1e5).astype(int).assign(site=mixed["site"]), {}
    yield "numbers and a factor", mixed, {}
    yield "Cyrillic levels", mixed.replace({"site": {"north": "север", "south": "юг"}}), {}
    yield "a tenth missing", short.mask(random.random(short.shape) < 0.1), {}
    yield (
        "names and times",
        mixed.assign(name=[f"case {row}" for row in range(rows)], time=pd.date_range("2020", periods=rows, freq="min")),
        {},
    )
    keys = [f"{key:032x}" for key in random.integers(0, 2**62, rows)]
    yield "keys and addresses", short.iloc[:, :2].assign(key=keys, mail=[f"{key[-8:]}@example.com" for key in keys]), {}
    yield "quoted names", mixed.assign(name=[f"Иванов, И{row}" for row in random.integers(0, 50_000, rows)]), {}
    yield "decimal commas", mixed, {"sep": ";", "decimal": ","}


def seconds(read: Callable[[], object]) -> tuple[float, float]:
    """Time on the clock, and on the processors together."""
    wall, cpu = time.perf_counter(), time.process_time()
    read()
    return time.perf_counter() - wall, time.process_time() - cpu


def main(rows: int) -> None:
    print(f"{rows:,} rows, best of {REPEATS}\n{'':22}{'pandas':>9}{'ours':>9}{'ratio':>7}{'CPU ratio':>11}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, frame, form in tables(rows):
            frame.to_csv(path, index=False, na_rep="NA", **form)
            readers = partial(pd.read_csv, path, **form), partial(read_table, path)
            pd.testing.assert_frame_equal(*(read() for read in readers))
            theirs, ours = np.min([[seconds(read) for read in readers] for _ in range(REPEATS)], axis=0)
            wall, cpu = ours / theirs
            print(f"{name:22}{theirs[0]:8.3f}s{ours[0]:8.3f}s{wall:7.2f}{cpu:11.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
