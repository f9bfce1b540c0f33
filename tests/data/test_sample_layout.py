"""A layout converts between centred inputs and whole samples."""

import numpy as np
import pytest
import torch

from daug_cli.data.sample_layout import SampleLayout
from daug_cli.data.scaling import Scaler

IMAGES = np.random.default_rng(0).random((6, 4, 5, 3))


def test_flip_under_inpainting_moves_inputs_and_targets():
    hidden = np.zeros((4, 5, 3), bool)
    hidden[1:3, :2] = True
    mean_image = IMAGES.mean(0)
    layout = SampleLayout("image", hidden, Scaler(mean_image, np.ones(())))
    centred = torch.from_numpy(IMAGES - mean_image)
    samples = layout.restore_samples(centred[:, ~hidden], centred[:, hidden])
    assert samples.numpy() == pytest.approx(IMAGES)
    x, y = layout.encode_samples(samples.flip(2), centred[:, hidden])
    expected = IMAGES[:, :, ::-1] - mean_image
    assert x.numpy() == pytest.approx(expected[:, ~hidden])
    assert y.numpy() == pytest.approx(expected[:, hidden])


def test_each_member_of_a_stack_has_its_own_centre():
    member_images = torch.from_numpy(IMAGES).view(2, 3, 4, 5, 3)
    centres = member_images.mean(1, keepdim=True)
    layout = SampleLayout("image", np.zeros((4, 5, 3), bool), Scaler(centres, torch.ones_like(centres)), member_count=2)
    x = (member_images - centres).view(6, -1)
    labels = torch.eye(6).double()
    samples = layout.restore_samples(x, labels)
    assert samples.numpy() == pytest.approx(IMAGES)
    new_x, new_y = layout.encode_samples(samples, labels)
    assert new_x.numpy() == pytest.approx(x.numpy())
    assert new_y is labels
