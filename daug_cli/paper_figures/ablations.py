"""`+exp=pnl_ablations`: the paper's PNL with one setting changed at a time."""

from dataclasses import replace

import numpy as np

from daug_cli.augment.generator import Context
from daug_cli.augment.pnl import Pnl
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.paper_figures.gallery import (
    Gallery,
    GalleryFigure,
    Strip,
    add_nearest_strips,
    find_first_class_indices,
    is_grey,
    list_nonempty_class_indices,
    require_scheme,
)
from daug_cli.paper_figures.theta_map import render_projected_theta
from daug_cli.settings import Count, NonNegative
from daug_cli.study import Study
lazy from daug_cli.augment.pnl_sampler import PnlSampler


def _draw_strip(sampler: PnlSampler, anchors: np.ndarray, seed: int) -> Strip:
    """Return one sample for each of `anchors`, (classes,), from the same generator state in every call."""
    return Strip(sampler(anchors, create_numpy_rng(seed, "ablations")).x)


def _decode_uniform_strip(sampler: PnlSampler, seed: int) -> Strip:
    """Return one sample of each class, decoded from a θ that is uniform within the range of the class's θ."""
    rng = create_numpy_rng(seed, "uniform")
    images = []
    for row_indices in list_nonempty_class_indices(sampler.train):
        pool = sampler.encode_pool(row_indices)
        min_theta, max_theta = pool.theta.aminmax(dim=0)
        weights = min_theta.new_tensor(rng.random((1, len(min_theta))))
        samples, _ = sampler.decode_latents(pool, min_theta.lerp(max_theta, weights))
        images.append(samples[0])
    return Strip(np.array(images))


class Ablations(Gallery):
    """Varies the bandwidth, the number of neighbours, and the shape and order of `augment=pnl_paper`."""

    required_schemes = ("pnl_paper",)
    bandwidths: list[NonNegative]
    neighbours: list[Count]
    shapes: list[tuple[tuple[Count, ...], Count]]  # each with its highest order

    def build_figures(self, study: Study, train: Samples) -> dict[str, GalleryFigure]:
        """Return the figures `bandwidth`, `neighbours`, `shape_projections`, `shape_samples` and `shape_theta`."""
        context = Context(study.seed, study.torch_device)
        paper_scheme = require_scheme(study, "pnl_paper", Pnl)
        paper_sampler = paper_scheme.fit(train, context)
        anchors = find_first_class_indices(train)

        bandwidth_strips = self._draw_bandwidth_strips(paper_sampler, anchors, study.seed)
        neighbour_strips = self._draw_neighbour_strips(paper_sampler, anchors, study.seed)
        projection_strips = {}
        sample_strips = {}
        theta_strips = {}
        for label, sampler in self._fit_shape_samplers(paper_scheme, train, context).items():
            projection_strips[label] = Strip(sampler.compute_projections(anchors))
            sample_strips[label] = _draw_strip(sampler, anchors, study.seed)
            if is_grey(train):
                theta_strips[label] = Strip(render_projected_theta(sampler, anchors), has_result_row=False)

        original_strips = {"original": Strip(train.take(anchors).values())}

        def build_figure(title: str, strips: dict[str, Strip]) -> GalleryFigure:
            return GalleryFigure(title, original_strips | add_nearest_strips(train, strips))

        figures = {
            "bandwidth": build_figure("Samples by bandwidth", bandwidth_strips),
            "neighbours": build_figure("Samples by number of neighbours", neighbour_strips),
            "shape_projections": build_figure("Projections by shape and order", projection_strips),
            "shape_samples": build_figure("Samples by shape and order", sample_strips),
        }
        if theta_strips:
            title = "θ of the projections, red where positive and blue where negative"
            figures["shape_theta"] = GalleryFigure(title, original_strips | theta_strips)
        return figures

    def _draw_bandwidth_strips(self, paper_sampler: PnlSampler, anchors: np.ndarray, seed: int) -> dict[str, Strip]:
        strips = {}
        for bandwidth in self.bandwidths:
            sampler = paper_sampler.replace_parameters(replace(paper_sampler.parameters, bandwidth=bandwidth))
            strips[f"h={bandwidth:g}"] = _draw_strip(sampler, anchors, seed)
        return strips

    def _draw_neighbour_strips(self, paper_sampler: PnlSampler, anchors: np.ndarray, seed: int) -> dict[str, Strip]:
        anchored_strips = {}
        uniform_strips = {}
        for count in self.neighbours:
            sampler = paper_sampler.replace_parameters(replace(paper_sampler.parameters, neighbour_count=count))
            anchored_strips[f"k={count}"] = _draw_strip(sampler, anchors, seed)
            uniform_strips[f"k={count}, uniform θ"] = _decode_uniform_strip(sampler, seed)
        return anchored_strips | uniform_strips

    def _fit_shape_samplers(self, paper_scheme: Pnl, train: Samples, context: Context) -> dict[str, PnlSampler]:
        """Return a sampler, by label, for each of `shapes` at each order up to its highest."""
        samplers = {}
        for shape, max_order in self.shapes:
            shape_label = "×".join(map(str, shape))
            for order in range(1, max_order + 1):
                sampler = paper_scheme.model_copy(update={"shape": shape, "order": order}).fit(train, context)
                samplers[f"{shape_label}, ℓ={order} (dim {sampler.family.parameter_count})"] = sampler
        return samplers
