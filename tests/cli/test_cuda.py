"""Every scheme, feature map and model runs on a GPU, and learns there as it does on a CPU."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from daug_cli.catalog import list_options
from daug_cli.classify.fitting import train_classifier_stacks
from daug_cli.scheme_catalog import SchemeCatalog
from daug_cli.training.loop import Schedule
from tests.classify.test_fitting import CONFIG
from tests.training.test_step_capture import SPLIT, build_dataset, parametrize_cases

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

CLASSIFIER = (
    "dataset=digits estimator=classifier estimator.classifier.epochs=10 estimator.classifier.repeats=3 "
    "estimator.classifier.rows=[600]"
)
PLUGIN_SOURCE = """
class ClearTopRow:
    def sample(self, x, y, rng, layout):
        images = layout.restore_samples(x, y)
        images[:, 0] = 0
        return layout.encode_samples(images, y)
"""


@pytest.mark.parametrize(
    "overrides",
    [
        f"augment=[{','.join(list_options('augment'))}]",
        "augment=[] +augment.clear._target_=cuda_plugin.ClearTopRow",
        "augment=[none,noise,manifold_mixup] features=random_fourier",
        "augment=[none] features=resnet18 estimator.classifier.repeats=1",
    ],
)
def test_classifier_accuracy_on_gpu_is_close_to_cpu(run_experiment, overrides):
    Path("cuda_plugin.py").write_text(PLUGIN_SOURCE)
    gpu_results = run_experiment(f"{CLASSIFIER} {overrides} device=cuda")
    cpu_results = run_experiment(f"{CLASSIFIER} {overrides} device=cpu")
    assert not gpu_results.diverged.any()
    expected_accuracies = cpu_results.groupby("augment").accuracy.mean().to_dict()
    assert gpu_results.groupby("augment").accuracy.mean().to_dict() == pytest.approx(expected_accuracies, abs=0.06)


@parametrize_cases
def test_captured_concurrent_training_equals_eager_training(kind, scheme_name, assignments):
    augmenter = SchemeCatalog().build_augmenter(scheme_name, assignments)
    schedule = Schedule(epoch_count=8, batch_size=6, learning_rate=0.01, decay_epoch_count=5)  # two batch shapes
    config = replace(CONFIG, device="cuda", schedule=schedule)
    data = build_dataset(kind)
    splits_by_stack = [{0: SPLIT, 1: SPLIT}, {2: SPLIT}]
    results = train_classifier_stacks(data, splits_by_stack, augmenter, replace(config, captures_graph=True))
    for splits, result in zip(splits_by_stack, results, strict=True):
        (expected,) = train_classifier_stacks(data, [splits], augmenter, config)
        np.testing.assert_allclose(result.history[:, 0], expected.history[:, 0], rtol=1e-4)


def test_captured_resnet_and_autoencoder_learn(run_experiment):
    results = run_experiment(
        f"{CLASSIFIER} model=resnet18 augment=[standard,autoencoder,manifold_mixup] device=cuda "
        "estimator.classifier.rate=0.02 estimator.classifier.capture=true estimator.classifier.streams=3"
    )
    assert len(results) == 9
    assert results.accuracy.min() > 0.85
