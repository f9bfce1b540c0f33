"""Converting a user's table to samples, and new samples to its rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from daug_cli.core.errors import DaugError, build_already_augmented_error
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.data.schema import CategoryField, Schema, TypedCells
from daug_cli.data.tabular.columns import Column
from daug_cli.data.tabular.formats import read_sheet
from daug_cli.data.tabular.frame import MAX_LISTED_NAME_COUNT, Frame
from daug_cli.data.tabular.held_out import encode_test_inputs, match_column_indices, read_test_targets
from daug_cli.data.tabular.identifiers import is_main_text_input
from daug_cli.data.tabular.inference import ColumnTypeInferrer
from daug_cli.data.tabular.options import ColumnType, ReadOptions
from daug_cli.data.tabular.parsing import is_missing
from daug_cli.data.tabular.sheet import ADDED_COLUMNS, NewCells
from daug_cli.data.tabular.subjects import find_subject_columns
from daug_cli.data.tabular.target_column import (
    find_labelled_rows,
    format_unlabelled_row_notes,
    get_target_values,
    infer_target_column,
)
from daug_cli.data.targets import encode_targets, infer_task

MIN_AUGMENTED_COLUMN_COUNT = 2 + len(ADDED_COLUMNS)  # with one input and the target

type SizeCheck = Callable[[int, int], None]  # takes the row count and the input column count, and may raise


def _is_augmented(frame: Frame) -> bool:
    """Return whether `frame` has `ADDED_COLUMNS`, recognised by name or, without a header, by their cells."""
    if frame.has_header or len(frame.columns) < MIN_AUGMENTED_COLUMN_COUNT:
        return set(ADDED_COLUMNS) <= set(frame.names)
    synthetic_flags, parents = frame.columns[-2:]
    return list(synthetic_flags.unique()) == ["0", "1"] and np.array_equal(is_missing(parents), synthetic_flags == "0")


def _resolve_declared_types(frame: Frame, target_index: int, options: ReadOptions) -> dict[int, ColumnType]:
    """Return the types that `options` declare, by column index. The group column is an id."""
    declared_types = {frame.find_column(name): column_type for name, column_type in options.types.items()}
    if options.group is not None:
        declared_types[frame.find_column(options.group)] = "id"
    if declared_types.get(target_index) in ("id", "date"):
        raise DaugError(f"the target {frame.names[target_index]!r} cannot be a group, an id or a date; choose another")
    return declared_types


class Table:
    """A table file with typed columns. `check_size` is called before any column is typed.

    Attributes:
        rows: The file rows that have a target, (samples,).
        columns: Every column of the file, including the target and ids.
        inputs: The columns that a model uses, by index.
        samples: One sample for each of `rows`.
        notes: Messages for the user about skipped, merged and missing values.
    """

    def __init__(self, path: Path, options: ReadOptions, check_size: SizeCheck | None = None) -> None:
        if options.target is None:
            raise DaugError(f"{path} is a table; name its target column, or give -1 for the last")
        self.options = options
        self.sheet = read_sheet(path, options)
        frame = self.sheet.frame
        if _is_augmented(frame):
            raise build_already_augmented_error(path)
        self.target_index = frame.find_column(options.target)
        self._declared_types = _resolve_declared_types(frame, self.target_index, options)
        is_labelled = find_labelled_rows(frame, self.target_index, options)
        self.rows = np.flatnonzero(is_labelled)
        if check_size:
            declared_id_count = list(self._declared_types.values()).count("id")
            check_size(len(self.rows), len(frame.names) - 1 - declared_id_count)

        self.inferrer = ColumnTypeInferrer(self.sheet, options, is_labelled)
        self.columns = self._infer_columns()
        self.inputs = {
            index: column
            for index, column in enumerate(self.columns)
            if index != self.target_index and column.type != "id"
        }
        self._check_inputs(path)

        self._target_values = get_target_values(self.target_column, self.rows)
        self.task = options.task or infer_task(self._target_values)
        self.samples = self._build_samples()
        self.notes = self._collect_notes()

    @property
    def target_column(self) -> Column:
        """The column to predict."""
        return self.columns[self.target_index]

    def list_id_indices(self) -> list[int]:
        """Return the indices of the columns that are neither inputs nor the target."""
        return [index for index in range(len(self.columns)) if index != self.target_index and index not in self.inputs]

    def _infer_columns(self) -> list[Column]:
        columns = []
        for index in range(len(self.sheet.frame.names)):
            declared_type = self._declared_types.get(index)
            if index == self.target_index:
                columns.append(infer_target_column(self.inferrer, index, declared_type))
            else:
                columns.append(self.inferrer.infer_column(index, declared_type))
        for index in find_subject_columns(columns, self.target_index, self.rows, self._declared_types):
            columns[index] = Column(columns[index].name)
        return columns

    def _check_inputs(self, path: Path) -> None:
        frame = self.sheet.frame
        input_cells = [frame.columns[index] for index in self.inputs]
        for index in self.list_id_indices():
            if index not in self._declared_types and is_main_text_input(frame.columns[index], input_cells):
                name = frame.names[index]
                raise DaugError(
                    f"the main input of {path}, column {name!r}, is free text, which daug cannot model or generate; "
                    f"replace it with numeric features, or use only the other columns with --type '{name}=id'"
                )
        if not self.inputs:
            raise DaugError(
                f"{path} has only ids beside its target; give input columns, or set their types with --type"
            )

    def _build_samples(self) -> Samples:
        classes, (y,) = encode_targets([self._target_values], self.task)
        target = self.target_column
        target_field = CategoryField(target.name, classes) if classes else target.build_field()
        schema = Schema(tuple(column.build_field() for column in self.inputs.values()))
        cells = np.stack([column.values[self.rows] for column in self.inputs.values()], axis=1, dtype=np.float64)
        x = schema.encode_cells(cells) if schema.is_category.any() else cells
        return Samples(x, y, "table", classes, cells=TypedCells(cells, schema, (target_field,)))

    def _collect_notes(self) -> list[str]:
        frame = self.sheet.frame
        notes = frame.notes + format_unlabelled_row_notes(frame, self.inferrer.is_labelled)
        notes += [column.note for column in self.columns if column.note]
        missing_count = np.isnan(self.samples.x).sum()
        if missing_count:
            notes.append(f"missing numbers, for which a built-in model sees the training rows' mean: {missing_count:,}")
        return notes

    def build_dataset(self, test_path: Path | None = None) -> tuple[Dataset, ColumnTypeInferrer | None]:
        """Return the data set and, if there is a test file at `test_path`, the inferrer of that file's cells."""
        if test_path is None:
            return Dataset(self.samples, notes=tuple(self.notes)), None
        try:
            sheet = read_sheet(test_path, self.options)
            test_indices = match_column_indices(self.sheet.frame, sheet.frame, [*self.inputs, self.target_index])
            test_target_index = test_indices[self.target_index]
            is_labelled = find_labelled_rows(sheet.frame, test_target_index, self.options, self.samples.classes)
            inferrer = ColumnTypeInferrer(sheet, self.options, is_labelled)
            x, input_notes = encode_test_inputs(inferrer, self.inputs, test_indices)
            target_values = read_test_targets(inferrer, test_target_index, self.target_column)
        except DaugError as error:
            raise DaugError(f"in the test file, {error}") from error
        classes, (_, y) = encode_targets([self._target_values, target_values], self.task)
        test_notes = sheet.frame.notes + format_unlabelled_row_notes(sheet.frame, is_labelled) + input_notes
        notes = self.notes + [f"test file: {note}" for note in test_notes]
        train = replace(self.samples, classes=classes)
        test = Samples(x, y, "table", classes)
        return Dataset(train, test, notes=tuple(notes)), inferrer

    def format_description_lines(self) -> Iterator[str]:
        """Yield the lines of a summary: the row count, the target, and the column names of each type."""
        frame = self.sheet.frame
        header_phrase = "a header" if frame.has_header else "no header"
        yield f"{frame.row_count:,} rows and {header_phrase}; the target is column {self.target_column.name!r}"
        names_by_type = defaultdict(list)
        for index, column in enumerate(self.columns):
            if index != self.target_index:
                names_by_type[column.type].append(column.name)
        for column_type, names in names_by_type.items():
            if column_type == "id":
                yield f"  id or free text, not used: {', '.join(names)}"
                continue
            line = f"  {column_type}: {', '.join(names[:MAX_LISTED_NAME_COUNT])}"
            if len(names) > MAX_LISTED_NAME_COUNT:
                line += f" and {len(names) - MAX_LISTED_NAME_COUNT} more"
            yield line

    def write_rows(self, path: Path, cells: np.ndarray, anchors: np.ndarray, parents: list[str]) -> None:
        """Write the real rows and the valid `cells`, (new rows, inputs + 1), whose last column is the target.

        `anchors`, (new rows,), index `samples`. `parents` has the text of each new row's "parents" cell.
        """
        values_by_index = dict(zip([*self.inputs, self.target_index], cells.T, strict=True))
        anchor_rows = self.rows[anchors]
        new_columns = []
        for index, column in enumerate(self.columns):
            if index == self.target_index and self.samples.classes:
                new_columns.append(NewCells(anchor_rows))
            elif index in values_by_index:
                new_columns.append(column.build_new_cells(values_by_index[index], anchor_rows))
            else:
                new_columns.append(NewCells.from_blanks(len(anchor_rows)))
        self.sheet.write_rows(path, new_columns, parents)
