"""Seeded construction and stacking of networks."""

import threading

import pytest
import torch

from daug_cli.training.stack import build_seeded_module, stack_networks


def build_layer():
    return torch.nn.Linear(9, 9)


def test_initial_weights_do_not_depend_on_other_threads():
    other_thread = threading.Thread(target=build_seeded_module, args=(build_layer, "other"))

    def build_concurrently():
        other_thread.start()
        other_thread.join(timeout=0.2)
        return build_layer()

    layer = build_seeded_module(build_concurrently, "main")
    other_thread.join()
    assert torch.equal(layer.weight, build_seeded_module(build_layer, "main").weight)


def test_several_unstackable_networks_are_refused():
    with pytest.raises(ValueError, match="BatchNorm1d cannot be stacked"):
        stack_networks([torch.nn.BatchNorm1d(3), torch.nn.BatchNorm1d(3)])
