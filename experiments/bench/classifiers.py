"""Training time, against a reference PyTorch loop with a DataLoader and torchvision's or torchaudio's transforms."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import data as torch_data
from torchaudio import transforms as audio_transforms
from torchvision import models, transforms

from daug_cli.classify.fitting import (
    MOMENTUM,
    PREDICTION_BATCH_SIZE,
    WEIGHT_DECAY,
    TrainingConfig,
    train_classifier_stacks,
)
from daug_cli.classify.models import M5, Mlp, Model, Resnet18
from daug_cli.core.device import resolve_device
from daug_cli.data.dataset import TEST_FRACTION, Dataset, Samples
from daug_cli.evaluation.splits import Split, sample_holdout_split
from daug_cli.scheme_catalog import SchemeCatalog
from daug_cli.training.architectures import build_mlp
from daug_cli.training.loop import Schedule
from experiments.bench.data import load_benchmark_samples
from experiments.bench.timing import print_comparison

MAX_REFERENCE_REPEAT_COUNT = 10  # the reference's time is scaled up to the job's repeat count
FFT_SIZE = 128
MAX_MASK_WIDTH = 10

Transform = Callable[[np.ndarray], Tensor]  # from one stored sample to a network's input


@dataclass(frozen=True)
class Job:
    """One row of the benchmark's table."""

    dataset_name: str
    description: str
    model: Model
    scheme_name: str
    schedule: Schedule
    row_count: int  # test rows included
    repeat_count: int = 1
    uses_graphs: bool = False  # each repeat is a CUDA graph on its own stream


class TransformedDataset(torch_data.Dataset):
    """Samples that are transformed one at a time, when they are indexed."""

    def __init__(self, samples: Samples, transform: Transform) -> None:
        self._samples = samples
        self._transform = transform

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self._transform(self._samples.x[index]), self._samples.y[index]


def build_table_transforms(train: Samples) -> tuple[Transform, Transform]:
    """Return the training and test transforms, which both only standardise a row, (columns,)."""

    def standardise_row(row: np.ndarray) -> Tensor:
        return torch.tensor(train.input_scaler.scale_values(row), dtype=torch.float32)

    return standardise_row, standardise_row


def build_image_transforms(train: Samples) -> tuple[Transform, Transform]:
    """Return the training and test transforms, from (height, width, channels) to (channels, height, width)."""
    scaler = train.network_scaler
    rotation = transforms.RandomRotation(15)
    affine = transforms.RandomAffine(degrees=0, translate=(0.1, 0.1), scale=(0.9, 1.1), shear=10)
    normalisation = [transforms.ToTensor(), transforms.Normalize(scaler.centre, scaler.scale)]
    train_transform = transforms.Compose([transforms.ToPILImage(), rotation, affine, *normalisation])
    return train_transform, transforms.Compose(normalisation)


def build_audio_transforms(train: Samples) -> tuple[Transform, Transform]:
    """Return the training and test transforms, from (frames,) to (1, frames)."""
    deviation = float(train.network_scaler.scale)
    frame_count = train.x.shape[1]
    compute_spectrogram = audio_transforms.Spectrogram(FFT_SIZE, power=None)
    invert_spectrogram = audio_transforms.InverseSpectrogram(FFT_SIZE)
    stretch_time = audio_transforms.TimeStretch(hop_length=FFT_SIZE // 2, n_freq=FFT_SIZE // 2 + 1)
    apply_masks = nn.Sequential(
        audio_transforms.FrequencyMasking(MAX_MASK_WIDTH), audio_transforms.TimeMasking(MAX_MASK_WIDTH)
    )

    def augment_clip(clip: np.ndarray) -> Tensor:
        gain = np.random.uniform(0.5, 1)
        speed = np.random.uniform(0.9, 1.1)
        spectrogram = stretch_time(compute_spectrogram(torch.from_numpy(clip)[None] * gain), speed)
        waveform = invert_spectrogram(spectrogram * apply_masks(torch.ones(spectrogram.shape)))
        return nn.functional.pad(waveform, (0, frame_count - waveform.shape[1])) / deviation

    def normalise_clip(clip: np.ndarray) -> Tensor:
        return torch.from_numpy(clip)[None] / deviation

    return augment_clip, normalise_clip


TRANSFORM_BUILDERS = {"table": build_table_transforms, "image": build_image_transforms, "audio": build_audio_transforms}


def build_reference_network(model: Model, shape: tuple[int, ...], class_count: int) -> nn.Module:
    """Return the conventional, channels-first implementation of `model`, for samples of `shape`."""
    if isinstance(model, Mlp):
        return build_mlp(shape, model.hidden, class_count)
    if isinstance(model, Resnet18):
        network = models.resnet18(num_classes=class_count)
        network.conv1 = nn.Conv2d(3, 64, kernel_size=3, padding=1, bias=False)
        network.maxpool = nn.Identity()
        return network
    convolutions = [
        nn.Conv1d(1, 32, kernel_size=20, stride=4),
        nn.Conv1d(32, 32, kernel_size=3),
        nn.Conv1d(32, 64, kernel_size=3),
        nn.Conv1d(64, 64, kernel_size=3),
    ]
    blocks = [
        nn.Sequential(convolution, nn.BatchNorm1d(convolution.out_channels), nn.ReLU(), nn.MaxPool1d(4))
        for convolution in convolutions
    ]
    return nn.Sequential(*blocks, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(64, class_count))


def train_reference(job: Job, samples: Samples, split: Split, seed: int, device: str) -> float:
    """Train with the reference loop and return the final test accuracy. As in daug's loop, every epoch is scored."""
    schedule = job.schedule
    train = samples.take(split.train)
    train_transform, test_transform = TRANSFORM_BUILDERS[train.kind](train)
    train_loader = torch_data.DataLoader(TransformedDataset(train, train_transform), schedule.batch_size, shuffle=True)
    test_set = TransformedDataset(samples.take(split.test), test_transform)
    test_loader = torch_data.DataLoader(test_set, PREDICTION_BATCH_SIZE)
    torch.manual_seed(seed)
    network = build_reference_network(job.model, samples.x.shape[1:], len(samples.classes)).to(device)
    optimiser = torch.optim.SGD(
        network.parameters(), schedule.learning_rate, momentum=MOMENTUM, weight_decay=WEIGHT_DECAY
    )
    scheduler = torch.optim.lr_scheduler.StepLR(optimiser, schedule.decay_epoch_count)
    for _ in range(schedule.epoch_count):
        network.train()
        for x, y in train_loader:
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(x.to(device)), y.to(device)).backward()
            optimiser.step()
        scheduler.step()
        network.eval()
        with torch.no_grad():
            is_correct = torch.cat([network(x.to(device)).argmax(1).cpu() == y for x, y in test_loader])
    return is_correct.float().mean().item()


def run_job(job: Job, device: str) -> None:
    """Time daug and the reference loop on `job`, and print a row of the table."""
    dataset_label, samples = load_benchmark_samples(job.dataset_name)
    samples = samples.take(np.random.default_rng(0).permutation(len(samples))[: job.row_count])
    groups = np.arange(len(samples))
    splits = {
        repeat: sample_holdout_split(samples, groups, np.random.default_rng(repeat))
        for repeat in range(job.repeat_count)
    }
    config = TrainingConfig(
        job.model, job.schedule, replacement_probability=0.5, precision="auto", seed=0, device=device
    )

    if job.uses_graphs:
        config = replace(config, captures_graph=True)
        splits_by_stack = [{repeat: split} for repeat, split in splits.items()]
    else:
        splits_by_stack = [splits]
    augmenter = SchemeCatalog().build_augmenter(job.scheme_name)

    start_time = time.perf_counter()
    results = train_classifier_stacks(Dataset(samples), splits_by_stack, augmenter, config)
    daug_seconds = time.perf_counter() - start_time

    reference_count = 1 if job.uses_graphs else min(job.repeat_count, MAX_REFERENCE_REPEAT_COUNT)
    start_time = time.perf_counter()
    accuracies = [train_reference(job, samples, splits[repeat], repeat, device) for repeat in range(reference_count)]
    reference_seconds = (time.perf_counter() - start_time) * job.repeat_count / reference_count

    daug_accuracy = results[0].history[-1, 1, :reference_count].mean()
    check = f"accuracy {daug_accuracy:.1%} and {np.mean(accuracies):.1%}"
    title = f"{dataset_label}, {job.description}, on {device}"
    print_comparison(title, daug_seconds, reference_seconds, check)


def list_jobs(device: str) -> list[Job]:
    """Return the jobs. The ResNet-18 job is longer on a GPU, where start-up would dominate a short one."""
    image_count = 512 if device == "cpu" else 8000
    epoch_count = 1 if device == "cpu" else 8
    epoch_label = "1 epoch" if epoch_count == 1 else f"{epoch_count} epochs"
    jobs = [
        Job(
            dataset_name="sonar",
            description="MLP, 100 repeats (peer: 10, scaled)",
            model=Mlp(hidden=(20, 40, 20)),
            scheme_name="none",
            schedule=Schedule(epoch_count=100, batch_size=16, learning_rate=0.05, decay_epoch_count=30),
            row_count=208,
            repeat_count=100,
        ),
        Job(
            dataset_name="mnist",
            description="MLP, `standard`, 4,000 rows, 8 epochs",
            model=Mlp(hidden=(128,)),
            scheme_name="standard",
            schedule=Schedule(epoch_count=8, batch_size=64, learning_rate=0.1, decay_epoch_count=5),
            row_count=5000,
        ),
        Job(
            dataset_name="speech_commands",
            description="M5, `standard`, 960 clips, 8 epochs",
            model=M5(),
            scheme_name="standard",
            schedule=Schedule(epoch_count=8, batch_size=64, learning_rate=0.1, decay_epoch_count=5),
            row_count=1200,
        ),
        Job(
            dataset_name="cifar10",
            description=f"ResNet-18, `standard`, {image_count:,} images, {epoch_label}",
            model=Resnet18(),
            scheme_name="standard",
            schedule=Schedule(epoch_count=epoch_count, batch_size=64, learning_rate=0.01, decay_epoch_count=5),
            row_count=round(image_count / (1 - TEST_FRACTION)),
        ),
    ]
    if device == "cpu":
        return jobs
    captured_job = replace(jobs[-1], description=f"{jobs[-1].description}, captured", uses_graphs=True)
    concurrent_description = f"{captured_job.description}, 3 repeats at once (peer: 1, scaled)"
    return [*jobs, captured_job, replace(captured_job, description=concurrent_description, repeat_count=3)]


def main() -> None:
    """Run every job on the default device."""
    device = resolve_device("auto")
    torch.optim.SGD([torch.zeros(1)])  # the first optimiser of a process triggers slow imports
    for job in list_jobs(device):
        run_job(job, device)
