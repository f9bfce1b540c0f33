"""Distinguishing classes from missing values, and from other spellings of one class."""

import pytest

from daug_cli.core.errors import DaugError
from tests.data.tabular.examples import build_labelled_frame, read_csv_text


def read_classes(cells, **options):
    text = build_labelled_frame(cells).to_csv(index=False)
    return set(read_csv_text(text, "y", **options).samples.classes)


@pytest.mark.parametrize(
    ("cells", "expected_classes"),
    [
        (["cat", "dog", ""], {"cat", "dog"}),
        (["+", "-", ""], {"+", "-"}),
        (["cat", "dog", "?"], {"cat", "dog"}),
        (["0", "1", "NA", "-"], {"0", "1"}),
        (["yes", "no", "NA"], {"yes", "no"}),
        (["True", "False", "None"], {"True", "False"}),
        (["yes", "yes", "Yes", "no", "no", "NO"], {"yes", "no"}),
        (["0", "1", "1.0"], {"0", "1"}),
        (["cat", "cat", "cat.", "dog"], {"cat", "dog"}),
    ],
)
def test_classes_exclude_missing_values_and_spelling_variants(cells, expected_classes):
    assert read_classes(cells) == expected_classes


@pytest.mark.parametrize(
    ("cells", "flag", "options", "expected_classes"),
    [
        (["cat", "dog", "NA"], "--label=NA", {"labels": ["NA"]}, {"cat", "dog", "NA"}),
        (["cat", "dog", "-"], "--missing=-", {"missing": ["-"]}, {"cat", "dog"}),
        (["CO", "Co", "Cu"], "--case sensitive", {"case": "sensitive"}, {"CO", "Co", "Cu"}),
        (["NY", "NY", "ny", "LA"], "--case insensitive", {"case": "insensitive"}, {"NY", "LA"}),
        (
            ["1.1", "1.10", "1.2", "2.1"],
            "--task classification",
            {"task": "classification"},
            {"1.1", "1.10", "1.2", "2.1"},
        ),
    ],
)
def test_ambiguous_label_error_names_resolving_flag(cells, flag, options, expected_classes):
    with pytest.raises(DaugError, match=flag):
        read_classes(cells)
    assert read_classes(cells, **options) == expected_classes


def test_missing_option_excludes_only_listed_tokens():
    table = read_csv_text("a,y\n1,none\n2,stage 1\n3,-\n5,null\n", "y", missing=["-", "null"])
    assert table.samples.classes == ("none", "stage 1")
