"""What a CUDA graph requires of a training step, checked on the CPU. tests/cli/test_cuda.py captures real graphs."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from daug_cli.classify.fitting import ClassifierStack, train_classifier_stacks
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.evaluation.splits import Split
from daug_cli.operations.policy import OPERATIONS, build_policy
from daug_cli.scheme_catalog import SchemeCatalog, format_assignments
from daug_cli.training.step import TrainingStep
from tests.classify.test_fitting import CONFIG, SPLITS, WINE, train_classifiers

SHAPES = {"table": (5,), "image": (8, 8, 3), "audio": (700,)}
ROW_COUNT = 16
SPLIT = Split(np.arange(ROW_COUNT), np.arange(2))
# These read a value from the device, or have a result whose shape depends on values.
SYNCHRONISING_OPERATORS = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2"}
ROW_SCHEMES = ["none", "standard", "noise", "masking", "salt_pepper", "heteroskedastic", "mixture", "mixup"]
CASES = [
    *(("table", name, []) for name in [*ROW_SCHEMES, "manifold_mixup", "smote"]),
    ("image", "standard", ["crop=1", "flip=true"]),
    ("audio", "standard", []),
    *((kind, "policy", format_assignments({"steps": build_policy(kind, OPERATIONS[kind])})) for kind in OPERATIONS),
]
parametrize_cases = pytest.mark.parametrize(
    ("kind", "scheme_name", "assignments"), CASES, ids=[f"{kind}-{name}" for kind, name, _ in CASES]
)


class HostAccessRecorder(TorchDispatchMode):
    """Records the operators that, on a GPU, would read from the device or copy an array to it."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        name = operator.overloadpacket.__name__
        if name in SYNCHRONISING_OPERATORS or (name == "lift_fresh" and arguments[0].ndim):
            self.names.append(name)
        return operator(*arguments, **keywords or {})


def build_dataset(kind):
    x = np.random.default_rng(0).random((ROW_COUNT, *SHAPES[kind]), np.float32)
    return Dataset(Samples(x, np.arange(ROW_COUNT) % 2, kind, ("a", "b")))


def build_stack(kind, scheme_name, assignments):
    augmenter = SchemeCatalog().build_augmenter(scheme_name, assignments)
    return ClassifierStack(build_dataset(kind), {0: SPLIT, 1: SPLIT}, augmenter, CONFIG)


@parametrize_cases
def test_step_does_not_access_the_host(kind, scheme_name, assignments):
    stack = build_stack(kind, scheme_name, assignments)
    rows = torch.arange(ROW_COUNT).repeat(2, 1)
    step = TrainingStep(stack.optimiser, stack.compute_losses, len(rows), rows.device)
    inputs = (rows, torch.ones(rows.shape), torch.ones(rows.shape, dtype=bool))
    step(*inputs)
    with HostAccessRecorder() as recorder:
        step.set_learning_rate(0.1)
        step(*inputs)
    assert recorder.names == []


def test_recorder_detects_reads_and_copies():
    with HostAccessRecorder() as recorder:
        torch.ones(1).new_tensor([1.0, 2.0]).sum().item()
    assert recorder.names == ["lift_fresh", "_local_scalar_dense"]


@parametrize_cases
def test_losses_trace_as_one_graph_and_equal_the_eager_ones(kind, scheme_name, assignments):
    stack = build_stack(kind, scheme_name, assignments)
    rows = torch.arange(ROW_COUNT).repeat(2, 1)
    torch.compiler.reset()
    losses = []
    for compute_losses in (stack.compute_losses, torch.compile(stack.compute_losses, fullgraph=True, backend="eager")):
        torch.manual_seed(0)
        losses.append(compute_losses(rows, None))  # torch.compile traces only the global generator
    assert torch.equal(*losses)


def test_concurrent_stacks_equal_consecutive_ones():
    augmenter = SchemeCatalog().build_augmenter("manifold_mixup")
    splits_by_stack = [{0: SPLITS[0], 1: SPLITS[1]}, {2: replace(SPLITS[2], train=SPLITS[2].train[::2])}]
    results = train_classifier_stacks(Dataset(WINE), splits_by_stack, augmenter, CONFIG)
    for splits, result in zip(splits_by_stack, results, strict=True):
        assert np.array_equal(result.history, train_classifiers(Dataset(WINE), splits, augmenter, CONFIG).history)
