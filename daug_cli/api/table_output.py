"""Saving a table or arrays with new rows, in the format of the input."""

from pathlib import Path

import numpy as np

from daug_cli.augment.generator import NewRows
from daug_cli.core.errors import DaugError
from daug_cli.data import arrays
from daug_cli.data.dataset import Samples
from daug_cli.data.layout import find_role
from daug_cli.data.schema import cast_like
from daug_cli.data.tabular.formats import READERS_BY_SUFFIX
from daug_cli.data.tabular.sheet import ADDED_COLUMNS
from daug_cli.data.user import UserData


def check_output_format(user_data: UserData, source: Path, output_path: Path) -> None:
    """Raise `DaugError` unless the data read from `source` can be saved as `output_path`."""
    source_suffix = source.suffix.lower()
    output_suffix = output_path.suffix.lower()
    if user_data.table:
        conflicting_names = set(ADDED_COLUMNS) & set(user_data.table.sheet.frame.names)
        if conflicting_names:
            raise DaugError(
                f"the output adds a column {min(conflicting_names)!r}, which {source} already has; rename it"
            )
        is_same_format = READERS_BY_SUFFIX.get(source_suffix) is READERS_BY_SUFFIX.get(output_suffix)
        is_compatible = is_same_format and output_suffix not in arrays.ARRAY_SUFFIXES
    else:
        is_compatible = output_suffix in (".npz", source_suffix)
    if not is_compatible:
        raise DaugError(f"the output keeps the input's format; end its name with {source_suffix or '.csv'}")


def format_parent_names(parents: np.ndarray, names: list[str]) -> list[str]:
    """Return the distinct `names` of each row's `parents`, (rows, parents) padded with -1, joined by `|`."""
    return ["|".join(names[parent] for parent in dict.fromkeys(row) if parent >= 0) for row in parents.tolist()]


def _append_rows(original: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.concatenate([original, cast_like(new.reshape(-1, *original.shape[1:]), original)])


def _is_held_out_name(name: str) -> bool:
    role = find_role(name)
    return role is not None and role[0] != "train"


def _write_arrays(source: Path, target: str | None, train: Samples, new: NewRows, output_path: Path) -> None:
    contents = arrays.load_arrays(source)
    x_name, y_name = arrays.find_array_names(contents, target, source)
    original_x = contents[x_name]
    anchors = new.parents[:, 0]
    # Every other array with an entry for each training row is extended with the anchors' entries.
    for name, array in contents.items():
        if name == y_name:
            contents[name] = _append_rows(array, array[anchors] if train.classes else new.y)
        elif name != x_name and array.shape[:1] == original_x.shape[:1] and not _is_held_out_name(name):
            contents[name] = _append_rows(array, array[anchors])

    new_x = new.x / train.unit
    if not y_name and target is not None and original_x.ndim == 2:  # the target is a column of the inputs
        target_index = int(target) % original_x.shape[1]
        new_targets = original_x[anchors, target_index] if train.classes else new.y[:, 0]
        new_x = np.insert(new_x, target_index, new_targets, axis=1)
    if arrays.is_channels_first(original_x):
        new_x = new_x.transpose(0, 3, 1, 2)
    contents[x_name] = _append_rows(original_x, new_x)
    contents["synthetic"] = np.arange(len(original_x) + len(new_x)) >= len(original_x)
    contents["parents"] = np.pad(new.parents, ((len(original_x), 0), (0, 0)), constant_values=-1)
    with output_path.open("wb") as file:
        if output_path.suffix.lower() == ".npy":
            np.save(file, contents[x_name])
        else:
            np.savez(file, **contents)  # type: ignore[arg-type]


def write_rows(user_data: UserData, source: Path, new: NewRows, output_path: Path) -> None:
    """Save the contents of `source`, followed by the rows `new`, as `output_path`."""
    if user_data.table:
        assert new.cells is not None
        parent_names = format_parent_names(new.parents, list(map(str, user_data.table.rows)))
        user_data.table.write_rows(output_path, new.cells, new.parents[:, 0], parent_names)
        return
    target = user_data.options.target
    _write_arrays(source, None if target is None else str(target), user_data.data.train, new, output_path)
