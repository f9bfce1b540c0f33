"""The random values that schemes draw on a device, against SciPy's distributions."""

import pytest
import torch
from scipy import stats

from daug_cli.augment.randomness import sample_symmetric_beta


@pytest.mark.parametrize("beta", [0.2, 1, 8])
def test_symmetric_beta_has_the_beta_distribution(beta):
    values = sample_symmetric_beta(torch.empty(20_000, dtype=torch.float64), beta, torch.Generator().manual_seed(0))
    assert stats.kstest(values, stats.beta(beta, beta).cdf).pvalue > 0.01


def test_symmetric_beta_is_finite_when_its_radius_overflows():
    values = sample_symmetric_beta(torch.empty(1000), 1e-3, torch.Generator().manual_seed(0))
    assert ((values >= 0) & (values <= 1)).all()
