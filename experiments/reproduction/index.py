"""index.html: every run's command, claim, result, figures and tables, in one file."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from experiments.reproduction.manifest import Entry

STYLE_SHEET = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
section { border-top: 1px solid #ccc; margin-top: 2.5rem }
pre { background: #f4f4f4; padding: .6rem; font-size: 13px; white-space: pre-wrap }
img { display: block; width: 100%; max-width: 56rem; margin: 1.5rem auto }
details { overflow-x: auto; margin: 1rem 0; font-size: 14px }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: .5rem }
th, td { padding: .15rem .6rem; border-bottom: 1px solid #ddd; white-space: nowrap }
td:has(strong) { max-width: 0; border: 0; padding-top: .7rem }
.failed { color: #a00 }
"""
MAX_OPEN_TABLE_LINE_COUNT = 30
BUDGET_DESCRIPTIONS = {
    "quick": "These runs have the quick budget: fewer trials, repeats, epochs and rows than the papers.",
    "paper": "These runs have the papers' full budget.",
}


@dataclass(frozen=True)
class FinishedRun:
    """The run of `entry` in `directory`. `output` is its report or, if it failed, its error."""

    entry: Entry
    command: str
    directory: Path
    output: str
    has_failed: bool


def _format_figure(path: Path) -> str:
    data = b64encode(path.read_bytes()).decode()
    return f'<img alt="{escape(path.stem)}" title="{escape(path.name)}" src="data:image/png;base64,{data}">'


def _format_table(path: Path) -> str:
    markdown = path.read_text(encoding="utf-8")
    state = " open" if markdown.count("\n") <= MAX_OPEN_TABLE_LINE_COUNT else ""
    table = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    return f"<details{state}><summary>{escape(path.name)}</summary>{table}</details>"


def _format_section(run: FinishedRun) -> str:
    result_heading = '<b class="failed">This run failed.</b>' if run.has_failed else "<b>Our result.</b>"
    parts = [
        f'<section id="{run.entry.name}"><h2>{escape(run.entry.title)}</h2>',
        f"<pre>{escape(run.command)}</pre>",
        f"<p><b>The claim.</b> {escape(run.entry.claim)}</p>",
        f"<p>{result_heading}</p><pre>{escape(run.output)}</pre>",
        *map(_format_figure, sorted(run.directory.glob("*.png"))),
        *map(_format_table, sorted(run.directory.glob("*.md"))),
        "</section>",
    ]
    return "\n".join(parts)


def format_index(runs: Sequence[FinishedRun], budget: str) -> str:
    """Return the page, which loads no other file."""
    links = "".join(
        f'<li><a href="#{run.entry.name}">{escape(run.entry.title)}</a>{" (failed)" if run.has_failed else ""}</li>'
        for run in runs
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>daug: the papers' figures and tables</title>
<style>{STYLE_SHEET}</style>
<h1>The papers' figures and tables</h1>
<p>The ridge paper is Morisset, Durmus and Hardy, arXiv:2605.10290; every numeric setting for it is our own. The PNL
paper is Hu and Sugiyama, arXiv:2410.00718. {BUDGET_DESCRIPTIONS[budget]} Any subset is labelled.</p>
<ol>{links}</ol>
{"\n".join(map(_format_section, runs))}
</html>
"""
