"""Training classifiers: against plain PyTorch, and its isolation of test rows, checkpoints and divergence."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.datasets import load_wine

from daug_cli.classify.fitting import TrainingConfig, train_classifier_stacks
from daug_cli.classify.models import M5, Mlp, Resnet18
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.evaluation.splits import Split, sample_holdout_split
from daug_cli.features.extractor import IDENTITY_EXTRACTOR, FeatureMapExtractor
from daug_cli.features.maps import RandomFourier, RandomMlp
from daug_cli.scheme_catalog import SchemeCatalog
from daug_cli.training import loop
from daug_cli.training.checkpoint import Checkpoint
from daug_cli.training.loop import Schedule
from daug_cli.training.stack import build_seeded_module

WINE = Samples(*load_wine(return_X_y=True), "table", ("a", "b", "c"))
SPLITS = {
    repeat: sample_holdout_split(WINE, np.arange(len(WINE)), np.random.default_rng(repeat)) for repeat in range(3)
}
CONFIG = TrainingConfig(
    model=Mlp(hidden=(8,)),
    schedule=Schedule(epoch_count=4, batch_size=16, learning_rate=0.05),
    replacement_probability=0.5,
    precision="float32",
    seed=0,
    device="cpu",
)
EXTRACTORS = {
    "identity": IDENTITY_EXTRACTOR,
    "random_mlp": FeatureMapExtractor(RandomMlp(widths=(40,))),
    "random_fourier": FeatureMapExtractor(RandomFourier(width=40)),
}
ISOLATED_SCHEMES = ["none", "standard", "pnl", "pnl_paper", "autoencoder", "smote", "manifold_mixup", "mixture"]


def build_augmenter(name):
    return SchemeCatalog().build_augmenter(name, ["epochs=2"] if name == "autoencoder" else [])


def train_classifiers(data, splits, *arguments):
    """Train `splits` as one stack."""
    return train_classifier_stacks(data, [splits], *arguments)[0]


def flatten_weights(result):
    return torch.cat([parameter.detach().ravel() for parameter in result.network.parameters()])


def test_stack_trains_each_member_as_plain_pytorch_does():
    config = replace(CONFIG, schedule=Schedule(epoch_count=6, batch_size=1000, learning_rate=0.1, decay_epoch_count=4))
    result = train_classifiers(Dataset(WINE), SPLITS, build_augmenter("none"), config)
    for repeat, split in SPLITS.items():
        train_x = WINE.x[split.train]
        x = torch.tensor((WINE.x - train_x.mean(0)) / train_x.std(0)).float()
        network = build_seeded_module(partial(config.model.build, (13,), 3), 0, "weights", repeat)
        optimiser = torch.optim.SGD(network.parameters(), 0.1, momentum=0.9, weight_decay=5e-4)
        scheduler = torch.optim.lr_scheduler.StepLR(optimiser, 4)
        for epoch in range(6):
            loss = torch.nn.functional.cross_entropy(network(x[split.train]), torch.tensor(WINE.y[split.train]))
            assert result.history[epoch, 0, repeat] == pytest.approx(loss.item(), rel=1e-4)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            scheduler.step()
        expected_logits = network(x[split.test]).detach().numpy()
        assert result.predictions[repeat] == pytest.approx(expected_logits, abs=1e-4)
        assert np.array_equal(result.predictions[repeat].argmax(1), expected_logits.argmax(1))


@pytest.mark.parametrize(
    ("scheme_name", "features_name"),
    [
        *((scheme_name, "identity") for scheme_name in ISOLATED_SCHEMES),
        ("none", "random_mlp"),
        ("smote", "random_mlp"),
        ("standard", "random_fourier"),
    ],
)
def test_training_does_not_depend_on_test_rows(scheme_name, features_name):
    split = SPLITS[0]
    augmenter = build_augmenter(scheme_name)
    config = replace(CONFIG, extractor=EXTRACTORS[features_name])
    x = WINE.x.copy()
    x[split.train[0], 0] = np.nan  # so that imputation is also fitted
    original = train_classifiers(Dataset(replace(WINE, x=x)), {0: split}, augmenter, config)

    control_row, *corrupt_rows = split.test
    corrupt_x = x.copy()
    corrupt_x[corrupt_rows] *= -50
    corrupt_y = WINE.y.copy()
    corrupt_y[corrupt_rows] = (original.predictions[0][1:].argmax(1) + 1) % len(WINE.classes)
    corrupted = train_classifiers(Dataset(replace(WINE, x=corrupt_x, y=corrupt_y)), {0: split}, augmenter, config)

    assert torch.equal(flatten_weights(original), flatten_weights(corrupted))
    assert np.array_equal(original.history[:, 0], corrupted.history[:, 0])
    # The control row shows that prediction uses no statistic of the test rows either.
    is_unchanged = (original.predictions[0] == corrupted.predictions[0]).all(1)
    assert split.test[is_unchanged].tolist() == [control_row]
    assert original.history[-1, 1, 0] > 0.8


@pytest.mark.parametrize("features_name", ["identity", "random_fourier"])
def test_resumed_training_equals_uninterrupted_training(monkeypatch, features_name):
    config = replace(CONFIG, extractor=EXTRACTORS[features_name])
    train_stack = partial(train_classifiers, Dataset(WINE), SPLITS, build_augmenter("standard"), config)
    expected = train_stack()
    save_checkpoint = Checkpoint.save
    saved_epochs = []

    def save_and_interrupt(checkpoint, state):
        save_checkpoint(checkpoint, state)
        saved_epochs.append(len(state["history"]))
        if len(saved_epochs) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(loop, "TRAINING_TO_SAVING_RATIO", 0)
    monkeypatch.setattr(Checkpoint, "save", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_stack(Path("checkpoints"))
    resumed = train_stack(Path("checkpoints"))
    assert saved_epochs == [1, 2, 3, 4]
    assert torch.equal(flatten_weights(resumed), flatten_weights(expected))
    assert np.array_equal(resumed.history, expected.history)


@pytest.mark.parametrize(("model", "kind", "shape"), [(Resnet18(), "image", (8, 8, 1)), (M5(), "audio", (1500,))])
def test_convolutional_model_learns_to_classify_by_amplitude(model, kind, shape):
    y = np.arange(48) % 2
    amplitudes = 1 + 3 * y
    x = np.moveaxis(np.random.default_rng(0).normal(size=(*shape, 48)) * amplitudes, -1, 0)
    data = Dataset(Samples(np.ascontiguousarray(x, np.float32), y, kind, ("low", "high")))
    config = replace(CONFIG, model=model, schedule=Schedule(epoch_count=8, batch_size=16, learning_rate=0.005))
    split = Split(np.arange(33), np.arange(33, 48))
    result = train_classifiers(data, {0: split}, build_augmenter("standard"), config)
    losses, accuracies = result.history[:, :, 0].T
    assert losses[-1] < losses[0] / 2
    assert accuracies[-1] > 0.8


def test_exploding_loss_counts_as_divergence_even_if_it_is_finite():
    config = replace(CONFIG, schedule=Schedule(epoch_count=2, batch_size=16, learning_rate=20))
    result = train_classifiers(Dataset(WINE), SPLITS, build_augmenter("none"), config)
    assert np.isfinite(result.history).all()
    assert result.predictions == [None] * 3
