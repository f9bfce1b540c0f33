"""The distribution on which a ridge regression is trained: a data set under a task and a feature map."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np
lazy import torch

from daug_cli.augment.generator import Context
from daug_cli.augment.protocol import Augmenter
from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.seeds import create_numpy_rng, create_torch_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.data.tasks import Task
from daug_cli.evaluation.preprocessing import Preprocessor
from daug_cli.features.extractor import FeatureExtractor
from daug_cli.numerics.ridge.moments import SecondMoments
from daug_cli.numerics.ridge.summation import average_over_batches

BATCH_ENTRY_COUNT = 1 << 20
MAX_WIDE_BATCH_ROW_COUNT = 2048  # up to here a batch has at least p/2 rows, even if it exceeds BATCH_ENTRY_COUNT
BYTES_PER_GRAM_ENTRY = 12 * 8  # for twelve p×p matrices in float64

type RowIndices = np.ndarray | slice
type Copies = tuple[np.ndarray, np.ndarray]  # features, (copies, rows, p), and targets, (copies, rows, outputs)


class Population:
    """The training rows, whose inputs, features and targets are centred by their means, and the test rows likewise.

    A table's columns are also scaled.
    """

    def __init__(
        self, train: Samples, test: Samples, task: Task, extractor: FeatureExtractor, seed: int, device: str = "cpu"
    ) -> None:
        self.train = train
        self.test = test
        self._row_indices = np.arange(len(train))  # into `train`
        self.layout = SampleLayout(train.kind, task.build_hidden_mask(train.x.shape[1:]), train.input_scaler)
        self._has_identity_features = extractor.is_identity
        self._mean_target = train.targets().mean(0)
        self._preprocessor = Preprocessor(train, extractor, create_numpy_rng(seed, "features"), self.layout, device)
        self.feature_count = self._preprocessor.feature_count
        self.output_count = int(self.layout.hidden.sum()) or len(self._mean_target)
        require_memory(
            BYTES_PER_GRAM_ENTRY * self.feature_count**2,
            f"ridge regression with p = {self.feature_count:,}",
            "choose features with a smaller width",
        )
        entries_per_row = max(self.feature_count, self._preprocessor.input_count)
        wide_batch_row_count = min(self.feature_count // 2, MAX_WIDE_BATCH_ROW_COUNT)
        self.batch_row_count = max(BATCH_ENTRY_COUNT // entries_per_row, wide_batch_row_count, 1)
        self._mean_feature = 0.0 if self._has_identity_features else self._compute_mean_feature()

    @property
    def row_count(self) -> int:
        """The number of training rows."""
        return len(self._row_indices)

    def select_rows(self, row_indices: np.ndarray) -> Population:
        """Return the population of some training rows. Its centring, features and fitted schemes are still of all."""
        selection = copy(self)
        selection._row_indices = self._row_indices[row_indices]
        vars(selection).pop("train_moments", None)
        return selection

    def _compute_mean_feature(self) -> np.ndarray:
        def sum_features(batch_slice: slice) -> list[np.ndarray]:
            x, _ = self.encode_rows(batch_slice)
            return [np.asarray(self._preprocessor.map_features(x)).sum(0, np.float64)]

        return self.average_over_rows(sum_features)[0]

    def _encode_values(self, values: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whole samples in original units, and their `targets`, as centred inputs and targets."""
        x, hidden_entries = self._preprocessor.encode_values(values)
        if self._preprocessor.has_hidden_entries:
            return x, hidden_entries
        return x, targets - self._mean_target

    def encode_rows(self, row_indices: RowIndices) -> tuple[np.ndarray, np.ndarray]:
        """Return the centred inputs, (rows, d), and targets, (rows, outputs), of some training rows."""
        samples = self.train.take(self._row_indices[row_indices])
        return self._encode_values(samples.values(), samples.targets())

    def compute_features(self, x: np.ndarray) -> np.ndarray:
        """Return the centred features, (rows, p) in float64, of the centred inputs `x`, (rows, d)."""
        if self._has_identity_features:
            return x.astype(np.float64, copy=False)
        return np.subtract(self._preprocessor.map_features(x), self._mean_feature, dtype=np.float64)

    def average_over_rows(self, compute_sums: Callable[[slice], Sequence[np.ndarray]]) -> list[np.ndarray]:
        """Return the mean over the training rows of each array that `compute_sums` sums over a slice of them."""
        batch_slices = split_into_batches(self.row_count, self.batch_row_count)
        return average_over_batches(compute_sums, batch_slices, self.row_count)

    @cached_property
    def train_moments(self) -> SecondMoments:
        """The second moments of the training rows."""
        return self._compute_second_moments(self.train, self._row_indices)

    @cached_property
    def test_moments(self) -> SecondMoments:
        """The second moments of the test rows."""
        return self._compute_second_moments(self.test, np.arange(len(self.test)))

    def _compute_second_moments(self, samples: Samples, row_indices: np.ndarray) -> SecondMoments:
        def compute_sums(batch_slice: slice) -> list[np.ndarray]:
            batch = samples.take(row_indices[batch_slice])
            x, y = self._encode_values(batch.values(), batch.targets())
            phi = self.compute_features(x)
            return [phi.T @ phi, phi.T @ y, np.square(y).mean(1).sum()]

        batch_slices = split_into_batches(len(row_indices), self.batch_row_count)
        gram, cross, target_square = average_over_batches(compute_sums, batch_slices, len(row_indices))
        return SecondMoments(gram, cross, float(target_square))

    def inpaint_images(self, samples: Samples, theta: np.ndarray) -> np.ndarray:
        """Return the images of `samples`, (rows, *shape), with the hidden patch predicted by `theta`, (p, outputs)."""
        images = samples.values()
        x, _ = self._preprocessor.encode_values(images)
        is_hidden = self.layout.hidden
        images[:, is_hidden] = self.compute_features(x) @ theta + self.train.centre[is_hidden]
        return images

    def has_closed_form(self, augmenter: Augmenter) -> bool:
        """Return whether `augmenter` has a closed form that applies to these features."""
        return self._has_identity_features and augmenter.capabilities.has_closed_form

    def sample_copies(self, augmenter: Augmenter, row_indices: RowIndices, copy_count: int, seed: object) -> Copies:
        """Return the features, (copy_count, rows, p), and targets, (copy_count, rows, outputs), of the rows' copies."""
        batches = self.sample_copy_batches(augmenter, row_indices, copy_count, seed)
        phi_batches, y_batches = zip(*batches, strict=True)
        return np.concatenate(phi_batches), np.concatenate(y_batches)

    def sample_copy_batches(
        self, augmenter: Augmenter, row_indices: RowIndices, copy_count: int, seed: object
    ) -> Iterator[Copies]:
        """Yield the result of `sample_copies` in batches along its first axis."""
        if augmenter.capabilities.samples_inputs:
            return self._sample_input_copies(augmenter, row_indices, copy_count, seed)
        return self._sample_whole_copies(augmenter, self._row_indices[row_indices], copy_count, seed)

    def _sample_input_copies(
        self, augmenter: Augmenter, row_indices: RowIndices, copy_count: int, seed: object
    ) -> Iterator[Copies]:
        """Yield copies of the centred inputs and targets."""
        rng = create_torch_rng(seed, "copies")
        x, y = (torch.from_numpy(array).float() for array in self.encode_rows(row_indices))
        for batch_slice in split_into_batches(copy_count, self.batch_row_count // len(x)):
            repeat_count = batch_slice.stop - batch_slice.start
            new_x, new_y = augmenter.sample(x.repeat(repeat_count, 1), y.repeat(repeat_count, 1), rng, self.layout)
            copy_phi = self.compute_features(np.asarray(new_x))
            copy_y = np.asarray(new_y).astype(np.float64)
            shape = (repeat_count, len(x), -1)
            yield copy_phi.reshape(shape), copy_y.reshape(shape)

    def _sample_whole_copies(
        self, augmenter: Augmenter, row_indices: np.ndarray, copy_count: int, seed: object
    ) -> Iterator[Copies]:
        """Yield copies of whole samples, including their labels and hidden patch.

        An augmenter that combines samples is fitted to the given rows only.
        """
        source = self.train
        anchors = row_indices
        if augmenter.capabilities.combines_samples:
            source = self.train.take(row_indices)
            anchors = np.arange(len(row_indices))
        draw_rows = augmenter.fit(source, Context(seed, requires_torch_rng=True))
        rng = create_numpy_rng(seed, "copies")
        for batch_slice in split_into_batches(copy_count, self.batch_row_count // len(anchors)):
            repeat_count = batch_slice.stop - batch_slice.start
            new_rows = draw_rows(np.tile(anchors, repeat_count), rng)
            copy_x, copy_y = self._encode_values(new_rows.x, new_rows.targets(source.classes))
            shape = (repeat_count, len(anchors), -1)
            yield self.compute_features(copy_x).reshape(shape), copy_y.reshape(shape)
