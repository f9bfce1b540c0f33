"""Applying a policy against per-sample libraries, and scoring operations against training a network for each."""

import math
import os
import tempfile
import time
from importlib.util import find_spec

import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_sample_image
from torchvision.transforms import v2

from daug_cli.advise.policies.media import list_batches, reduce_samples
from daug_cli.advise.policies.networks import NetworkTrainer
from daug_cli.advise.policies.readout import Readout
from daug_cli.advise.policies.scores import PolicyScorer, list_scored_operations
from daug_cli.augment.policy import apply_policy
from daug_cli.core.parallel import get_thread_count, limit_library_threads, map_in_threads
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.evaluation.splits import FOLD_COUNT
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.features.encoders.loading import load_encoder
from daug_cli.operations.pil_transform import ImageTransform
from daug_cli.operations.policy import Policy, build_policy, parse_policy
from experiments.bench.timing import measure_seconds, print_comparison

IMAGE_COUNT_BY_SIDE = {32: 2000, 224: 200}
CLIP_COUNT = 200
SAMPLE_RATE = 16_000
SCORED_IMAGE_COUNT = 300
AFFINE_STEPS = [{"operation": name, "probability": 1} for name in ("rotation", "translation", "zoom")]
OTHER_STEPS = [{"operation": name} for name in ("brightness_contrast", "hue_saturation", "blur", "cutout")]
IMAGE_POLICY = parse_policy([{"operation": "horizontal_flip"}, *AFFINE_STEPS, *OTHER_STEPS], "the policy")
AUDIO_POLICY = build_policy("audio", ["time_shift", "pitch", "gain", "background_noise", "filter", "time_mask"])


def crop_photographs(count: int, side: int) -> Samples:
    """Return random square crops of two photographs, with ten arbitrary classes."""
    rng = np.random.default_rng(0)
    photographs = [load_sample_image(name) for name in ("china.jpg", "flower.jpg")]
    corners = rng.integers(min(photographs[0].shape[:2]) - side, size=(count, 2))
    crops = [photographs[index % 2][top : top + side, left : left + side] for index, (top, left) in enumerate(corners)]
    return Samples(np.array(crops), np.arange(count) % 10, "image", tuple("0123456789"), 1 / 255)


def measure_policy_seconds(samples: Samples, policy: Policy) -> float:
    """Return the time from `samples`, as stored, to augmented float tensors."""
    media_format = MediaFormat.from_samples(samples)
    rng = torch.Generator()

    def augment_samples() -> None:
        for batch in list_batches(samples):
            apply_policy(media_format.load_batch(samples.take(batch)), policy, media_format, rng)

    return measure_seconds(augment_samples)


def compute_blur_kernel_size(side: int) -> int:
    """Return the odd width that covers two deviations of the policy's blur on each side."""
    return 2 * math.ceil(2 * 0.03 * side) + 1


def build_torchvision_transform(side: int) -> v2.Transform:
    """Return the equivalent of `IMAGE_POLICY`, with a float tensor as its result."""
    return v2.Compose(
        [
            v2.RandomHorizontalFlip(),
            v2.RandomAffine(20, (0.125, 0.125), (1 / 1.15, 1 / 0.65)),
            v2.RandomApply([v2.ColorJitter(brightness=0.4, contrast=0.4)]),
            v2.RandomApply([v2.ColorJitter(saturation=0.4, hue=25 / 360)]),
            v2.RandomApply([v2.GaussianBlur(compute_blur_kernel_size(side), (0.015 * side, 0.03 * side))], 0.3),
            v2.ToImage(),
            v2.RandomErasing(0.4, (0.16, 0.16), (1, 1), 128),
            v2.ToDtype(torch.float32, scale=True),
        ]
    )


def measure_albumentations_seconds(samples: Samples) -> float:
    """Return the time of the equivalent of `IMAGE_POLICY`."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as library
    import cv2

    cv2.setNumThreads(1)
    side = samples.x.shape[1]
    kernel_size = compute_blur_kernel_size(side)
    affine_options = {"interpolation": cv2.INTER_NEAREST, "border_mode": cv2.BORDER_REFLECT, "keep_ratio": True}
    transform = library.Compose(
        [
            library.HorizontalFlip(p=0.5),
            library.Affine((1 / 1.15, 1 / 0.65), (-0.125, 0.125), rotate=(-20, 20), p=1, **affine_options),
            library.RandomBrightnessContrast(0.4, 0.4, p=0.5),
            library.HueSaturationValue(12, 50, 0, p=0.5),
            library.GaussianBlur(blur_limit=(kernel_size, kernel_size), sigma_limit=(0.015 * side, 0.03 * side), p=0.3),
            library.CoarseDropout((1, 1), (0.4, 0.4), (0.4, 0.4), fill=128, p=0.4),
            library.ToFloat(),
        ]
    )
    return measure_seconds(lambda: [transform(image=image)["image"].shape for image in samples.x])


def benchmark_images(side: int, count: int) -> None:
    """Print the rows for `count` images of `side` pixels."""
    samples = crop_photographs(count, side)
    job = f"a policy of 8 steps, {count:,} images of {side} px, one core"
    seconds = measure_policy_seconds(samples, IMAGE_POLICY)
    images = list(map(Image.fromarray, samples.x))
    tensors = torch.from_numpy(samples.x).permute(0, 3, 1, 2).contiguous()
    transform = build_torchvision_transform(side)
    pil_seconds = measure_seconds(lambda: [transform(image).shape for image in images])
    tensor_seconds = measure_seconds(lambda: [transform(image).shape for image in tensors])
    print_comparison(f"{job}; torchvision", seconds, min(pil_seconds, tensor_seconds), "the faster of PIL and tensors")
    if find_spec("albumentations"):
        print_comparison(f"{job}; Albumentations", seconds, measure_albumentations_seconds(samples))
    exported = ImageTransform(IMAGE_POLICY)
    exported_seconds = measure_seconds(lambda: [exported(image).size for image in images])
    print_comparison(
        f"`build_transform()`, one image of {side} px at a time; torchvision", exported_seconds, pil_seconds
    )


def benchmark_clips() -> None:
    """Print the row for clips of one second."""
    import audiomentations as library

    clips = np.random.default_rng(0).normal(0, 0.1, (CLIP_COUNT, SAMPLE_RATE)).astype(np.float32)
    samples = Samples(clips, np.zeros(CLIP_COUNT, int), "audio", ("a",), sample_rate=SAMPLE_RATE)
    transform = library.Compose(
        [
            library.Shift(-0.1, 0.1, rollover=False, p=0.8),
            library.PitchShift(-2, 2, p=0.3),
            library.Gain(-6, 6, p=0.6),
            library.AddColorNoise(10, 30, p=0.5),
            library.BandPassFilter(p=0.4),
            library.TimeMask(0.01, 0.15, p=0.5),
        ]
    )
    peer_seconds = measure_seconds(lambda: [transform(clip, SAMPLE_RATE).shape for clip in clips], 5)
    job = f"a policy of 6 steps, {CLIP_COUNT} clips of 1 s, one core; audiomentations"
    print_comparison(job, measure_policy_seconds(samples, AUDIO_POLICY), peer_seconds)


def benchmark_scoring() -> None:
    """Print the row for scoring every operation with an empty cache."""
    samples = crop_photographs(SCORED_IMAGE_COUNT, 64)
    media_format = MediaFormat.from_samples(samples)
    names = list_scored_operations(samples)
    with tempfile.TemporaryDirectory() as os.environ["DAUG_CACHE"]:
        embedders = [Embedder(load_encoder(None, "image"), 64), Embedder(load_encoder("random", "image"), 32)]
        start_time = time.perf_counter()
        readout = Readout(samples, np.arange(len(samples)), samples.class_weights)
        PolicyScorer(readout, media_format, embedders, 0).score_operations(names, math.inf)
        scoring_seconds = time.perf_counter() - start_time

    trainer = NetworkTrainer(media_format, 32)
    train = reduce_samples(samples.take(slice(len(samples) * (FOLD_COUNT - 1) // FOLD_COUNT)), trainer.size)
    policies = [build_policy("image", [name]) for name in names[: get_thread_count()]]
    round_seconds = measure_seconds(
        lambda: list(
            map_in_threads(lambda policy: trainer.train_classifier(train, policy, trainer.full_step_count, 0), policies)
        )
    )
    peer_seconds = round_seconds * FOLD_COUNT * len(names) / len(policies)
    job = f"scoring {len(names)} operations on {len(samples)} images; training `cnn` for each in {FOLD_COUNT} folds"
    print_comparison(job, scoring_seconds, peer_seconds, f"the peer is extrapolated from {len(policies)} trainings")


def main() -> None:
    """Print the table. Albumentations and audiomentations are compared only if they are installed."""
    with limit_library_threads(1):
        for side, count in IMAGE_COUNT_BY_SIDE.items():
            benchmark_images(side, count)
        if find_spec("audiomentations"):
            benchmark_clips()
    benchmark_scoring()
