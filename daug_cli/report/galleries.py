"""Saved grids of generated images."""

from collections.abc import Iterator

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_title
from daug_cli.report.grouping import group_rows
from daug_cli.report.image_grid import draw_page_image_grid
from daug_cli.report.style import Plot
from daug_cli.result_rows import NEAREST_STRIP_PREFIX


def _format_strip_label(label: str) -> str:
    return "nearest training image" if label.startswith(NEAREST_STRIP_PREFIX) else label.replace("=", " = ")


def report_galleries(results: Results) -> Iterator[Plot | str]:
    """Yield a figure and its lines for each gallery. Its `images` are (rows, columns, height, width, channels)."""
    for part_label, arrays in results.select_arrays("gallery").items():
        gallery_names = dict.fromkeys(key.split("/")[0] for key in arrays)
        for name in gallery_names:
            title = str(arrays[f"{name}/title"])
            labels = map(_format_strip_label, arrays[f"{name}/labels"])
            image_rows = list(zip(labels, arrays[f"{name}/images"], strict=True))
            column_labels = list(arrays[f"{name}/columns"])
            yield Plot(
                f"{name} {part_label}",
                draw_page_image_grid(image_rows, format_display_title(title), column_labels),
            )
            yield f"Drew {title}"
    all_rows = results.select_rows("gallery")
    if "strip" not in all_rows:
        return
    for key, rows in group_rows(all_rows[all_rows.strip != "original"], ["job", "dataset", "figure"]):
        strips = zip(rows.strip, rows.distance_to_nearest, strict=True)
        distances = "; ".join(f"{label}: {distance:.3f}" for label, distance in strips)
        yield f"RMS distance to the nearest training image ({', '.join(map(str, key.values()))}): {distances}"
