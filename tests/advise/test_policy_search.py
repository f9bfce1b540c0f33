"""The readout against refitting, and the construction of policies."""

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import Ridge

from daug_cli.advise.policies.construction import build_candidate_policies
from daug_cli.advise.policies.readout import Readout
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.intervals import GainInterval


def test_readout_matches_refitting_without_each_group():
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(3), 8)
    groups = np.arange(24) // 3  # each has every class, so that leaving it out keeps the classes' weights
    blocks = np.eye(6)[y][:, None] + rng.normal(size=(24, 3, 6))
    samples = Samples(np.zeros((24, 0)), y, "image", ("a", "b", "c"))
    readout = Readout(samples, groups, samples.class_weights)
    grid, log_probabilities = readout.predict_left_out(blocks)
    point = grid[3]

    def predict_scores(is_training_row, x):
        weights = np.tile([0.5, 0.25, 0.25], is_training_row.sum()) / 24
        targets = np.eye(3)[y[is_training_row]].repeat(3, 0)
        return Ridge(point["ridge"]).fit(blocks[is_training_row].reshape(-1, 6), targets, weights).predict(x)

    scores = np.concatenate([predict_scores(groups != group, blocks[groups == group, 0]) for group in range(8)])
    assert np.allclose(log_probabilities[3], log_softmax(scores / point["temperature"], axis=1))
    losses = [-log_softmax(scores / value, axis=1)[np.arange(24), y].mean() for value in np.geomspace(1e-3, 10, 500)]
    assert -log_probabilities[3, np.arange(24), y].mean() == pytest.approx(min(losses), abs=1e-3)
    expected = log_softmax(predict_scores(groups >= 0, blocks[:, 1]) / point["temperature"], axis=1)
    assert np.allclose(np.log(readout.predict_probabilities(blocks, point, blocks[:, 1])), expected)


def list_operations(means):
    scores = {name: GainInterval(mean, mean - 3, mean + 3) for name, mean in means.items()}
    policies = build_candidate_policies(scores, "image")
    return {name: {step["operation"] for step in policy} for name, policy in policies.items()}


def test_policies_follow_the_scores():
    assert list_operations({"horizontal_flip": -0.5, "vertical_flip": 1, "zoom": 4, "blur": 1, "noise": -1}) == {
        "broad": {"horizontal_flip", "translation", "zoom", "blur"},
        "focused": {"zoom"},
        "trivial_augment": {"horizontal_flip", "translation", "trivial_augment"},
    }


def test_harmful_operations_are_left_out():
    assert list_operations({"horizontal_flip": -2, "translation": -9, "zoom": -2.5}) == {
        "broad": {"zoom"},
        "trivial_augment": {"trivial_augment"},
    }
