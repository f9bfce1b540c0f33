"""`+exp=pnl_samples`: one image of each class, and the sample that each method generates from it."""

from dataclasses import replace

import numpy as np

from daug_cli.augment.autoencoder import Autoencoder
from daug_cli.augment.generator import Context, Draw
from daug_cli.augment.pnl import Pnl
from daug_cli.augment.pnl_parameters import DecoderName, LatentMethod
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.paper_figures.gallery import (
    Gallery,
    GalleryFigure,
    Strip,
    add_nearest_strips,
    find_first_class_indices,
    get_variant,
    is_grey,
    list_nonempty_class_indices,
    require_scheme,
)
from daug_cli.paper_figures.theta_map import render_original_theta
from daug_cli.settings import Count, Positive
from daug_cli.study import Study
lazy from daug_cli.augment.pnl_sampler import PnlSampler

# In the order of the strips.
LATENT_METHODS: tuple[LatentMethod, ...] = ("perturb", "mix")
DECODER_NAMES: tuple[DecoderName, ...] = ("stated", "neighbor_mean", "inverse")
INTERPOLATED_CLASS_PAIRS = ((0, 1), (3, 8), (4, 9))


def _draw_images(draw: Draw, anchors: np.ndarray, seed: int) -> np.ndarray:
    """Return one image for each of `anchors`, (rows, height, width, channels), from the same generator state."""
    return draw(anchors, create_numpy_rng(seed, "samples")).x


def _build_decoder_figure(paper_sampler: PnlSampler, anchors: np.ndarray, seed: int) -> GalleryFigure:
    strips = {"original": Strip(paper_sampler.train.take(anchors).values())}
    for latent in LATENT_METHODS:
        for decoder in DECODER_NAMES:
            parameters = replace(paper_sampler.parameters, latent=latent, decoder=decoder)
            sampler = paper_sampler.replace_parameters(parameters)
            strips[f"{latent}, {decoder}"] = Strip(_draw_images(sampler, anchors, seed))
    return GalleryFigure("Latents and decoders, at the paper's shape and order", strips)


def _build_interpolation_figure(sampler: PnlSampler, step_count: int) -> GalleryFigure:
    """Return paths in θ between the first images of two classes, decoded with neighbours from both classes."""
    train = sampler.train
    class_indices = list_nonempty_class_indices(train)
    fractions = np.linspace(0, 1, step_count)
    strips = {}
    for pair in INTERPOLATED_CLASS_PAIRS:
        start_rows, end_rows = (class_indices[index % len(class_indices)] for index in pair)
        pool = sampler.encode_rows(np.concatenate([start_rows, end_rows]))
        start_theta = pool.theta[0]
        theta = start_theta.lerp(pool.theta[len(start_rows)], start_theta.new_tensor(fractions)[:, None])
        images, _ = sampler.decode_latents(pool, theta)
        start_class: int = train.y.item(start_rows.item(0))
        end_class: int = train.y.item(end_rows.item(0))
        strips[f"{train.classes[start_class]} to {train.classes[end_class]}"] = Strip(images)
    step_labels = [str(step + 1) for step in range(step_count)]
    return GalleryFigure("Interpolation in θ, decoded", add_nearest_strips(train, strips), step_labels)


class SampleGallery(Gallery):
    """Compares the samples of PNL, an autoencoder and a pixel KDE, and those of PNL's latent methods and decoders."""

    required_schemes = ("pnl_paper", "pnl", "autoencoder")
    kde_bandwidth: Positive
    interpolation_steps: Count = 20

    def build_figures(self, study: Study, train: Samples) -> dict[str, GalleryFigure]:
        """Return the figures `samples`, `decoders` and, for grey images, `interpolation`."""
        context = Context(study.seed, study.torch_device)
        paper_sampler = require_scheme(study, "pnl_paper", Pnl).fit(train, context)
        anchors = find_first_class_indices(train)
        figures = {
            "samples": self._build_method_figure(study, paper_sampler, anchors),
            "decoders": _build_decoder_figure(paper_sampler, anchors, study.seed),
        }
        if is_grey(train):
            figures["interpolation"] = _build_interpolation_figure(paper_sampler, self.interpolation_steps)
        return figures

    def _build_method_figure(self, study: Study, paper_sampler: PnlSampler, anchors: np.ndarray) -> GalleryFigure:
        train = paper_sampler.train
        context = paper_sampler.context
        autoencoder = require_scheme(study, "autoencoder", Autoencoder)
        draws: dict[str, Draw] = {
            "PNL, paper's settings": paper_sampler,
            "PNL, our default": get_variant(study, "pnl").augmenter.fit(train, context),
            f"autoencoder, {autoencoder.resolve_epoch_count(train)} epochs": autoencoder.fit(train, context),
        }
        generated_images = {label: _draw_images(draw, anchors, study.seed) for label, draw in draws.items()}

        originals = train.take(anchors).values()
        strips = {"original": Strip(originals)}
        noise = create_numpy_rng(study.seed, "kde").normal(0, self.kde_bandwidth, originals.shape)
        generated_images["pixel KDE"] = (originals + noise).clip(0, 1)
        if is_grey(train):
            strips["θ of the original"] = Strip(render_original_theta(paper_sampler, anchors), has_result_row=False)
        strips[f"projection, ℓ={paper_sampler.order}"] = Strip(paper_sampler.compute_projections(anchors))
        strips |= add_nearest_strips(train, {label: Strip(images) for label, images in generated_images.items()})
        return GalleryFigure("Samples", strips)
