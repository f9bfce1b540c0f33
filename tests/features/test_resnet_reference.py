"""`features=resnet18`, against torchvision."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torchvision.models import ResNet18_Weights, resnet18

from daug_cli.data.dataset import Samples
from daug_cli.features.extractor import FeatureContext
from daug_cli.features.resnet import Resnet18Features
from daug_cli.training.stack import build_seeded_module


def test_features_match_torchvision_with_the_same_weights():
    network = build_seeded_module(resnet18).eval()
    save_file(network.state_dict(), "weights.safetensors")
    rng = np.random.default_rng(0)
    images = rng.random((3, 32, 32, 3), np.float32)
    train = Samples(images, np.zeros(3, int), "image")
    inputs = images.reshape(3, -1)
    context = FeatureContext(train, inputs, lambda x: x.reshape(-1, 32, 32, 3), rng, "cpu")
    compute_features = Resnet18Features(weights="weights.safetensors").fit(context)

    network.fc = torch.nn.Identity()
    preprocess = ResNet18_Weights.DEFAULT.transforms(crop_size=32, resize_size=32)
    expected = network(preprocess(torch.from_numpy(images).permute(0, 3, 1, 2)))
    assert compute_features(inputs) == pytest.approx(expected.detach().numpy(), abs=1e-4)


def test_ridge_on_random_features_has_lower_risk_than_a_constant(run_experiment):
    constant_risk = 0.09
    table = run_experiment(
        "dataset=digits features=resnet18 augment=none estimator=equivalent grid.aspect_ratio=[0.5] grid.ridge=[0.1]"
    )
    assert table.p[0] == 512
    assert table.risk[0] < constant_risk
