from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from quasireport.search import triangular_factor
from quasireport.threads import one_blas_thread


@pytest.mark.parametrize(
    ("rows", "width", "blocks"), [(500, 12, 7), (5, 12, 2), (30, 1, 30), (300, 100, 1), (900, 260, 3), (300, 260, 2)]
)
def test_the_factor_is_square_and_keeps_the_gram_matrix(rows, width, blocks):
    matrix = np.random.default_rng(0).normal(size=(rows, width))
    factor = triangular_factor(np.array(block, order="F") for block in np.array_split(matrix, blocks))
    assert factor.shape == (width, width) and not np.tril(factor, -1).any()
    assert factor.T @ factor == pytest.approx(matrix.T @ matrix, abs=1e-10)


def test_a_difference_that_the_gram_matrix_would_lose_is_kept():
    ones, signs = np.ones(400), np.tile([1.0, -1.0], 200)
    factor = triangular_factor(np.split(np.column_stack([ones, ones + 2.0**-35 * signs]), 4))
    assert abs(factor[1, 1]) == pytest.approx(20 * 2.0**-35, rel=1e-4)


def threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_limit_on_threads_is_lifted_by_the_last_to_leave():
    triangular_factor([np.ones((2, 2))])
    with threadpool_limits(2):
        before = threads()
        with one_blas_thread():
            with one_blas_thread():
                pass
            assert threads() == {1}
        assert threads() == before


def test_the_limit_holds_in_a_thread_after_another_has_used_it():
    before = threads()
    with one_blas_thread():
        pass
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(one_blas_thread()(threads)).result() == {1}
        assert threads() == before
