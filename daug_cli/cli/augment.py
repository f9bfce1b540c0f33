"""`daug augment`: its arguments as a request, and its result as text."""

from argparse import Namespace
from collections.abc import Iterator

from daug_cli.api.augment import AugmentRequest, FileAugmentation, augment_directory, augment_file
from daug_cli.api.row_quality import (
    MIN_DETECTION_GROUP_COUNT,
    CorrelationReport,
    measure_detection_auc,
    measure_row_quality,
    save_report_figure,
)
from daug_cli.cli.options import load_catalog, parse_read_options, parse_rule_options
from daug_cli.core.progress import show_progress
from daug_cli.rules.summary import describe_rules
lazy from daug_cli.api.contact_sheet import save_contact_sheet


def _format_correlation(report: CorrelationReport) -> str:
    change = report.change
    first_name, second_name = report.column_names
    line = (
        f"Largest change in a correlation: {change.size:.2f}, between {first_name!r} and {second_name!r} "
        f"({change.real:+.2f} in real rows, {change.new:+.2f} in new ones)"
    )
    if report.control:
        line += f"; resampling the real rows gives {report.control.size:.2f}"
    return line


def _format_file_result(result: FileAugmentation) -> Iterator[str]:
    row_count = len(result.new_rows.y)
    quality = measure_row_quality(result)
    for note in result.notes:
        yield f"Note: {note}"
    if result.rules:
        yield from describe_rules(result.rules)
        if quality.valid_row_count is not None:
            rule_count = len(result.rules.rules)
            yield f"Rules kept: {quality.valid_row_count:,} of {row_count:,} new rows obey all {rule_count:,}"
    if quality.correlation:
        yield _format_correlation(quality.correlation)
    if quality.median_distances:
        new_distance, real_distance = quality.median_distances
        yield (
            f"Median distance to the nearest real row: {new_distance:.3g} from a new row, "
            f"{real_distance:.3g} from another real one"
        )
    yield f"Exact copies of real rows: {quality.exact_copy_count:,} of {row_count:,}"
    yield f"Wrote the originals and {row_count:,} new rows by {result.scheme_name} to {result.request.output_path}"


def _run_on_file(request: AugmentRequest) -> None:
    result = augment_file(request)
    print(*_format_file_result(result), sep="\n", flush=True)
    if not request.reports_realism:
        return
    auc = measure_detection_auc(result)
    if auc is None:
        print(f"No forest was trained: that needs {MIN_DETECTION_GROUP_COUNT} distinct rows or groups", flush=True)
    else:
        print(f"A forest tells new rows from real ones with AUC {auc:.2f} (0.5 is chance, 1 is always)", flush=True)
    print(f"Saved the figure of real and new distributions as {save_report_figure(result, auc)}", flush=True)


def _run_on_directory(request: AugmentRequest) -> None:
    result = augment_directory(request)
    for note in result.notes:
        print(f"Note: {note}")
    file_count = len(result.new_files.paths)
    print(
        f"Wrote the originals and {file_count:,} new files by {result.scheme_name} to {request.output_path}", flush=True
    )
    if result.directory.kind == "image":
        save_contact_sheet(result.directory, result.new_files, request.output_path)


def run_augment(arguments: Namespace) -> None:
    """Write the augmented data and print its measurements. Any figure is drawn after that."""
    request = AugmentRequest(
        path=arguments.file,
        read_options=parse_read_options(arguments),
        rule_options=parse_rule_options(arguments),
        catalog=load_catalog(arguments),
        seed=arguments.seed,
        output_path=arguments.out,
        row_count=arguments.rows,
        balances_classes=arguments.balance,
        scheme_name=arguments.scheme,
        assignments=arguments.set,
        policy_path=arguments.policy,
        reports_realism=arguments.report,
        overwrites=arguments.force,
    )
    with show_progress():
        if request.path.is_dir():
            _run_on_directory(request)
        else:
            _run_on_file(request)
