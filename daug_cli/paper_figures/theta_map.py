"""The natural parameters θ of images, as heat maps."""

import numpy as np
lazy from matplotlib import colormaps

lazy from daug_cli.augment.pnl_sampler import PnlSampler
lazy from daug_cli.numerics.log_linear.coordinates import compute_theta

SATURATION_QUANTILE = 0.8  # of the non-zero |θ|, at which the colours saturate; a few values, at edges, are far larger


def _render_theta(theta: np.ndarray, image_shape: tuple[int, ...]) -> np.ndarray:
    """Return `theta`, (rows, cells), in pixel order, as RGB, (rows, height, width, 3). Red is positive."""
    theta[:, 0] = 0  # θ at the origin only normalises
    height, width, _ = image_shape
    colour_limit = np.quantile(abs(theta[theta != 0]), SATURATION_QUANTILE) if theta.any() else 1
    scaled_theta = theta[:, : height * width].reshape(-1, height, width) / colour_limit
    return colormaps["RdBu_r"]((scaled_theta + 1) / 2)[..., :3]


def render_original_theta(sampler: PnlSampler, anchors: np.ndarray) -> np.ndarray:
    """Return the heat maps, (anchors, height, width, 3), of the grey training images `anchors`."""
    p, _ = sampler.compute_distributions(anchors)
    return _render_theta(compute_theta(p, sampler.layout.shape).cpu().numpy(), sampler.train.x.shape[1:])


def render_projected_theta(sampler: PnlSampler, anchors: np.ndarray) -> np.ndarray:
    """Return the heat maps of the projections of `anchors`, in which only the family's parameters are not zero."""
    free_theta = sampler.encode_rows(anchors).theta
    theta = free_theta.new_zeros(len(anchors), sampler.family.cell_count)
    theta[:, sampler.family.free_indices] = free_theta
    return _render_theta(theta.cpu().numpy(), sampler.train.x.shape[1:])
