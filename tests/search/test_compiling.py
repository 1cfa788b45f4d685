import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import caching

from quasireport.search.kernel import compiling


def test_a_small_contest_does_not_import_numba():
    script = (
        "import sys, quasireport as qr\n"
        "contest = qr.compete(qr.datasets.steam(), 'steam')\n"
        "contest.front, contest.best('aic'), contest.all_models, contest.choose()\n"
        "print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_the_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def read_only(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)
    double = compiling.entry_point(lambda x: 2 * x)
    assert double(21) == 42 and double.stats.cache_path is None


def doubler():
    def double(x):
        return 2 * x

    return compiling.entry_point(double)


def test_the_cache_is_kept_outside_the_source_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert not Path(doubler().stats.cache_path).is_relative_to(Path(__file__).parent)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("length", [0, 40])
def test_a_truncated_cache_is_written_again(monkeypatch, tmp_path, pattern, length):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    doubler()(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:length])
    repairing, next_run = doubler(), doubler()
    assert repairing(21) == next_run(21) == 42
    assert not repairing.stats.cache_hits and next_run.stats.cache_hits


def test_the_kernel_runs_when_the_disk_is_full(monkeypatch, tmp_path):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert doubler()(21) == 42


def test_the_kernel_runs_as_plain_python():
    script = (
        "from conftest import make_table\n"
        "from quasireport.search import best_models, pareto_front, queries\n"
        "for kind in ('factors', 'perfect', 'duplicates', 'few rows'):\n"
        "    problem, answers = make_table(0, kind, predictors=3).problem, []\n"
        "    for queries._MOST_LISTED_CELLS in (1e9, 0):\n"
        "        found = pareto_front(problem), best_models(problem, 'aicc', count=2)\n"
        "        answers.append([(each.exact, each.nonlinearity.round(8).tolist()) for each in found])\n"
        "    assert answers[0] == answers[1], kind\n"
    )
    command, env = [sys.executable, "-W", "error", "-c", script], os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, cwd=Path(__file__).parent, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
