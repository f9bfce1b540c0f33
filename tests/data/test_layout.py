"""Distinguishing the directories of splits from those of classes."""

from pathlib import Path

import pytest

from daug_cli.data.layout import find_layout


def build_listing(directory_template):
    return [(Path(directory_template.format(name), "0.png"), name) for name in ("cat", "dog")]


@pytest.mark.parametrize(
    ("train_template", "test_template"),
    [
        ("training_set/{}", "test_set/{}"),
        ("Train Data/{}", "Test Data/{}"),
        ("trainSet/{}", "TESTING/{}"),
        ("data/v2/train/{}", "data/v2/test/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("train/images/{}", "hold-out/images/{}"),
        ("{}/train", "{}/test"),
        ("train_{}", "test_{}"),
        ("{}_train", "{}_test"),
        ("{}", "test/{}"),
        ("{}", "pets_test/{}"),
        ("images/{}", "test_images/{}"),
        ("{}", "{}/test"),
    ],
)
def test_find_layout_separates_test_directory_from_classes(train_template, test_template):
    expected_train = build_listing(train_template)
    expected_test = build_listing(test_template)
    layout = find_layout(Path(), [path for path, _ in expected_train + expected_test])
    assert layout.train == expected_train
    assert layout.test == expected_test


@pytest.mark.parametrize("prefix", ["", "train/"])
@pytest.mark.parametrize(
    "classes", [("car", "train"), ("valid", "invalid"), ("beaker", "test_tube"), ("contest", "rain")]
)
def test_find_layout_accepts_class_named_like_a_split(prefix, classes):
    layout = find_layout(Path(), [Path(prefix + name, "0.png") for name in classes])
    assert [name for _, name in layout.train] == list(classes)
