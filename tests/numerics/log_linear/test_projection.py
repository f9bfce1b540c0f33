"""The solvers against a dense solver, and their batching and failure."""

import numpy as np
import pytest
import torch

from daug_cli import many_body
from daug_cli.core.errors import DaugError
from daug_cli.numerics.log_linear import projection
from daug_cli.numerics.log_linear.families import GridFamily
from experiments.dense_newton import build_design_matrix, solve_dense_newton
from tests.numerics.log_linear.examples import SAMPLE_COUNT, sample_distributions


@pytest.mark.parametrize(("shape", "order"), [((3, 4, 5), 1), ((2, 2, 3, 5), 2), ((4, 3, 2, 5, 3), 3)])
@pytest.mark.parametrize("exponent", [1, 30])
@pytest.mark.parametrize("has_base", [False, True])
def test_projection_matches_dense_newton(shape, order, exponent, has_base):
    p = sample_distributions(shape, seed=0, exponent=exponent)
    base = sample_distributions(shape, seed=1) if has_base else None
    design_matrix = build_design_matrix(shape, order)
    q = many_body(p, order, base=base)
    for row_index in range(SAMPLE_COUNT):
        row_base = base[row_index].ravel() if has_base else None
        expected = solve_dense_newton(p[row_index].ravel(), design_matrix, row_base)
        assert abs(q[row_index].ravel() - expected).sum() < 2e-5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("shape", "order", "tolerance"),
    [((3, 4, 5), 1, 1e-9), ((2, 2, 3, 5), 2, 1e-7), ((4, 3, 2, 5, 3), 3, 1e-5)],
    ids=["marginals", "newton", "conjugate_gradients"],
)
@pytest.mark.parametrize("exponent", [1, 30])
@pytest.mark.parametrize("has_base", [False, True])
def test_numpy_projection_matches_torch(shape, order, tolerance, exponent, has_base):
    p = sample_distributions(shape, seed=0, exponent=exponent)
    base = sample_distributions(shape, seed=1) if has_base else None
    expected = many_body(p, order, base=base).reshape(SAMPLE_COUNT, -1)
    flat_base = base.reshape(SAMPLE_COUNT, -1) if has_base else None
    family = GridFamily(shape, order, prototype=p)
    log_q = projection.project_onto_family(p.reshape(SAMPLE_COUNT, -1), family, flat_base)
    assert isinstance(log_q, np.ndarray)
    assert abs(np.exp(log_q) - expected).sum(1).max() < tolerance


@pytest.mark.parametrize("shape", [(2, 3, 4), (4, 5, 6)], ids=["newton", "conjugate_gradients"])
def test_projection_passes_every_row_to_batch_tracker(shape):
    p = torch.from_numpy(sample_distributions(shape)).flatten(1)
    tracked_batches = []

    def track_batches(batches):
        tracked_batches.extend(batches)
        return batches

    projection.project_onto_family(p, GridFamily(shape, 2, prototype=p), track_batches=track_batches)
    assert tracked_batches == [slice(0, SAMPLE_COUNT)]


def test_projection_raises_for_unconverged_row(monkeypatch):
    monkeypatch.setattr(projection, "MAX_NEWTON_ITERATION_COUNT", 1)
    with pytest.raises(DaugError, match="row 0 did not converge"):
        many_body(sample_distributions((2, 3, 4)), 2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_projection_on_gpu_matches_cpu():
    p = sample_distributions((4, 3, 2, 5, 3))
    gpu_q = many_body(torch.tensor(p).cuda(), 3)
    assert gpu_q.cpu().numpy() == pytest.approx(many_body(p, 3), abs=1e-6)
