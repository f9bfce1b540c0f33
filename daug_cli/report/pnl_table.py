"""`plot.kind=pnl_table`: the PNL paper's table, with our accuracies above the published ones."""

from collections.abc import Iterator, Sequence

import pandas as pd

from daug_cli.experiment.results import Results
from daug_cli.report.classifier_summary import MethodSummary, group_comparisons, summarise_classifiers
from daug_cli.report.classifier_tables import DEVIATION_DESCRIPTIONS, format_score, format_score_caption
from daug_cli.report.display_names import format_display_title, format_method_name
from daug_cli.report.tables import ReportTable

# Hu and Sugiyama's accuracies, for display beside ours. Nothing is computed from them.
PUBLISHED_DATASETS = ("mnist", "cifar10", "speech_commands", "sonar", "bankruptcy", "wine_quality")
PUBLISHED_ACCURACIES = {
    "none": "97.98±0.19 88.57±0.57 84.48±0.50 88.10±8.58 96.54±0.56 55.00±1.69",
    "standard": "97.98±0.24 89.89±0.44 82.98±0.50 85.24±7.66 96.17±0.57 57.85±1.81",
    "pnl_paper": "97.91±0.21 88.07±0.46 84.35±0.37 93.81±4.54 96.53±0.47 59.03±1.74",
    "autoencoder": "97.97±0.25 88.36±0.46 83.13±0.32 82.86±7.59 95.92±0.62 57.23±1.67",
    "mixup": "96.45±0.23 86.60±0.49 81.85±0.61 89.29±4.97 96.55±0.68 57.76±1.67",
    "manifold_mixup": "97.52±0.30 88.02±0.39 83.06±0.54 91.19±5.06 96.44±0.53 58.70±1.74",
}
PUBLISHED_CAPTION = f"A published cell is one model on the full data, ± {DEVIATION_DESCRIPTIONS['paper']}."
SUBSET_MARK = "†"
REDUCED_MARK = "‡"

type Column = dict[tuple[str, str], str]  # the cells by section and row label


def report_pnl_table(results: Results) -> Iterator[ReportTable]:
    """Yield the table. It has a column for each of the paper's data sets, even if it was not run, and for any other."""
    summaries = summarise_classifiers(results)
    if results.plot.kind != "pnl_table" or not summaries:
        return
    comparisons = group_comparisons(summaries)
    methods = list(dict.fromkeys(summary.display_name for summary in summaries))
    columns: dict[str, Column] = {}
    sentences = [format_score_caption(summaries), PUBLISHED_CAPTION]
    for dataset in dict.fromkeys([*PUBLISHED_DATASETS, *(summary.dataset for summary in summaries)]):
        dataset_comparisons = [comparison for comparison in comparisons if comparison[0].dataset == dataset]
        for comparison in dataset_comparisons or [[]]:
            header = format_display_title(dataset)
            if len(dataset_comparisons) > 1:
                header = f"{format_display_title(comparison[0].problem)}, {comparison[0].row_count:,} rows"
            columns[header] = _build_measured_cells(comparison, methods) | _build_published_cells(dataset)
            sentences += _explain_marks(header, comparison)
    sentences += [f"{format_display_title(name)} was not run: its data was unavailable." for name in results.not_run]
    cells = pd.DataFrame(columns).rename_axis(["section", "method"]).reset_index()
    cells = cells.sort_values("section", key=lambda sections: sections == "Published", kind="stable")
    yield ReportTable("pnl_table", cells, " ".join(sentences), has_sections=True)


def _build_measured_cells(comparison: Sequence[MethodSummary], methods: Sequence[str]) -> Column:
    cells = dict.fromkeys(methods, "not run")
    for summary in comparison:
        cells[summary.display_name] = format_score(summary.accuracy, summary) + "".join(_list_reductions(summary))
    if comparison:
        first = comparison[0]
        cells["majority class"] = f"{first.majority_accuracy:.2f}"
        cells["training rows"] = f"{first.row_count:,}"
        cells["epochs"] = str(first.epoch_count or "")
        cells["repeats"] = "1" if first.protocol == "paper" else str(first.repeat_count)
    return {("Ours", label): text for label, text in cells.items()}


def _build_published_cells(dataset: str) -> Column:
    if dataset not in PUBLISHED_DATASETS:
        return {}
    index = PUBLISHED_DATASETS.index(dataset)
    return {
        ("Published", format_method_name(scheme)): accuracies.split()[index].replace("±", " ± ")
        for scheme, accuracies in PUBLISHED_ACCURACIES.items()
    }


def _list_reductions(summary: MethodSummary) -> dict[str, str]:
    """Return what is less than the full data or budget, by its mark."""
    reductions = {}
    if "subset" in summary.caveat:
        reductions[SUBSET_MARK] = summary.caveat
    if summary.budget == "quick":
        reductions[REDUCED_MARK] = ", ".join(filter(None, ["quick budget", summary.reductions]))
    elif summary.reductions:
        reductions[REDUCED_MARK] = f"reduced to {summary.reductions}"
    return reductions


def _explain_marks(header: str, comparison: Sequence[MethodSummary]) -> list[str]:
    reductions = _list_reductions(comparison[0]) if comparison else {}
    return [f"{mark} {header}: {text}." for mark, text in reductions.items()]
