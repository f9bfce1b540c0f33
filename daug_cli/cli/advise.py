"""`daug advise`: its arguments as a request, and its result as text or JSON."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from daug_cli.advise.models import POLICY_MODEL_NAMES
from daug_cli.api.advise import (
    AdviceRequest,
    AdviceResult,
    check_output_directory,
    compute_file_advice,
    save_advice,
    select_default_model,
)
from daug_cli.cli.options import (
    format_augment_command,
    format_flag,
    load_catalog,
    parse_read_options,
    parse_rule_options,
)
from daug_cli.core.files import generate_output_path
from daug_cli.core.progress import show_progress
from daug_cli.report.advice_summary import summarise_analysis
from daug_cli.report.advice_text import format_advice
lazy from daug_cli.cli.advise_policy import run_policy_advice


def _format_augment_command(request: AdviceRequest, result: AdviceResult) -> str | None:
    """Return the `daug augment` command that writes the recommended rows, or None if none are recommended."""
    advice = result.analysis.result.advice
    if not advice.recommends_augmentation:
        return None
    best = advice.best.evaluation.candidate
    flags = (
        format_flag("config-dir", request.catalog.config_directory) if best.name in request.catalog.plugin_names else []
    )
    flags += format_flag("scheme", best.name)
    for assignment in best.assignments:
        flags += format_flag("set", assignment)
    if best.method == "balance":
        flags.append("--balance")
    else:
        flags += format_flag("rows", best.copy_count * result.total_row_count)
    return format_augment_command(request, flags)


def _run_scheme_advice(request: AdviceRequest, output_directory: Path, prints_json: bool) -> None:
    result = compute_file_advice(request)
    analysis = result.analysis
    command = _format_augment_command(request, result)
    summary = summarise_analysis(analysis)
    summary |= {"model": request.model_name, "command": command, "notes": result.notes, "folder": str(output_directory)}
    lines = format_advice(analysis, request.model_name, result.notes, command)
    print(json.dumps(summary) if prints_json else "\n".join(lines), flush=True)
    row_count = len(analysis.result.search.scoring.samples)
    save_advice(analysis, summary, f"{result.source_name}, {row_count:,} rows, {request.model_name}", output_directory)


def run_advise(arguments: Namespace) -> None:
    """Print the advice, and then save it with its figure."""
    output_directory = arguments.out or Path(generate_output_path("advise"))
    check_output_directory(output_directory)
    read_options = parse_read_options(arguments)
    model_name = arguments.model or select_default_model(arguments.file, read_options, bool(arguments.config_dir))
    if ":" in model_name:
        sys.path.append(str(Path.cwd()))  # lets --model name a module in the working directory
    request = AdviceRequest(
        path=arguments.file,
        read_options=read_options,
        rule_options=parse_rule_options(arguments),
        catalog=load_catalog(arguments),
        seed=arguments.seed,
        model_name=model_name,
        backbone=arguments.backbone,
        image_size=arguments.size,
        metric_name=arguments.metric,
        positive_label=arguments.positive,
        test_path=arguments.test,
        sample_size=arguments.sample,
        time_limit=arguments.time_limit,
        logs_split=arguments.json,  # the text output includes it
    )
    with show_progress():
        if model_name in POLICY_MODEL_NAMES:
            run_policy_advice(request, output_directory, arguments.json)
        else:
            _run_scheme_advice(request, output_directory, arguments.json)
    if not arguments.json:
        print(f"Saved in {output_directory}")
