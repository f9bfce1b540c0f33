"""The commands on directories of images and audio, on arrays, and on a data set that cannot be downloaded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

from tests.data.media_files import write_audio_directory, write_digit_directory, write_image_directory


def test_run_trains_classifier_on_image_directory(run_experiment):
    """With ten classes, an untrained model or mismatched labels give an accuracy of about 0.1."""
    results = run_experiment(
        f"dataset=file dataset.path={write_digit_directory(side=8)} model=mlp augment=[none,pnl] "
        "estimator=classifier estimator.classifier.repeats=3"
    )
    accuracies = results.groupby("augment").accuracy.mean()
    assert 0.8 < accuracies["none"] < 1
    assert accuracies["pnl"] > 0.8


def test_run_names_both_remedies_if_mnist_is_unavailable(server, run_failing_command):
    message = run_failing_command(f"run +exp=mnist_inpainting dataset.mirrors=['{server.url}/refuse/']")
    assert "MNIST/raw" in message
    assert "dataset=mnist_5k" in message
    assert not list(Path().glob("outputs/*"))


def test_labelled_subset_stands_in_for_unavailable_data_on_request(server, run_experiment):
    results = run_experiment(
        f"dataset=mnist dataset.mirrors=['{server.url}/refuse/'] subsets=true features=random_mlp augment=none "
        "estimator=equivalent"
    )
    assert set(results.caveat) == {"5,000-image subset of MNIST"}


def test_augment_writes_images_into_their_class_directory(run_command):
    assert run_command(f"augment {write_image_directory()} --rows 8 -o more").code == 0
    manifest = pd.read_csv("more/synthetic.csv")
    assert list(manifest.synthetic) == [0] * 12 + [1] * 8
    assert Path("more/contact_sheet.png").exists()
    assert Path("more/dark/0.png").read_bytes() == Path("images/dark/0.png").read_bytes()
    for name in manifest.file[12:]:
        is_dark = np.asarray(Image.open(f"more/{name}")).mean() < 100
        assert is_dark == name.startswith("dark")


def test_augment_replaces_output_with_clips_at_their_parents_rate(run_command):
    assert run_command(f"augment {write_image_directory()} --rows 2 --scheme noise -o more").code == 0
    assert run_command(f"augment {write_audio_directory()} --rows 4 --scheme standard -o more --force").code == 0
    manifest = pd.read_csv("more/synthetic.csv").query("synthetic == 1")
    new_rates = [soundfile.info(f"more/{name}").samplerate for name in manifest.file]
    parent_rates = [soundfile.info(f"more/{name}").samplerate for name in manifest.parents]
    assert len(new_rates) == 4
    assert new_rates == parent_rates


def test_augment_balances_npz_and_preserves_its_arrays(run_command):
    images = np.random.default_rng(0).integers(256, size=(6, 3, 5, 7), dtype=np.uint8)
    np.savez("a.npz", x=images, y=["p"] * 4 + ["q"] * 2, other=[1])
    assert run_command("augment a.npz --balance -o b.npz").code == 0
    saved = np.load("b.npz")
    assert np.array_equal(saved["x"][:6], images)
    assert saved["x"].dtype == np.uint8
    assert list(saved["other"]) == [1]
    assert list(saved["y"][saved["synthetic"]]) == ["q", "q"]
    assert set(saved["parents"][6:].ravel()) == {4, 5}


@pytest.mark.usefixtures("unrepeated_folds")
def test_advise_recommends_no_augmentation_for_separable_clips(run_command):
    result = run_command(f"advise {write_audio_directory(duration_factor=0.25)} --model ridge")
    assert "balanced accuracy 100.0%" in result.out
    assert "Verdict: do not augment" in result.out
