"""The example reconstructions that a run with task=inpainting stores for its figure."""

from statistics import median_high

import numpy as np

from daug_cli.data.dataset import Samples
from daug_cli.ridge.context import RidgeContext
from daug_cli.ridge.monte_carlo import SimulationTrial
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.study import Variant

MAX_IMAGE_COUNT = 10


def compute_reconstructions(context: RidgeContext) -> dict[str, np.ndarray]:
    """Return the arrays of some test images, inpainted by one fit of each scheme at the grid's median n and λ."""
    study = context.study
    population = context.population
    examples = _select_examples(population.test)
    n = median_high(context.sample_sizes)
    ridge = median_high(study.grid.ridge)
    trial = SimulationTrial(population, n, [ridge], study.seed, trial_index=0)
    variants = {variant.name: variant for variant in study.variants}.values()  # the last variant of each scheme
    reconstructions = []
    for variant in variants:
        (theta,) = trial.fit_plan(_build_plan(context, variant))
        reconstructions.append(population.inpaint_images(examples, theta[:, 0]))
    return {
        "inpainting/original": examples.values(np.float32),
        "inpainting/hidden": population.layout.hidden,
        "inpainting/filled": np.array(reconstructions, np.float32),
        "inpainting/labels": np.array([variant.label for variant in variants]),
        "inpainting/source": np.array(study.source_label),
        "inpainting/setting": np.array([n, ridge, max(study.grid.alpha)]),
    }


def _select_examples(test: Samples) -> Samples:
    """Return the first image of each class, or the first images if there are no classes."""
    if test.classes:
        _, row_indices = np.unique(test.y, return_index=True)
    else:
        row_indices = np.arange(len(test))
    return test.take(row_indices[:MAX_IMAGE_COUNT])


def _build_plan(context: RidgeContext, variant: Variant) -> AugmentationPlan:
    """Return the variant's first plan at its largest α, with finitely many copies unless it has a closed form."""
    plan = context.build_plans(variant)[0]
    copy_count = plan.copy_count
    if np.isinf(copy_count) and not context.population.has_closed_form(plan.augmenter):
        copy_count = context.study.sampling.copies
    return AugmentationPlan(plan.augmenter, copy_count, [max(plan.alphas)])
