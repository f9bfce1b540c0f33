"""The ridge estimators with plugins, and their errors."""

import numpy as np
import pytest

from daug_cli.numerics.ridge import fixed_point, leave_one_out, per_sample

SMALL_STUDY = "dataset.dim=12 dataset.rows=300 dataset.test_rows=100 grid.aspect_ratio=[0.5] grid.ridge=[0.1]"
# Each scheme has a reference without a `layout` parameter, which hard-codes the geometry of inpainting on digits.
LAYOUT_PLUGIN = """
import numpy as np
import torch

HIDDEN = np.zeros((8, 8, 1), bool)
HIDDEN[3:5, 3:5] = True
TOP_HALF_INPUT_COUNT = 30


def transform_inputs(x, top_half_mask, rng, is_low_rank):
    if is_low_rank:
        return x + torch.randn(len(x), 1, generator=rng) * top_half_mask
    return x + 0.3 * torch.randn(x.shape, generator=rng) * top_half_mask


class Reference:
    def __init__(self, is_low_rank):
        self.is_low_rank = is_low_rank

    def sample(self, x, y, rng):
        return transform_inputs(x, torch.arange(x.shape[1]) < TOP_HALF_INPUT_COUNT, rng, self.is_low_rank), y


class WithLayout(Reference):
    def sample(self, x, y, rng, layout):
        assert layout.kind == "image"
        assert layout.shape == HIDDEN.shape
        np.testing.assert_array_equal(layout.hidden, HIDDEN)
        mask = torch.zeros(1, *layout.shape)
        mask[:, : layout.shape[0] // 2] = 1
        return transform_inputs(x, layout.select_inputs(mask), rng, self.is_low_rank), y
"""
ESTIMATOR_PLUGIN = """
class NoCells:
    draws_copies = True

    def check(self, study, name):
        pass

    def cells(self, study, name):
        return []
"""


@pytest.mark.parametrize(
    ("estimator", "aspect_ratio", "is_low_rank", "expected_form"),
    [
        pytest.param("equivalent", 0.5, False, "global", id="global"),
        pytest.param("equivalent", 0.5, True, "block", id="block"),
        pytest.param("equivalent_local", 0.5, False, "per_sample", id="per_sample"),
        pytest.param("monte_carlo", 0.5, False, None, id="streamed_copies"),
        pytest.param("monte_carlo", 6, False, None, id="stored_copies"),
        pytest.param("leave_one_out", 2, False, None, id="leave_one_out"),
    ],
)
def test_plugin_receives_the_inpainting_layout(
    run_experiment, tmp_path, estimator, aspect_ratio, is_low_rank, expected_form
):
    (tmp_path / "top_half_noise.py").write_text(LAYOUT_PLUGIN)
    ridge = 1.0 if is_low_rank else 0.01  # a large λ lowers the rows' leverages, so that low-rank noise dominates
    table = run_experiment(
        f"dataset=digits task=inpainting estimator={estimator} budget.trials=3 sampling.draws=100 "
        f"grid.aspect_ratio=[{aspect_ratio}] grid.ridge=[{ridge}] grid.copies=[2] augment=none "
        f"+augment.with_layout={{_target_:top_half_noise.WithLayout,is_low_rank:{is_low_rank}}} "
        f"+augment.reference={{_target_:top_half_noise.Reference,is_low_rank:{is_low_rank}}}"
    ).set_index("augment")

    assert table.risk["with_layout"] == table.risk["reference"]
    assert table.risk["with_layout"] != pytest.approx(table.risk["none"])
    assert table.loc["with_layout"].get("form") == expected_form


@pytest.mark.parametrize(
    ("overrides", "expected_copy_count"),
    [
        ("estimator=equivalent +estimator.plugin._target_=empty_estimator.NoCells", np.inf),
        ("estimator=[equivalent,monte_carlo] budget.trials=2", 3),
    ],
)
def test_copies_become_finite_only_if_a_ridge_estimator_draws_them(
    run_experiment, tmp_path, overrides, expected_copy_count
):
    (tmp_path / "empty_estimator.py").write_text(ESTIMATOR_PLUGIN)
    table = run_experiment(
        f"{SMALL_STUDY} features=random_fourier features.width=60 augment=noise grid.copies=[inf] "
        f"sampling.copies=3 sampling.draws=600 {overrides}"
    )
    assert set(table.copies) == {expected_copy_count}


@pytest.mark.parametrize(
    ("estimator", "module", "constant", "value", "expected_ending"),
    [
        ("equivalent", fixed_point, "MAX_STEP_COUNT", 1, "at n = 24; raise the smallest grid.ridge"),
        ("equivalent_local", per_sample, "MAX_STEP_COUNT", 1, "; raise the smallest grid.ridge, or use monte_carlo"),
        (
            "leave_one_out",
            leave_one_out,
            "EXTRA_STEP_COUNT",
            -100,
            "; raise the smallest grid.ridge, or use a finite grid.copies",
        ),
    ],
)
def test_convergence_failure_names_one_remedy(
    run_failing_command, monkeypatch, estimator, module, constant, value, expected_ending
):
    monkeypatch.setattr(module, constant, value)
    message = run_failing_command(f"run {SMALL_STUDY} augment=masking estimator={estimator} out=run")
    assert "did not converge" in message
    assert message.endswith(expected_ending)
    assert message.count(";") == 1
