import gc
import threading

import joblib
import numpy as np
import pytest

import quasireport as qr
from quasireport.evidence import Resampling, assess
from quasireport.evidence.resampling.resampler import run_tasks
from quasireport.selection.rows import Rows


def resampled(contest, seed=3, **options):
    evidence = assess(contest, seed=seed, resampling=Resampling(draws=40, folds=3, **options))
    return evidence.stability.slope_draws.tolist(), evidence.stability.predictors, evidence.validation.table.to_json()


@pytest.mark.parametrize("rows", [80, 11_000])
def test_workers_change_nothing_and_the_seed_does(generated, rows):
    contest = qr.compete(generated(rows), "y")
    assert resampled(contest, workers=1) == resampled(contest, workers=3) != resampled(contest, seed=4)


def test_workers_change_nothing_when_searches_run_out_of_budget(generated):
    table = generated(80).assign(**{f"x{seed}": generated(80, seed=seed).a for seed in range(1, 9)})
    contest = qr.compete(table, "y")
    assert assess(contest, resampling=Resampling(draws=40, budget=20)).stability.plan.unproven > 0
    assert resampled(contest, workers=1, budget=20) == resampled(contest, workers=3, budget=20)


def test_the_multiprocessing_backend_gives_the_same_results(generated):
    contest = qr.compete(generated(80), "y", challengers="y ~ center(a)")
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        remote = resampled(contest)
    assert remote == resampled(contest)


def test_a_dask_cluster_runs_the_draws_and_gives_the_same_results(generated):
    distributed = pytest.importorskip("distributed")
    contests = [qr.compete(generated(80), "y"), qr.compete(generated(80), "y", two_terms=True)]
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = [resampled(contest) for contest in contests]
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert remote == [resampled(contest) for contest in contests]
    assert np.sum(list(executed.values())) >= 2 * (40 + 3)


@pytest.mark.parametrize(("configured", "large", "threads"), [({}, False, 1), ({}, True, 2), ({"n_jobs": 1}, True, 1)])
def test_large_jobs_use_threads_unless_joblib_is_told_otherwise(configured, large, threads, monkeypatch):
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 2)
    together = threading.Barrier(threads, timeout=10)

    def job(_):
        together.wait()
        return threading.get_ident()

    with joblib.parallel_config(**configured):
        seen = run_tasks(job, range(4), "draws", Resampling(), large=large)
    assert len(set(seen)) == threads


@pytest.mark.parametrize("yes_no", [False, True])
def test_a_draw_is_freed_without_the_garbage_collector(generated, yes_no):
    table = generated(120)
    contest = qr.compete(table.assign(y=table.y > table.y.median()) if yes_no else table, "y")
    gc.collect()
    gc.disable()
    try:
        assert assess(contest, resampling=Resampling(draws=40)).stability.draws == 40
        assert sum(type(each) is Rows and each._redrawn for each in gc.get_objects()) == 0
    finally:
        gc.enable()
