"""Applying a policy to a batch of images."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import torch
from torch import Generator, Tensor

from daug_cli.operations.colour import COLOUR_OPERATIONS, transform_colours
from daug_cli.operations.geometry import GEOMETRIC_OPERATIONS, build_affine_maps, warp_images
from daug_cli.operations.sampling import sample_uniform, transform_random_rows
from daug_cli.operations.trivial_augment import apply_trivial_augment


def apply_geometric_steps(images: Tensor, steps: Sequence[dict], rng: Generator | None) -> Tensor:
    """Return `images` under consecutive geometric `steps`, with one resampling."""
    maps = build_affine_maps(images, {})
    for step in steps:
        step_maps = GEOMETRIC_OPERATIONS[step["operation"]](images, step["strength"], rng)
        is_applied = sample_uniform(images, 0, 1, rng) < step["probability"]
        maps = torch.where(is_applied.view(-1, 1, 1), maps @ step_maps, maps)
    return warp_images(images, maps)


def apply_pixel_step(images: Tensor, step: dict, rng: Generator | None) -> Tensor:
    """Return `images` under one step that is not geometric. It may overwrite `images`."""
    if step["operation"] == "trivial_augment":
        transform = partial(apply_trivial_augment, strength=step["strength"], rng=rng)
    else:
        operation = partial(COLOUR_OPERATIONS[step["operation"]], strength=step["strength"], rng=rng)
        transform = partial(transform_colours, transform=operation)
    return transform_random_rows(images, step["probability"], transform, rng)


def apply_image_policy(images: Tensor, policy: Sequence[dict], rng: Generator | None = None) -> Tensor:
    """Return a random copy of each of `images`, (rows, channels, height, width), float32 in [0, 1].

    Each step of `policy` has the keys `operation`, `probability` and `strength`. They apply in order.
    """
    if not policy or policy[0]["operation"] not in GEOMETRIC_OPERATIONS:
        images = images.clone(memory_format=torch.contiguous_format)
    for is_geometric, steps in groupby(policy, key=lambda step: step["operation"] in GEOMETRIC_OPERATIONS):
        if is_geometric:
            images = apply_geometric_steps(images, list(steps), rng)
        else:
            for step in steps:
                images = apply_pixel_step(images, step, rng)
    return images
