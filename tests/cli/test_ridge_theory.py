"""The deterministic equivalents and leave-one-out, against simulation and reference values."""

import numpy as np
import pandas as pd
import pytest

from daug_cli.numerics.ridge import equivalent

SMALL_STUDY = "dataset.dim=60 dataset.rows=6000 dataset.test_rows=3000 grid.aspect_ratio=[2] grid.ridge=[0.01]"
LABEL_NOISE_PLUGIN = """
import torch

class CorrelatedNoise:
    def sample(self, x, y, rng):
        noise = torch.randn(x.shape, generator=rng)
        return x + 0.7 * noise, y + 0.7 * noise.mean(1, keepdim=True) * x.shape[1] ** 0.5
"""
# risk, bias and variance are the equivalent's; simulated and simulated_se are from 200 trials.
MNIST_REFERENCE = pd.DataFrame(
    [
        ("none", 253, 0.158755906, 0.0646609435, 0.0940949621, 0.1759, 0.00052),
        ("none", 759, 0.105731076, 0.063438794, 0.0422922819, 0.10788, 0.00014),
        ("none", 3036, 0.0716673912, 0.0634327356, 0.00823465559, 0.07179, 3e-05),
        ("noise", 253, 0.0956410809, 0.0714292561, 0.0242118249, 0.09636, 0.00014),
        ("noise", 759, 0.0769678439, 0.0686722812, 0.00829556267, 0.07716, 5e-05),
        ("noise", 3036, 0.0699000732, 0.0678429093, 0.00205716388, 0.06994, 2e-05),
        ("masking", 253, 0.122496474, 0.069947633, 0.0525488415, 0.12681, 0.00031),
        ("masking", 759, 0.0861060935, 0.0662410803, 0.0198650132, 0.08658, 8e-05),
        ("masking", 3036, 0.0702886082, 0.065447046, 0.00484156221, 0.07034, 2e-05),
        ("salt_pepper", 253, 0.107106083, 0.0697697572, 0.0373363262, 0.10837, 0.00021),
        ("salt_pepper", 759, 0.0801363655, 0.0669748258, 0.0131615397, 0.08043, 7e-05),
        ("salt_pepper", 3036, 0.0694925983, 0.0662399913, 0.00325260695, 0.06953, 2e-05),
    ],
    columns=["augment", "n", "risk", "bias", "variance", "simulated", "simulated_se"],
)


def get_risks(table, estimator):
    """Return the risks of `estimator`, of which there must be some."""
    risks = table[table.estimator == estimator].risk.to_numpy()
    assert len(risks) > 0
    return risks


def test_equivalent_matches_simulation_for_label_noise_under_a_non_linear_map(run_experiment, tmp_path):
    (tmp_path / "label_noise.py").write_text(LABEL_NOISE_PLUGIN)
    table = run_experiment(
        f"{SMALL_STUDY} features=random_mlp features.widths=[120] grid.copies=[1,3,40] "
        "augment=[] +augment.label_noise._target_=label_noise.CorrelatedNoise estimator.monte_carlo.trials=150 "
        "estimator=[equivalent,equivalent_stratified,monte_carlo]"
    )
    theory = get_risks(table, "equivalent")
    assert set(table.form.dropna()) == {"global", "stratified"}
    np.testing.assert_allclose(get_risks(table, "equivalent_stratified"), get_risks(table, "monte_carlo"), rtol=0.03)
    np.testing.assert_allclose(theory, get_risks(table, "monte_carlo"), rtol=0.03)
    assert theory[0] > 1.2 * theory[2]


@pytest.mark.parametrize(
    "scheme_overrides",
    [
        "augment=heteroskedastic augment.heteroskedastic.change_labels=true",
        "augment=mixture augment.mixture.first.keep=0.05 augment.mixture.second.sigma=0.05",
    ],
)
def test_random_gain_matches_simulation_only_with_the_block_form(run_experiment, monkeypatch, scheme_overrides):
    overrides = (
        f"{SMALL_STUDY} {scheme_overrides} grid.copies=[4,inf] sampling.draws=24000 estimator.monte_carlo.trials=400"
    )
    table = run_experiment(overrides)
    np.testing.assert_allclose(get_risks(table, "equivalent"), get_risks(table, "monte_carlo"), rtol=0.06)

    monkeypatch.setattr(equivalent, "MAX_OMITTED_FRACTION", np.inf)
    table = run_experiment(overrides)
    risk_ratio = get_risks(table, "equivalent")[0] / get_risks(table, "monte_carlo")[0]
    assert abs(risk_ratio - 1) > 0.1


def test_stratified_and_per_sample_equivalents_are_closer_to_simulation_on_digits(run_experiment):
    table = run_experiment(
        "+exp=mnist_inpainting dataset=digits "
        "estimator=[equivalent,equivalent_stratified,equivalent_local,monte_carlo] "
        "augment=[none,masking] grid.aspect_ratio=[0.5] grid.copies=[2,inf] sampling.draws=6000 "
        "estimator.monte_carlo.trials=600"
    )
    global_risks = get_risks(table, "equivalent")
    simulated_risks = get_risks(table, "monte_carlo")
    for estimator in ("equivalent_stratified", "equivalent_local"):
        risks = get_risks(table, estimator)
        np.testing.assert_allclose(risks, simulated_risks, rtol=0.02)
        assert abs(risks - simulated_risks).sum() < abs(global_risks - simulated_risks).sum()


def test_leave_one_out_estimates_the_simulated_risk(run_experiment):
    table = run_experiment(
        f"{SMALL_STUDY} grid.aspect_ratio=[0.5] estimator=[monte_carlo,leave_one_out] augment=[none,masking] "
        "grid.copies=[3,inf] estimator.leave_one_out.trials=40"
    )
    np.testing.assert_allclose(get_risks(table, "leave_one_out"), get_risks(table, "monte_carlo"), rtol=0.06)


@pytest.mark.parametrize(
    ("estimator", "row_count", "has_note"),
    [("equivalent", 60, True), ("equivalent", 600, False), ("leave_one_out", 60, False)],
)
def test_small_population_gets_a_note(run_experiment, estimator, row_count, has_note):
    table = run_experiment(
        f"dataset.dim=50 dataset.rows={row_count} dataset.test_rows=50 grid.aspect_ratio=[1] "
        f"augment=none estimator={estimator}"
    )
    metadata = (table.attrs["run_directory"] / "run.json").read_text(encoding="utf-8")
    assert ("n = 50 has only about 34 distinct rows" in metadata) == has_note


def test_mnist_inpainting_matches_the_reference_values(run_experiment, real_data):
    table = run_experiment(f"+exp=mnist_inpainting data_dir={real_data} grid.aspect_ratio=[3,1,0.25]")
    merged = table.merge(MNIST_REFERENCE, on=["augment", "n"], suffixes=("", "_expected"))
    theory = merged[merged.estimator == "equivalent"]
    simulation = merged[merged.estimator == "monte_carlo"]
    assert len(theory) == len(MNIST_REFERENCE)
    assert len(simulation) == len(MNIST_REFERENCE)
    for column in ("risk", "bias", "variance"):
        np.testing.assert_allclose(theory[column], theory[f"{column}_expected"], rtol=1e-5)
    stratified = merged[merged.estimator == "equivalent_stratified"]
    np.testing.assert_allclose(stratified.risk, theory.simulated, rtol=0.025)
    standard_errors = np.hypot(simulation.risk_se, simulation.simulated_se)
    assert (abs(simulation.risk - simulation.simulated) < 3.5 * standard_errors).all()
