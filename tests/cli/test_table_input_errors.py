"""A table that a command cannot use is refused with a one-line error."""

from pathlib import Path

import numpy as np

from daug_cli.data.tabular.inference import ColumnTypeInferrer
from tests.data.tabular.examples import SALES, build_labelled_frame


def test_augmented_table_without_header_is_refused(run_command, run_failing_command):
    SALES.to_csv("in.csv", index=False, header=False)
    run_command("augment in.csv --target -1 --rows 9 -o out.csv")
    assert "already holds synthetic" in run_failing_command("advise out.csv --target 5")


def test_workbook_with_unevaluated_formulas_is_refused(run_failing_command):
    SALES.to_excel("in.xlsx", index=False)  # the town "=1+1" becomes a formula
    assert "no saved values" in run_failing_command("augment in.xlsx --target label --rows 1 -o out.xlsx")


def test_free_text_input_is_refused_unless_declared_id(run_command, run_failing_command):
    reviews = [f"the parcel came on day {day} and was fine" for day in range(60)]
    build_labelled_frame(review=reviews).to_csv("in.csv", index=False)
    assert "'review', is free text" in run_failing_command("augment in.csv --target y --rows 9 -o out.csv")
    assert run_command("augment in.csv --target y --rows 9 -o out.csv --type review=id").code == 0


def test_unsupported_format_error_names_format(run_failing_command):
    Path("in.arff").write_text("@relation r\n@attribute a numeric\n@attribute y {u,v}\n@data\n1,u\n2,v\n")
    assert "ARFF format" in run_failing_command("augment in.arff --target y --rows 9 -o out.arff")


def test_wide_table_is_refused_before_type_inference(run_failing_command, monkeypatch):
    np.savetxt("in.csv", np.random.default_rng(0).random((12, 5100)), "%.2f", ",")
    monkeypatch.delattr(ColumnTypeInferrer, "infer_column")
    assert "5,000 inputs" in run_failing_command("advise in.csv --target -1")
