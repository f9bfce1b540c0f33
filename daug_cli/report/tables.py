"""A table of text cells, as Markdown and LaTeX. Both escape all markup, so that a user's text stays text."""

import re
import textwrap
from dataclasses import dataclass
from itertools import batched, groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from daug_cli.core.files import write_text

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "±": r"$\pm$", "×": r"$\times$"}
    | {"λ": r"$\lambda$", "α": r"$\alpha$", "σ": r"$\sigma$", "ℓ": r"$\ell$"}
    | {"∞": r"$\infty$", "†": r"$^\dagger$", "‡": r"$^\ddagger$", "*": "{*}", "\N{NO-BREAK SPACE}": "~"}
)
LATEX_MINUS_PATTERN = re.compile(r"(?<![\w-])-(?=\d)")
LATEX_ROWS_PER_PAGE = 48
LATEX_HEADING_LENGTH = 90
MARKDOWN_MARKUP_PATTERN = re.compile(
    r"""
    [\\`*|<>$&]
    | \](?=\()                      # the middle of a link
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, unless it is between two letters or digits
    """,
    re.VERBOSE,
)


class _TextRow(NamedTuple):
    heading: str  # empty if the table has no sections
    cells: list[str]


@dataclass(frozen=True)
class ReportTable:
    """A table with a caption. `name` is the stem of its file names, and the columns of `cells` are its header.

    With `has_sections`, the first column is shown as a heading above each run of rows that share its value. Columns
    that are empty are omitted.
    """

    name: str
    cells: pd.DataFrame
    caption: str
    has_sections: bool = False

    def format_markdown(self) -> str:
        """Return a pipe table, followed by the caption."""
        header, rows = self._list_text_rows()
        lines = [_format_markdown_row(header), "|---|" + "--:|" * (len(header) - 1)]
        for heading, section_rows in groupby(rows, lambda row: row.heading):
            if heading:
                lines.append(f"| **{_escape_markdown(heading)}** |" + " |" * (len(header) - 1))
            lines += [_format_markdown_row(row.cells) for row in section_rows]
        return "\n".join([*lines, "", _escape_markdown(self.caption), ""])

    def format_latex(self) -> str:
        """Return a `table*` for each page. They need no package, unlike `DataFrame.to_latex`, which needs booktabs."""
        header, rows = self._list_text_rows()
        lines = []
        for page_index, page_rows in enumerate(batched(rows, LATEX_ROWS_PER_PAGE, strict=False)):
            caption = "Continued." if page_index else self.caption.translate(LATEX_ESCAPES)
            lines += [
                r"\begin{table*}",
                rf"\caption{{{caption}}}",
                r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
                r"\hline",
                _format_latex_row(header),
            ]
            for heading, section_rows in groupby(page_rows, lambda row: row.heading):
                lines.append(r"\hline")
                for text in textwrap.wrap(heading, LATEX_HEADING_LENGTH):
                    lines.append(
                        rf"\multicolumn{{{len(header)}}}{{l}}{{\textit{{{text.translate(LATEX_ESCAPES)}}}}} \\"
                    )
                lines += [_format_latex_row(row.cells) for row in section_rows]
            lines += [r"\hline", r"\end{tabular}", r"\end{table*}"]
        return "\n".join(lines) + "\n"

    def save(self, output_directory: Path) -> None:
        """Write the table as .md and .tex."""
        write_text(output_directory / f"{self.name}.md", self.format_markdown())
        write_text(output_directory / f"{self.name}.tex", self.format_latex())

    def _list_text_rows(self) -> tuple[list[str], list[_TextRow]]:
        """Return the header and the rows. A missing value is an empty cell."""
        cells = self.cells.fillna("").astype(str)
        headings = cells.pop(cells.columns[0]) if self.has_sections else [""] * len(cells)
        cells = cells.loc[:, (cells != "").any()]
        return list(cells.columns), list(map(_TextRow, headings, cells.to_numpy().tolist(), strict=True))


def _escape_markdown(text: str) -> str:
    return MARKDOWN_MARKUP_PATTERN.sub(r"\\\g<0>", text).replace("\n", " ")


def _format_markdown_row(cells: list[str]) -> str:
    return "| " + " | ".join(map(_escape_markdown, cells)) + " |"


def _format_latex_row(cells: list[str]) -> str:
    return LATEX_MINUS_PATTERN.sub("$-$", " & ".join(cell.translate(LATEX_ESCAPES) for cell in cells)) + r" \\"
