"""`daug augment` writes a table in its input's format, and never damages an existing file."""

import errno
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from daug_cli.data.tabular.text import TextSheet
from tests.data.tabular.examples import SALES, SALES_CSV, SALES_CSV_VARIANTS, SALES_ROW_COUNT, write_sales

AUGMENT_COMMAND = "augment in.csv --target label --rows 5"
EXISTING_CONTENT = "existing content"


def assert_valid_augmented_sales(output, new_row_count):
    real_rows = output[:SALES_ROW_COUNT]
    new_rows = output[SALES_ROW_COUNT:]
    assert list(output.columns) == [*SALES.columns, "synthetic", "parents"]
    assert list(output["synthetic"]) == [0] * SALES_ROW_COUNT + [1] * new_row_count
    assert new_rows["id"].isna().all()
    assert set(new_rows["town"]) <= set(SALES["town"])
    assert output["rooms"].dtype.kind == "i"
    for name in ("size", "rooms", "sold"):
        assert list(real_rows[name]) == list(SALES[name])
        assert new_rows[name].between(real_rows[name].min(), real_rows[name].max()).all()
    assert (new_rows["size"].round(2) == new_rows["size"]).all()
    assert (new_rows["sold"].dt.hour == 0).all()
    for label, parents in zip(new_rows["label"], new_rows["parents"], strict=True):
        parent_rows = list(map(int, str(parents).split("|")))
        assert set(real_rows["label"][parent_rows]) == {label}


@pytest.mark.parametrize(
    "scheme", ["pnl", "smote", "noise", "masking", "mixup", "standard", "autoencoder", "duplicate"]
)
def test_augment_writes_valid_rows_in_input_dialect(run_command, scheme):
    input_bytes = ("\ufeff" + SALES_CSV_VARIANTS["semicolons"].replace("\n", "\r\n")).encode()
    Path("in.csv").write_bytes(input_bytes)
    result = run_command(f"augment in.csv --target label --rows 60 --scheme {scheme} -o out.csv")
    assert "id or free text, not used: id" in result.err

    input_header, *input_rows = input_bytes.splitlines()
    output_header, *output_rows = Path("out.csv").read_bytes().split(b"\r\n")
    assert output_header == input_header + b";synthetic;parents"
    assert output_rows[:SALES_ROW_COUNT] == [row + b";0;" for row in input_rows]

    output = pd.read_csv(
        "out.csv", sep=";", decimal=",", parse_dates=["sold"], date_format="%d.%m.%Y", dtype={"parents": str}
    )
    assert_valid_augmented_sales(output, 60)
    copies = output[SALES_ROW_COUNT:].merge(output[:SALES_ROW_COUNT], on=["size", "rooms", "town", "sold"])
    assert f"Exact copies of real rows: {len(copies)} of 60" in result.out
    assert (len(copies) == 60) == (scheme == "duplicate")


def test_augment_writes_valid_parquet(run_command):
    write_sales(Path("in.parquet"))
    assert run_command("augment in.parquet --target label --rows 30 -o out.parquet").code == 0
    assert_valid_augmented_sales(pd.read_parquet("out.parquet"), 30)


def test_augment_writes_valid_workbook_without_formulas(run_command):
    write_sales(Path("in.xlsx"))
    assert run_command("augment in.xlsx --target label --rows 30 -o out.xlsx").code == 0
    assert_valid_augmented_sales(pd.read_excel("out.xlsx"), 30)
    town_cells = openpyxl.load_workbook("out.xlsx").active["D"]
    assert {cell.data_type for cell in town_cells} == {"s"}


@pytest.mark.parametrize(("header_suffix", "row_suffix"), [(",", ""), ("", ",")])
def test_augment_keeps_currency_and_time_zone_despite_trailing_separators(run_command, header_suffix, row_suffix):
    rows = [f"${day}.50,2024-01-{day:02}T10:00:00+02:00,{'pq'[day % 2]}{row_suffix}\n" for day in range(1, 20)]
    Path("in.csv").write_text(f"price,when,y{header_suffix}\n" + "".join(rows))
    run_command("augment in.csv --target y --rows 9 -o out.csv")
    output = pd.read_csv("out.csv")
    assert list(output["synthetic"]) == [0] * 19 + [1] * 9
    assert output["price"].str.fullmatch(r"\$\d+\.\d0").all()
    assert output["when"].str.endswith(":00+02:00").all()


def test_balance_equalises_classes_and_keeps_unlabelled_row(run_command):
    Path("in.csv").write_text(SALES_CSV + "140,1.5,2,Old Town,2024-02-02,\n")
    assert "rows with no target" in run_command("augment in.csv --target -1 --balance -o out.csv").out
    output = pd.read_csv("out.csv")
    assert np.ptp(output["label"].value_counts()) == 0
    assert output["id"][SALES_ROW_COUNT] == 140


def test_seed_determines_new_regression_rows(run_command):
    Path("in.csv").write_text(SALES_CSV + "140,1.5,2,Old Town,2024-02-02,\n")

    def augment_with_seed(seed, output_name):
        run_command(f"augment in.csv --target size --rows 20 --seed {seed} -o {output_name}")
        return pd.read_csv(output_name)

    output = augment_with_seed(0, "first.csv")
    assert output.equals(augment_with_seed(0, "same_seed.csv"))
    assert not output.equals(augment_with_seed(1, "other_seed.csv"))
    assert output["size"].nunique() > 55


@pytest.fixture
def existing_paths():
    Path("in.csv").write_text(SALES_CSV)
    Path("existing.csv").write_text(EXISTING_CONTENT)
    Path("link.csv").symlink_to("in.csv")
    Path("directory").mkdir()
    return set(Path().iterdir())


def assert_files_unchanged(existing_paths):
    assert Path("in.csv").read_text() == SALES_CSV
    assert Path("existing.csv").read_text() == EXISTING_CONTENT
    assert set(Path().iterdir()) == existing_paths


@pytest.mark.parametrize(
    ("output_arguments", "expected_message"),
    [
        ("existing.csv", "add --force"),
        ("in.csv --force", "would change the input"),
        ("link.csv --force", "would change the input"),
        (". --force", "would change the input"),
        ("directory --force", "never replaced"),
        ("missing/new.csv", "does not exist"),
        ("new.xlsx", "keeps the input's format"),
        ("new.csv --scheme none", "makes no rows"),
        ("new.csv --set kk=2", "did you mean pnl.k"),
        ("new.csv --rows 99999999999", "lower --rows"),
    ],
)
def test_refused_augment_preserves_existing_files(
    run_failing_command, existing_paths, output_arguments, expected_message
):
    assert expected_message in run_failing_command(f"{AUGMENT_COMMAND} -o {output_arguments}")
    assert_files_unchanged(existing_paths)


def test_failed_write_preserves_existing_files(run_failing_command, existing_paths, monkeypatch):
    def write_until_disk_full(sheet, path, new_columns, parents):
        path.write_text("partial content")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TextSheet, "write_rows", write_until_disk_full)
    assert "free some space" in run_failing_command(f"{AUGMENT_COMMAND} -o existing.csv --force")
    assert_files_unchanged(existing_paths)


@pytest.mark.usefixtures("existing_paths")
def test_force_replaces_existing_file(run_command):
    assert run_command(f"{AUGMENT_COMMAND} -o existing.csv --force").code == 0
    assert len(pd.read_csv("existing.csv")) == SALES_ROW_COUNT + 5
