"""Groups from file names."""

from pathlib import Path

import pytest

from daug_cli.data.file import File
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import open_data
from tests.data.media_files import write_digit_directory


@pytest.fixture
def directory():
    return write_digit_directory(lambda index: f"{index}_writer{index // 5 % 12}")


def test_repeating_name_field_selects_group_split(directory):
    plan = File(path=directory).load(Path(), 0).split
    assert plan.kind == "group"
    assert plan.group_count == 12


def test_group_pattern_determines_groups(directory):
    plan = open_data(directory, ReadOptions(group=r"writer(\d)")).plan_split()
    assert plan.column == r"writer(\d)"
    assert plan.group_count == 10
