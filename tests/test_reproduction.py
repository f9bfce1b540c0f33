"""`make figures`: its list of runs, and its index."""

from pathlib import Path

from daug_cli.catalog import list_options
from experiments.reproduction.index import FinishedRun, format_index
from experiments.reproduction.manifest import ENTRIES

FIGURE_DIRECTORY = Path(__file__).parents[1] / "experiments/figures"


def test_entries_cover_every_experiment_and_committed_figure():
    assert {entry.overrides[0].removeprefix("+exp=") for entry in ENTRIES} == set(list_options("exp"))
    figure_names = sorted(name for entry in ENTRIES for name in entry.figures.values())
    assert figure_names == sorted(path.stem for path in FIGURE_DIRECTORY.iterdir())


def test_index_embeds_figures_and_tables_and_escapes_text(tmp_path):
    (tmp_path / "risk.png").write_bytes(b"abc")
    (tmp_path / "table.md").write_text("| a |\n|---|\n| <script> |\n")
    page = format_index([FinishedRun(ENTRIES[0], "daug run", tmp_path, "<script>", has_failed=False)], "quick")
    assert 'src="data:image/png;base64,YWJj"' in page
    assert "<td>&lt;script&gt;</td>" in page
    assert "<script>" not in page
