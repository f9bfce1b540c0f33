"""CUDA graphs and streams. A small network's step is otherwise limited by the time that Python needs to launch it."""

from collections import Counter
from collections.abc import Iterator

import torch
from torch import Tensor

from daug_cli.core.errors import DaugError
from daug_cli.training.step import TrainingStep

WARMUP_STEP_COUNT = 3  # eager steps create the optimiser's state, and the libraries' plans and workspaces


class CapturedStep:
    """`step`, replayed as one CUDA graph for each batch shape. Call it on a stream other than the default one.

    The warm-up consists of real steps and capturing executes nothing, so training is the same as without it.
    """

    def __init__(self, step: TrainingStep, optimiser: torch.optim.Optimizer) -> None:
        self._step = step
        self._optimiser = optimiser
        self._eager_counts: Counter[torch.Size] = Counter()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def _capture_graph(self, graph_inputs: list[Tensor]) -> torch.cuda.CUDAGraph:
        for group in self._optimiser.param_groups:
            group["capturable"] = True
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(self._step.rng)
        try:
            # cuBLAS has one workspace for each stream, so graphs that replay concurrently need their own streams.
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                self._step(*graph_inputs)
        except RuntimeError as error:
            raise DaugError(
                "the training step cannot be captured, as the scheme, features or model compute on the CPU; "
                "set estimator.classifier.capture=false"
            ) from error
        return graph

    def __call__(self, *inputs: Tensor) -> None:
        """Run the step on `inputs`, which are as for `TrainingStep`."""
        shape = inputs[0].shape
        if self._eager_counts[shape] < WARMUP_STEP_COUNT:
            self._eager_counts[shape] += 1
            self._step(*inputs)
            return
        if shape not in self._graphs:
            graph_inputs = [tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs]
            self._graphs[shape] = (self._capture_graph(graph_inputs), graph_inputs)
        graph, graph_inputs = self._graphs[shape]
        for graph_input, tensor in zip(graph_inputs, inputs, strict=True):
            graph_input.copy_(tensor)
        graph.replay()


def iterate_on_stream(steps: Iterator[None], device: torch.device) -> Iterator[None]:
    """Advance `steps` on a new stream, which starts after the current stream's work and ends before it continues."""
    stream = torch.cuda.Stream(device)
    stream.wait_stream(torch.cuda.current_stream(device))
    while True:
        with torch.cuda.stream(stream):
            is_finished = next(steps, True)
        if is_finished:
            break
        yield
    torch.cuda.current_stream(device).wait_stream(stream)
