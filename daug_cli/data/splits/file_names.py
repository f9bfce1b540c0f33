"""Groups of files, such as speakers or patients, from the files' names."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.split_plan import SplitPlan, renumber_groups
from daug_cli.data.splits.selection import plan_group_split, select_split

MAX_FIELD_COUNT = 4  # only the first fields of a file name are candidate ids


def _encode_ids(ids: Sequence[str]) -> np.ndarray:
    """Return a code, (files,), for each of `ids`, ignoring letter case."""
    return renumber_groups(np.array([text.casefold() for text in ids]))


def _compile_group_pattern(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise DaugError(
            f"the group {pattern!r} is not a regular expression ({error}); write one such as '^([^_]+)_'"
        ) from error
    if expression.groups > 1:
        raise DaugError(
            f"the group {pattern!r} has {expression.groups} capture groups; keep one, and write (?:...) for the others"
        )
    return expression


def plan_pattern_split(paths: Sequence[Path], directory: Path, pattern: str) -> SplitPlan:
    """Return the split that groups `paths` by the capture group of `pattern`, or by its whole match if it has none.

    `pattern` is searched for in each file name, and then in the file's path relative to `directory`.
    """
    expression = _compile_group_pattern(pattern)
    ids = []
    for path in paths:
        match = expression.search(path.name) or expression.search(path.relative_to(directory).as_posix())
        group_id = match[expression.groups] if match else None
        if not group_id:
            raise DaugError(
                f"the group {pattern!r} does not match the file name {path.name!r}; "
                "give a regular expression that matches every name"
            )
        ids.append(group_id)
    return plan_group_split(pattern, _encode_ids(ids), "as asked")


def select_file_split(paths: Sequence[Path], samples: Samples) -> SplitPlan:
    """Return the split by an id in the names of `paths`, the files of `samples`, or else a random split.

    An id is a field between underscores that has a letter, repeats within a class, and is not determined by the class.
    """
    fields_by_file = [path.stem.split("_") for path in paths]
    field_count = min(map(len, fields_by_file))
    candidate_count = min(field_count, MAX_FIELD_COUNT) if field_count > 1 else 0
    codes_by_pattern = {}
    for index in range(candidate_count):
        ids = [fields[index] for fields in fields_by_file]
        codes = _encode_ids(ids)
        id_class_pair_count = len(np.unique(np.column_stack([codes, samples.y]), axis=0))
        has_letter = all(re.search(r"[^\W\d]", text) for text in set(ids))
        repeats_within_class = id_class_pair_count < len(paths)
        is_determined_by_class = id_class_pair_count == len(samples.classes)
        if has_letter and repeats_within_class and not is_determined_by_class:
            pattern = "^" + "[^_]*_" * index + "([^_.]*)"
            codes_by_pattern[pattern] = codes
    return select_split(samples, codes_by_pattern, times={})
