"""Many small networks as one, so that a training step costs one batched product a layer instead of one a network.

A stack's input concatenates its members' batches, (members · rows, ...), so layers without parameters need no change.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import torch
from torch import Tensor, nn

from daug_cli.core.seeds import derive_seed

STATELESS_LAYER_TYPES = (nn.ReLU, nn.Tanh, nn.Flatten)
_GLOBAL_GENERATOR_LOCK = threading.RLock()


class StackedLinear(nn.Module):
    """One linear layer for each member: `weight` is (members, inputs, outputs) and `bias` is (members, 1, outputs)."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([layer.weight.detach().T for layer in layers]))
        self.bias = nn.Parameter(torch.stack([layer.bias.detach()[None] for layer in layers]))

    def forward(self, x: Tensor) -> Tensor:
        """Return the outputs, (members · rows, outputs), for `x`, (members · rows, inputs)."""
        member_inputs = x.view(len(self.weight), -1, x.shape[1])
        return torch.baddbmm(self.bias, member_inputs, self.weight).flatten(0, 1)


def can_stack(network: nn.Module) -> bool:
    """Return whether `network` has only stateless layers and linear layers with a bias. Subclasses do not qualify."""
    if type(network) is nn.Sequential:
        return all(map(can_stack, network))
    if type(network) is nn.Linear:
        return network.bias is not None
    return type(network) in STATELESS_LAYER_TYPES


def stack_networks(networks: Sequence[nn.Module]) -> nn.Module:
    """Return the stack of `networks`, which share an architecture. If `can_stack` is false, there must be only one."""
    first_network = networks[0]
    if not can_stack(first_network):
        if len(networks) > 1:
            raise ValueError(f"{type(first_network).__name__} cannot be stacked; pass 1 network, not {len(networks)}")
        return first_network
    if isinstance(first_network, nn.Sequential):
        layer_groups = zip(*cast(Sequence[nn.Sequential], networks), strict=True)
        return nn.Sequential(*map(stack_networks, layer_groups))
    if isinstance(first_network, nn.Linear):
        return StackedLinear(cast(Sequence[nn.Linear], networks))
    return first_network


@contextmanager
def lock_global_generator() -> Iterator[None]:
    """Give this thread exclusive use of torch's global generator, which initialisers and dropout read; restore it."""
    with _GLOBAL_GENERATOR_LOCK, torch.random.fork_rng(devices=[]):
        yield


def build_seeded_module[Module: nn.Module](build: Callable[[], Module], *seed_labels: object) -> Module:
    """Return the module from `build`, with initial weights that depend only on `seed_labels`."""
    with lock_global_generator():
        torch.default_generator.manual_seed(derive_seed(*seed_labels))
        return build()
