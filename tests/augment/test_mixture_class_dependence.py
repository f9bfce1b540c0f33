"""The dependence of `Mixture` on a row's class."""

import torch

from daug_cli.augment.elementwise import Masking, Noise
from daug_cli.augment.mixture import Mixture


def test_steep_slope_selects_the_component_by_class():
    mixture = Mixture(first=Masking(keep=1), second=Noise(sigma=1), slope=50)
    targets = torch.eye(2).repeat(20, 1) - 0.5
    x, _ = mixture.sample(torch.zeros(40, 3), targets, torch.Generator().manual_seed(0))
    is_unchanged = (x == 0).all(1)
    assert is_unchanged.tolist() == [False, True] * 20
