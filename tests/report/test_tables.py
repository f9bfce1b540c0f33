"""Escaping of a user's text in Markdown and LaTeX tables."""

import pandas as pd
import pytest

from daug_cli.report.tables import ReportTable


@pytest.mark.parametrize(
    ("text", "expected_markdown", "expected_latex"),
    [
        ("a_b _c_", r"a_b \_c\_", r"a\_b \_c\_"),
        ("$x$ & 5%", r"\$x\$ \& 5%", r"\$x\$ \& 5\%"),
        ("<b>|\n*", r"\<b\>\| \*", "$<$b$>$$|$ {*}"),
        ("[a](b)", r"[a\](b)", "{[}a{]}(b)"),
        (r"\input{x}", r"\\input{x}", r"\textbackslash{}input\{x\}"),
        ("λ=1 ± 2", "λ=1 ± 2", r"$\lambda$=1 $\pm$ 2"),
    ],
)
def test_markup_is_escaped_in_header_cells_and_caption(text, expected_markdown, expected_latex):
    table = ReportTable("table", pd.DataFrame({text: [text]}), caption=text)
    assert table.format_markdown().count(expected_markdown) == 3
    assert table.format_latex().count(expected_latex) == 3
