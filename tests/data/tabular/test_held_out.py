"""Reading a test file with the training file's column types."""

from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from tests.data.tabular.examples import SALES, SALES_CSV, build_labelled_frame, read_csv_text


def test_reordered_test_file_uses_training_encoding():
    table = read_csv_text(SALES_CSV)
    is_test_row = (SALES["town"] != "Old Town").to_numpy()
    SALES[is_test_row].iloc[:, ::-1].to_csv("test.csv", sep=";", decimal=",", index=False)
    dataset, _ = table.build_dataset(Path("test.csv"))
    expected = table.samples.take(is_test_row)
    assert_array_equal(dataset.test.x, expected.x, strict=True)
    assert_array_equal(dataset.test.y, expected.y, strict=True)


@pytest.mark.parametrize("labels", [["NA", "EU"], ["AA", "Aa", "aa"], ["1.1", "1.10"], ["+", "-"]])
def test_single_class_test_file_uses_training_classes(labels):
    table = read_csv_text(build_labelled_frame(labels).to_csv(index=False), "y")
    test_frame = build_labelled_frame(labels[:1])
    test_frame.to_csv("test.csv", index=False)
    dataset, _ = table.build_dataset(Path("test.csv"))
    assert [dataset.test.classes[label] for label in dataset.test.y] == list(test_frame["y"])
