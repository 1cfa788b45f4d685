import subprocess
import sys

from numba.core import caching

from quasireport.search.kernel import compiling


def test_a_small_contest_does_not_import_numba():
    script = (
        "import sys, quasireport as qr\n"
        "contest = qr.compete(qr.datasets.steam(), 'steam')\n"
        "contest.front, contest.best('aic'), contest.all_models\n"
        "print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_the_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def read_only(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)
    double = compiling.entry_point(lambda x: 2 * x)
    assert double(21) == 42 and double.stats.cache_path is None
