"""Example tables, and functions that write and read them in the working directory."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.table import Table

SALES_ROW_COUNT = 40


def _build_sales():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(SALES_ROW_COUNT) + 100,
            "size": rng.normal(0, 3000, SALES_ROW_COUNT).round(2),
            "rooms": rng.integers(1, 9, SALES_ROW_COUNT),
            "town": rng.choice(["Old Town", "Köln, Süd", "=1+1"], SALES_ROW_COUNT),
            "sold": pd.date_range("2024-01-01", periods=SALES_ROW_COUNT, freq="5D"),
            "label": rng.choice(["yes", "no"], SALES_ROW_COUNT),
        }
    )


def _format_trailing_minus(value):
    return f"{-value}-" if value < 0 else str(value)


SALES = _build_sales()
SALES_CSV = SALES.to_csv(index=False)
SALES_CSV_VARIANTS = {
    "semicolons": SALES.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "tabs": SALES.to_csv(index=False, sep="\t", date_format="%m/%d/%Y"),
    "spaces": SALES.to_csv(index=False, sep=" ").replace(" 2024", "   2024"),
    "excel export": "\ufeff" + SALES_CSV.replace("\n", "\r\n") + ",,,,,\r\n",
    "title": "Sales, 2024\n\n" + SALES_CSV,
    "padded title": "Sales,,,,,\n,,,,,\n" + SALES_CSV,
    "empty rows": SALES_CSV.replace("\n", "\n\n"),
    "empty columns": "".join(f",{line},\n" for line in SALES_CSV.splitlines()),
    "quoted": SALES.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "letter case": SALES_CSV.replace("label", " LABEL ").replace("yes", "Yes", 3),
    "totals row": SALES_CSV + "Total,1.5,200,,,40\n",
    "index column": SALES.set_index(SALES["id"].rename(None) ** 2).to_csv(),
    "full-width title": "Sales,by,town,and,date,2024\n" + SALES_CSV,
    "commented header": "# " + SALES.to_csv(index=False, sep=" "),
    "non-breaking space": SALES_CSV.replace("Old Town", "Old\u00a0Town", 1),
    "trailing minus": SALES.assign(size=SALES["size"].map(_format_trailing_minus)).to_csv(index=False),
    "currency": SALES.assign(size=SALES["size"].map("${:,.2f}".format)).to_csv(index=False),
}


def write_sales(path):
    """Write `SALES` as Parquet, or as a workbook with two empty rows above the header."""
    if path.suffix == ".parquet":
        SALES.to_parquet(path)
        return
    with pd.ExcelWriter(path) as writer:
        SALES.to_excel(writer, index=False, startrow=2)
        for town_cell in writer.sheets["Sheet1"]["D"]:
            if town_cell.value:
                town_cell.data_type = "s"  # otherwise "=1+1" is a formula


def read_table(path, target=-1, **options):
    return Table(Path(path), ReadOptions(target=target, **options))


def read_csv_text(text, target="label", **options):
    Path("table.csv").write_text(text, newline="")
    return read_table("table.csv", target, **options)


def build_labelled_frame(labels=("u", "v"), row_count=60, **extra_columns):
    """Return a DataFrame of two numeric inputs, `extra_columns`, and a target y that cycles through `labels`."""
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.normal(size=(row_count, 2)).round(2), columns=["a", "b"])
    return inputs.assign(**extra_columns, y=np.resize(labels, row_count))
