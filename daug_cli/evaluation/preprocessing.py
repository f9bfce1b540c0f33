"""From samples in original units to a model's features, for the ridge estimators, the classifier and `advise`."""

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.data.scaling import Scaler
from daug_cli.features.extractor import FeatureContext, FeatureExtractor
from daug_cli.features.summaries import summarise_samples

PROBE_ROW_COUNT = 256


def fit_flat_scaler(x: np.ndarray, shares_scale: bool) -> Scaler[np.ndarray]:
    """Return the scaler that centres each column of `x`, (rows, columns), and gives it unit variance.

    With `shares_scale` all columns have one divisor, which makes their mean variance 1.
    """
    table = Samples(x, np.zeros((len(x), 0)), "table")
    if shares_scale:
        return Scaler(table.centre, np.sqrt(np.mean(table.deviation**2)) or np.ones(()))
    return table.input_scaler


class Preprocessor:
    """Scaling, removal of the hidden entries, and a feature extractor, all fitted to the training samples alone.

    The extractor is fitted to `PROBE_ROW_COUNT` random rows, and `probe_features`, (rows, p), are theirs.
    """

    def __init__(
        self,
        train: Samples,
        extractor: FeatureExtractor,
        rng: np.random.Generator,
        layout: SampleLayout | None = None,
        device: str = "cpu",
    ) -> None:
        self.train = train
        self.layout = layout or SampleLayout.from_samples(train)
        self.has_hidden_entries = bool(self.layout.hidden.any())
        inputs = self._encode_probe_inputs(rng)
        self.map_features = extractor.fit(FeatureContext(train, inputs, self._restore_samples, rng, device))
        self.probe_features = np.asarray(self.map_features(inputs))
        shape = self.probe_features.shape
        if len(shape) != 2 or shape[0] != len(inputs) or not np.isfinite(self.probe_features).all():
            raise DaugError(f"the feature map gave shape {shape} or NaN; it must give finite (rows, p) arrays")
        self.input_count = inputs.shape[1]
        self.feature_count = shape[1]

    def _encode_probe_inputs(self, rng: np.random.Generator) -> np.ndarray:
        rows = np.sort(rng.permutation(len(self.train))[:PROBE_ROW_COUNT])
        return self.encode_values(self.train.take(rows).values())[0]

    def _restore_samples(self, x: np.ndarray) -> np.ndarray:
        """Return centred pixels, (rows, d), as float32 images in which hidden entries have their training means."""
        images = np.repeat(self.train.centre[None].astype(np.float32), len(x), 0)
        images[:, ~self.layout.hidden] += x
        return images

    def encode_values(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled inputs, (rows, d), and hidden entries, (rows, hidden), of `values`, (rows, *shape)."""
        entries = self.train.standardise_rows(values)
        if not self.has_hidden_entries:
            return entries, entries[:, :0]
        is_hidden = self.layout.hidden.ravel()
        return entries.compress(~is_hidden, axis=1), entries.compress(is_hidden, axis=1)

    def compute_features(self, values: np.ndarray) -> np.ndarray:
        """Return the features, (rows, p) in float64, of `values`, (rows, *sample shape) in original units."""
        inputs, _ = self.encode_values(values)
        return np.asarray(self.map_features(inputs), np.float64)


class SummaryPreprocessor(Preprocessor):
    """The same on `summarise_samples`, with one scale for all pixels. Every training row is a probe row, in order."""

    def _encode_probe_inputs(self, rng: np.random.Generator) -> np.ndarray:
        summaries = summarise_samples(self.train.values(), self.train.kind)
        self._scaler = fit_flat_scaler(summaries, shares_scale=self.train.kind == "image")
        return self._scaler.scale_values(summaries)

    def encode_values(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled summaries, (rows, d), of `values`, (rows, *sample shape), and no hidden entries."""
        inputs = self._scaler.scale_values(summarise_samples(values, self.train.kind))
        return inputs, inputs[:, :0]
