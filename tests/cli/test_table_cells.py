"""`daug augment` writes each new cell in the notation and the range of its column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.data.tabular.examples import build_labelled_frame, read_table

ROW_COUNT = 60
WRITERS = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
READERS = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}


def generate_new_rows(run_command, frame, suffix, flags=""):
    WRITERS[suffix](frame, f"in.{suffix}", index=False)
    result = run_command(f"augment in.{suffix} --target y --rows 120 -o out.{suffix} {flags}")
    assert result.code == 0, result
    output = READERS[suffix](f"out.{suffix}")
    return output[len(frame) :]


def generate_dates():
    day_offsets = np.random.default_rng(1).integers(900, size=ROW_COUNT)
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(day_offsets, "D")


@pytest.mark.parametrize(
    "labels",
    [
        ["+", "-"],
        ["--", "-", "0", "+", "++"],
        ["NA", "EU", "APAC"],
        ["NA", "Europe", "Asia"],
        ["Na", "K", "Cl"],
        ["None", "Mild", "Severe"],
        ["null", "effect"],
        ["AA", "Aa", "aa"],
        ["AaBb", "aabb", "AABB"],
        ["a", "A", "b"],
        ["1.1", "1.10", "1.2", "2.1"],
        ["01", "1", "2"],
    ],
)
def test_labels_are_read_and_written_verbatim(run_command, labels):
    build_labelled_frame(labels, ROW_COUNT).to_csv("in.csv", index=False)
    assert set(read_table("in.csv", "y", task="classification").samples.classes) == set(labels)
    run_command(f"augment in.csv --target y --task classification --rows {ROW_COUNT} -o out.csv")
    output_labels = pd.read_csv("out.csv", dtype=str, keep_default_na=False)["y"]
    assert sorted(output_labels[ROW_COUNT:]) == sorted(output_labels[:ROW_COUNT])


@pytest.mark.parametrize(("separator", "quote"), [(", ", ""), (" , ", ""), (", ", '"')])
def test_copied_cells_keep_surrounding_spaces(run_command, separator, quote):
    frame = build_labelled_frame(kind=np.resize(["p", "q", "r"], ROW_COUNT)).astype(str)
    frame[["kind", "y"]] = quote + frame[["kind", "y"]] + quote
    records = [frame.columns, *frame.to_numpy()]
    Path("in.csv").write_text("".join(separator.join(record) + "\n" for record in records))
    run_command("augment in.csv --target y --rows 50 -o out.csv")
    category_columns = pd.read_csv("out.csv").iloc[:, 2:4]
    assert list(category_columns.nunique()) == [3, 2]


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(("date_format", "flags"), [("%Y%m%d", ""), ("%Y%m", ""), ("%y%m%d", "--date-format %y%m%d")])
def test_integer_dates_stay_valid(run_command, suffix, date_format, flags):
    dates = generate_dates()
    frame = build_labelled_frame(day=dates.strftime(date_format).astype(int))
    new_integers = generate_new_rows(run_command, frame, suffix, flags)["day"]
    assert new_integers.dtype.kind == "i"
    new_dates = pd.to_datetime(new_integers.astype(str), format=date_format)
    assert new_dates.between("2020-01-01", dates.max()).all()


@pytest.mark.parametrize("suffix", WRITERS)
def test_open_ended_dates_are_not_interpolated(run_command, suffix):
    dates = generate_dates().to_numpy("datetime64[s]")
    dates[::3] = np.datetime64("9999-12-31")
    new_rows = generate_new_rows(run_command, build_labelled_frame(valid_to=dates), suffix)
    new_years = pd.to_datetime(new_rows["valid_to"]).dt.year
    assert (new_years == 9999).sum() == 40
    assert (new_years <= 2022).sum() == 80


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(("low", "high"), [(2**53 + 1, 2**53 + 8), (2**62 + 1, 2**62 + 10**5), (2**63, 2**64)])
def test_large_integers_stay_within_range(run_command, suffix, low, high):
    values = np.random.default_rng(0).integers(low, high, ROW_COUNT, np.uint64)
    values[0] = high - 1
    new_values = generate_new_rows(run_command, build_labelled_frame(serial=values), suffix, "--scheme noise")["serial"]
    assert int(new_values.min()) >= int(values.min())
    assert int(new_values.max()) <= int(values.max())
