"""The ridge paper's synthetic setting, as a large finite population."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from daug_cli.core.memory import require_memory
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Dataset, Samples, Source
from daug_cli.numerics.random_features import build_random_mlp
from daug_cli.settings import Count, NonNegative

TEACHER_CALIBRATION_ROW_COUNT = 1000


class Gaussian(Source):
    """Inputs with a power-law spectrum in a Haar-random basis, and targets from a random network plus noise."""

    kind = "vector"
    dim: Count
    decay: NonNegative
    teacher: tuple[Count, ...]
    noise: NonNegative
    outputs: Count
    rows: Count
    test_rows: Count

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return samples with inputs (rows, dim) and targets (rows, outputs), generated from `seed`."""
        row_count = self.rows + self.test_rows
        byte_count = 8 * row_count * max(self.dim, *self.teacher, 1) + 24 * self.dim**2
        require_memory(byte_count, "dataset=gaussian", "lower dataset.dim or dataset.rows")
        rng = create_numpy_rng(seed, "gaussian")
        # With more threads, rounding and hence the data's fingerprint would depend on the launcher.
        with threadpool_limits(1, "blas"):
            x = self._sample_inputs(row_count, rng)
            y = self._sample_targets(x, rng)
        samples = Samples(x, y, "vector")
        return Dataset(samples.take(slice(self.rows)), samples.take(slice(self.rows, None)))

    def _sample_inputs(self, row_count: int, rng: np.random.Generator) -> np.ndarray:
        spectrum = np.arange(1.0, self.dim + 1) ** -self.decay
        q, r = np.linalg.qr(rng.standard_normal((self.dim, self.dim)))
        haar_basis = q * np.sign(np.diag(r))
        covariance_root = np.sqrt(spectrum / spectrum.mean())[:, None] * haar_basis.T
        return rng.standard_normal((row_count, self.dim), np.float32) @ covariance_root.astype(np.float32)

    def _sample_targets(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        compute_features = build_random_mlp(x[:TEACHER_CALIBRATION_ROW_COUNT], self.teacher, "tanh", 1.0, rng)
        features = compute_features(x)
        signal = features @ rng.standard_normal((features.shape[1], self.outputs), np.float32)
        return signal / signal.std(0) + self.noise * rng.standard_normal(signal.shape)
