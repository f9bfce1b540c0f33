"""Random arrays with the library, shape, dtype and device of a template."""

import numpy as np
lazy from torch import Generator, Tensor

type RandomGenerator = np.random.Generator | Generator  # of the same library as the template


def sample_gaussian_noise[Array: (np.ndarray, Tensor)](template: Array, sigma: float, rng: RandomGenerator) -> Array:
    """Return independent N(0, sigma²) values of the shape of `template`."""
    if isinstance(template, np.ndarray):
        assert isinstance(rng, np.random.Generator)
        return rng.normal(0, sigma, template.shape).astype(template.dtype, copy=False)
    assert not isinstance(rng, np.random.Generator)
    return template.new_empty(template.shape).normal_(0, sigma, generator=rng)


def sample_bernoulli_mask[Array: (np.ndarray, Tensor)](
    template: Array, probability: float | Array, rng: RandomGenerator
) -> Array:
    """Return a boolean mask of the shape of `template`, each entry true with `probability`."""
    if isinstance(template, np.ndarray):
        assert isinstance(rng, np.random.Generator)
        return rng.random(template.shape) < probability
    assert not isinstance(rng, np.random.Generator)
    return template.new_empty(template.shape).uniform_(generator=rng) < probability


def sample_row_uniforms(template: Tensor, low: float, high: float, rng: Generator) -> Tensor:
    """Return one uniform value between `low` and `high` for each row of `template`, (rows,)."""
    return template.new_empty(len(template)).uniform_(low, high, generator=rng)


def sample_symmetric_beta(template: Tensor, beta: float, rng: Generator) -> Tensor:
    """Return one Beta(beta, beta) value for each row of `template`, (rows,). torch's own sampler takes no generator.

    If T has Student's distribution with ν = 2 beta, (1 + sin arctan(T/√ν)) / 2 has this one. T is from Bailey's polar
    method, √(ν (U^(-2/ν) - 1)) cos V, with uniform U and V.
    """
    radii = (sample_row_uniforms(template, 0, 1, rng) ** (-1 / beta) - 1).sqrt()
    angles = sample_row_uniforms(template, 0, 2 * np.pi, rng)
    return (1 + (radii * angles.cos()).atan().sin()) / 2
