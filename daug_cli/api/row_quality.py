"""Measurements of the rows that `augment_file` wrote."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from daug_cli.api.augment import FileAugmentation
from daug_cli.augment import diagnostics
from daug_cli.augment.generator import Context, NewRows
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.progress import log_message
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.rules.inference import infer_rules
from daug_cli.rules.rule_set import RuleSet, mask_sentinels
lazy from daug_cli.data.splits.near_duplicates import add_near_duplicates
lazy from daug_cli.report.new_rows import save_distribution_figure

MIN_DETECTION_GROUP_COUNT = 10
MAX_CONTROL_ROW_COUNT = 100_000
MAX_SERIAL_VALUE_COUNT = 200_000  # up to this size, waking the BLAS threads takes longer than a matrix product


@dataclass(frozen=True)
class CorrelationReport:
    """The pair of columns whose correlation differs most between real and new rows."""

    column_names: tuple[str, str]
    change: diagnostics.CorrelationChange
    control: diagnostics.CorrelationChange | None  # the same for a bootstrap sample of the real rows


@dataclass(frozen=True)
class RowQuality:
    """A field is None where it does not apply to the data."""

    valid_row_count: int | None  # new rows that obey every rule
    correlation: CorrelationReport | None
    median_distances: tuple[float, float] | None  # to the nearest real row: from a new row, and from another real one
    exact_copy_count: int


def _get_reference_cells(result: FileAugmentation, rules: RuleSet) -> np.ndarray:
    """Return the real cells to compare with. After balancing they are the anchors', which have the new class mix."""
    if result.request.balances_classes:
        return rules.table.values[result.new_rows.parents[:, 0]]
    return rules.table.values


def _compare_correlations(result: FileAugmentation, rules: RuleSet, new_cells: np.ndarray) -> CorrelationReport | None:
    reference_cells = _get_reference_cells(result, rules)
    change = diagnostics.find_largest_correlation_change(rules, reference_cells, new_cells)
    if change is None:
        return None
    rng = create_numpy_rng(result.request.seed, "control")
    resampled_cells = rng.choice(reference_cells, min(len(new_cells), MAX_CONTROL_ROW_COUNT))
    control = diagnostics.find_largest_correlation_change(rules, reference_cells, resampled_cells)
    first_name, second_name = map(rules.table.get_column_name, change.columns)
    return CorrelationReport((first_name, second_name), change, control)


def _compute_row_quality(result: FileAugmentation) -> RowQuality:
    train = result.user_data.data.train
    new_rows = result.new_rows
    rules = result.rules
    real_samples = train
    new_x = new_rows.x
    valid_row_count = None
    correlation = None
    if rules and new_rows.cells is not None:
        anchors = new_rows.parents[:, 0]
        real_samples = rules.imputed_samples
        new_x = rules.encode_imputed_inputs(new_rows.cells, anchors)
        if rules.rules:
            valid_row_count = len(anchors) - rules.count_violations(new_rows.cells, anchors)
        correlation = _compare_correlations(result, rules, new_rows.cells)
    distances = diagnostics.measure_distances(real_samples, new_x, create_numpy_rng(result.request.seed, "distances"))
    return RowQuality(valid_row_count, correlation, distances, diagnostics.count_exact_copies(train, new_rows.x))


def measure_row_quality(result: FileAugmentation) -> RowQuality:
    """Return the measurements that are printed after every `daug augment` of a file."""
    value_count = result.user_data.data.train.x.size + result.new_rows.x.size
    thread_limit = 1 if value_count <= MAX_SERIAL_VALUE_COUNT else None
    with threadpool_limits(thread_limit, user_api="blas"):
        return _compute_row_quality(result)


def measure_detection_auc(result: FileAugmentation) -> float | None:
    """Return the ROC AUC with which a forest tells a table's new rows from real ones, or None with too few groups."""
    request = result.request
    train = result.user_data.data.train
    plan = add_near_duplicates(result.user_data.plan_split(), train)
    if plan.group_count < MIN_DETECTION_GROUP_COUNT:
        return None
    rng = create_numpy_rng(request.seed, "report")
    augmenter = result.augmenter.resolve_defaults(train)  # otherwise they would be those for half as many rows

    def generate_rows(half: Samples, anchors: np.ndarray) -> NewRows:
        context = Context(request.seed, rules=infer_rules(half, request.rule_options))
        return fit_valid_rows(augmenter, half, context)(anchors, rng)

    log_message("Training forests to tell new rows from real ones")
    return diagnostics.measure_detectability(train, plan.groups, generate_rows, rng)


def save_report_figure(result: FileAugmentation, detection_auc: float | None) -> Path:
    """Save the figure of a table's real and new distributions, and return its path."""
    rules = result.rules
    new_cells = result.new_rows.cells
    assert rules is not None
    assert new_cells is not None
    title = f"{result.request.path.name}: {len(result.user_data.data.train):,} real and {len(new_cells):,} new rows"
    if detection_auc is not None:
        title += f"; forest AUC {detection_auc:.2f}"
    real_values = mask_sentinels(_get_reference_cells(result, rules), rules.rules)
    new_values = mask_sentinels(new_cells, rules.rules)
    save_distribution_figure(rules.table.schema, real_values, new_values, title, result.request.report_path)
    return result.request.report_path
