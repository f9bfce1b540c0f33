"""Figures, tables and terminal summaries, built from saved results alone.

A reporter is a function that takes `Results` and yields a `Plot`, a `ReportTable` or a line of text for each output
that the results support.
"""

from pathlib import Path

lazy import matplotlib

from daug_cli.experiment.results import Results
lazy from daug_cli.report.claims import report_claims
lazy from daug_cli.report.classifier_plots import report_classifier_plots
lazy from daug_cli.report.classifier_tables import report_classifier_tables
lazy from daug_cli.report.convergence import report_convergence
lazy from daug_cli.report.curves import report_curves
lazy from daug_cli.report.energy import report_energy
lazy from daug_cli.report.galleries import report_galleries
lazy from daug_cli.report.heat_map import report_heat_maps
lazy from daug_cli.report.inpainting import report_inpainting
lazy from daug_cli.report.page import build_page_style
lazy from daug_cli.report.pnl_table import report_pnl_table
lazy from daug_cli.report.ridge_summary import report_ridge_summary
lazy from daug_cli.report.risk_table import report_risk_table
lazy from daug_cli.report.seeds import remove_seeds_from_jobs
lazy from daug_cli.report.style import Plot, set_figure_title


def write_report(results: Results, output_directory: Path) -> list[str]:
    """Write the figures and tables to `output_directory`, and return the lines for the terminal."""
    # At module level, this tuple would resolve the lazy imports, and so import Matplotlib with the package.
    reporters = (
        report_inpainting,
        report_curves,
        report_heat_maps,
        report_ridge_summary,
        report_risk_table,
        report_claims,
        report_convergence,
        report_galleries,
        report_energy,
        report_classifier_plots,
        report_classifier_tables,
        report_pnl_table,
    )
    lines = [f"Note: {note}" for note in results.notes]
    lines += [f"Not run: {name}: {reason}" for name, reason in results.not_run.items()]
    results = remove_seeds_from_jobs(results)
    with matplotlib.rc_context(build_page_style(results.plot)):
        for reporter in reporters:
            for output in reporter(results):
                if isinstance(output, str):
                    lines.append(output)
                    continue
                if isinstance(output, Plot) and results.plot.title is not None:
                    set_figure_title(output.figure, results.plot.title)
                output.save(output_directory)
    return lines
