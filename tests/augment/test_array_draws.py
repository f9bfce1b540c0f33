"""The schemes' draws on tables with NumPy, against closed forms and torch, and the arguments that plugins get."""

import numpy as np
import pytest
import torch

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.augment.elementwise import Masking, Noise
from daug_cli.augment.generator import Context
from daug_cli.augment.mixture import Mixture
from daug_cli.augment.pnl import Pnl
from daug_cli.augment.pnl_sampler import PnlSampler
from daug_cli.augment.standard import Standard
from daug_cli.data.dataset import Samples
from tests.ridge.populations import FIXED_GAIN_SCHEMES, RANDOM_GAIN_SCHEMES

ROW_COUNT = 5
COPY_COUNT = 40_000
MAX_STANDARD_ERROR_COUNT = 5


class TensorOnlyNoise(Noise):
    """A plugin that overrides a built-in scheme's `sample` with code that fails on NumPy arguments."""

    def sample(self, x, y, rng):
        return x.add(torch.rand(x.shape, generator=rng)), y


def make_table(row_count=ROW_COUNT, column_count=3):
    """Return a table whose columns have different offsets and scales, with one real target."""
    rng = np.random.default_rng(0)
    x = (1 + rng.normal(size=(row_count, column_count))) * np.arange(1, column_count + 1)
    return Samples(x, rng.normal(size=(row_count, 1)), "table")


def sample_copies(augmenter, train):
    """Return scaled inputs, (copies, rows, inputs), and centred targets, (copies, rows, 1), drawn from `train`."""
    anchors = np.tile(np.arange(len(train)), COPY_COUNT)
    new_rows = augmenter.fit(train, Context())(anchors, np.random.default_rng(0))
    shape = (COPY_COUNT, len(train), -1)
    return train.standardise_rows(new_rows.x).reshape(shape), (new_rows.y - train.y.mean(0)).reshape(shape)


def assert_mean_equals(draws, expected):
    """Assert that the mean of `draws`, (copies, ...), equals `expected` within its sampling error."""
    standard_errors = draws.std(0) / COPY_COUNT**0.5
    np.testing.assert_array_less(abs(draws.mean(0) - expected), MAX_STANDARD_ERROR_COUNT * standard_errors + 1e-9)


@pytest.mark.parametrize("scheme", FIXED_GAIN_SCHEMES + RANDOM_GAIN_SCHEMES, ids=repr)
def test_numpy_draws_match_closed_form(scheme, monkeypatch):
    monkeypatch.delattr(torch, "Generator")  # so that a draw with torch fails
    train = make_table()
    augmenter = InputAugmenter(scheme)
    x = train.standardise_rows(train.x)
    form = augmenter.closed_form(x, train.y - train.y.mean(0))
    mean_x = form.gain * x
    expected_products = mean_x[:, :, None] * mean_x[:, None] + np.eye(3) * (form.variance + np.zeros_like(x))[:, None]

    new_x, new_y = sample_copies(augmenter, train)
    assert_mean_equals(new_x[..., None] * new_x[..., None, :], expected_products)
    assert_mean_equals(new_x * new_y, mean_x * form.label)


def test_standard_noise_is_proportional_to_column_deviation(monkeypatch):
    monkeypatch.delattr(torch, "Generator")
    train = make_table()
    new_x, _ = sample_copies(Standard(noise=0.5), train)
    noise = new_x - train.standardise_rows(train.x)
    assert_mean_equals(noise, 0)
    assert_mean_equals(noise**2, 0.25)


@pytest.mark.parametrize(
    "scheme",
    [TensorOnlyNoise(sigma=1), Mixture(first=Masking(keep=1), second=TensorOnlyNoise(sigma=1), slope=0, offset=-50)],
    ids=["subclass", "mixture_component"],
)
def test_plugin_gets_tensors_and_torch_generator(scheme):
    train = make_table()
    new_rows = InputAugmenter(scheme).fit(train, Context())(np.arange(ROW_COUNT), np.random.default_rng(0))
    assert (new_rows.x > train.x).all()


@pytest.mark.parametrize("augmenter", [InputAugmenter(Noise(sigma=0.5)), Standard(noise=0.5)])
def test_context_can_require_torch_draws(augmenter):
    train = make_table()
    torch_rng = torch.Generator().manual_seed(int(np.random.default_rng(0).integers(2**62)))
    noise = torch.randn(train.x.shape, generator=torch_rng, dtype=torch.float64).numpy()
    new_rows = augmenter.fit(train, Context(requires_torch_rng=True))(np.arange(ROW_COUNT), np.random.default_rng(0))
    assert new_rows.x == pytest.approx(train.x + 0.5 * train.deviation * noise)


@pytest.mark.parametrize("latent", ["mix", "perturb"])
@pytest.mark.parametrize("decoder", ["inverse", "neighbor_mean", "stated"])
def test_pnl_rows_with_numpy_match_torch(latent, decoder):
    train = make_table(row_count=40, column_count=24)
    anchors = np.arange(len(train))
    numpy_sampler = Pnl(latent=latent, decoder=decoder, order=2, k=2, reach=0).fit(train, Context())
    torch_sampler = PnlSampler(numpy_sampler.parameters, train, Context(), torch.empty(0, dtype=torch.float64))
    new_rows = numpy_sampler(anchors, np.random.default_rng(0))
    expected = torch_sampler(anchors, np.random.default_rng(0))
    assert isinstance(numpy_sampler.family.free_mask, np.ndarray)
    assert np.array_equal(new_rows.parents, expected.parents)
    assert new_rows.x == pytest.approx(expected.x, abs=1e-8)
