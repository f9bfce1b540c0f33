"""The experiments that reproduce the PNL paper's figures."""

import numpy as np

MAX_COPY_DISTANCE = 1e-3  # of a strip that reproduces training images


def test_energy_errors_decrease_with_order(run_experiment):
    table = run_experiment("+exp=pnl_energy", figures=True)
    is_coupled_first_order = (table.series == "1-body") & (table.x > 0)
    assert table.kl[table.series == "2-body"].max() < 1e-12
    assert table.kl[is_coupled_first_order].min() > 1e-12
    assert (np.diff(table.kl[table.series == "non-separable"]) < 0).all()


def test_sample_gallery_reports_only_originals_as_copies(run_experiment):
    table = run_experiment("+exp=pnl_samples dataset=digits augment.autoencoder.epochs=1", figures=True)
    assert (table.attrs["run_directory"] / "decoders.png").exists()
    assert list(table.distance_to_nearest < MAX_COPY_DISTANCE) == list(table.strip == "original")
    assert "θ of the original" not in set(table.strip)


def test_ablations_copy_images_only_with_one_neighbour_or_full_order(run_experiment):
    table = run_experiment("+exp=pnl_ablations dataset=digits estimator.pnl_ablations.shapes=[[[8,8],2]]")
    copied_strips = set(table.strip[table.distance_to_nearest < MAX_COPY_DISTANCE])
    assert copied_strips == {"original", "k=1", "k=1, uniform θ", "8×8, ℓ=2 (dim 64)"}
