"""`daug advise` for images and audio: its result as text or JSON."""

import json
import shlex
from pathlib import Path

from daug_cli.api.advise import AdviceRequest
from daug_cli.api.policy_advice import PolicyReport, compute_policy_report
from daug_cli.cli.options import format_augment_command, format_flag
from daug_cli.report.policy_summary import summarise_policy_result
from daug_cli.report.policy_text import format_policy_advice


def _format_command(request: AdviceRequest, report: PolicyReport, output_directory: Path) -> str | None:
    """Return the command that writes a probe's copies. A network needs new copies at every step, so it has none."""
    advice = report.result.advice
    if report.model_name != "probe" or not advice.recommends_augmentation:
        return None
    row_count = advice.best.evaluation.candidate.copy_count * report.total_row_count
    flags = [*format_flag("policy", output_directory / "policy.yaml"), *format_flag("rows", row_count)]
    return format_augment_command(request, flags)


def _format_next_step(report: PolicyReport, command: str | None, output_directory: Path) -> str:
    if command is None:
        script_path = shlex.quote(str(output_directory / "policy.py"))
        return f"apply build_transform() from {script_path} to every training sample, anew in each epoch"
    row_weight = report.result.advice.best.evaluation.candidate.row_weight
    weighting = "" if row_weight == 1 else f", and give each the weight {row_weight:g}"
    return f"write the copies{weighting}:\n  {command}"


def run_policy_advice(request: AdviceRequest, output_directory: Path, prints_json: bool) -> None:
    """Print the advice, and then save it with the policy and the figure."""
    report = compute_policy_report(request)
    command = _format_command(request, report, output_directory)
    summary = summarise_policy_result(report.result)
    summary |= {"model": report.model_name, "command": command, "notes": report.notes, "folder": str(output_directory)}
    lines = format_policy_advice(report.result, report.notes, _format_next_step(report, command, output_directory))
    print(json.dumps(summary) if prints_json else "\n".join(lines), flush=True)
    report.save(summary, output_directory)
