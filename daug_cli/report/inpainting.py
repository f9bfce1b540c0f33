"""Test images with their hidden patch, and each scheme's reconstruction, whole and enlarged."""

from collections.abc import Iterator

import numpy as np

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_setting, format_display_title, format_variant_label
from daug_cli.report.image_grid import draw_page_image_grid
from daug_cli.report.style import Plot

PATCH_COLOUR = (0.0, 0.45, 0.7)
ZOOM_MARGIN = 2  # pixels around the patch
SURROUNDING_CONTRAST = 0.5
ZOOM_FACTOR = 8  # the outline is this many times thinner than a pixel


def report_inpainting(results: Results) -> Iterator[Plot]:
    """Yield a figure for each part that saved reconstructions, (schemes, images, height, width, channels)."""
    for part_label, arrays in results.select_arrays("inpainting").items():
        original_images = arrays["original"]
        masked_images = np.where(arrays["hidden"], PATCH_COLOUR, original_images)
        filled_images = dict(zip(map(format_variant_label, arrays["labels"]), arrays["filled"], strict=True))
        images_by_label = {"Original": original_images, "Masked": masked_images, **filled_images}
        for label, images in {"Original": original_images, **filled_images}.items():
            images_by_label[f"{label}, zoom"] = _zoom_on_patch(images, arrays["hidden"])
        row_count, ridge, alpha = arrays["setting"]
        settings = map(format_display_setting, ("n", "ridge", "alpha"), (int(row_count), ridge, alpha), strict=True)
        title = f"Inpainting test images of {format_display_title(str(arrays['source']))}: {', '.join(settings)}"
        yield Plot(f"reconstructions {part_label}", draw_page_image_grid(images_by_label.items(), title))


def _zoom_on_patch(images: np.ndarray, is_hidden: np.ndarray) -> np.ndarray:
    """Return the outlined patch and its surroundings, as RGB. `is_hidden` is (height, width, channels)."""
    rows, columns, _ = np.nonzero(is_hidden)
    window = tuple(
        slice(max(0, indices.min() - ZOOM_MARGIN), indices.max() + 1 + ZOOM_MARGIN) for indices in (rows, columns)
    )
    enlarged = images[:, *window].repeat(ZOOM_FACTOR, 1).repeat(ZOOM_FACTOR, 2)
    is_inside = is_hidden[window].repeat(ZOOM_FACTOR, 0).repeat(ZOOM_FACTOR, 1)[..., 0]
    is_outline = np.hypot(*np.gradient(is_inside.astype(float))) > 0
    enlarged = np.where(is_inside[..., None], enlarged, 0.5 + SURROUNDING_CONTRAST * (enlarged - 0.5))
    return np.where(is_outline[..., None], PATCH_COLOUR, enlarged)
