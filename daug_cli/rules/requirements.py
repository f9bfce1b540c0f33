"""Rules that a user writes as pandas expressions."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daug_cli.core.errors import DaugError
from daug_cli.data.schema import CategoryField, DateField, Field, Schema, convert_to_datetimes
from daug_cli.rules.base import Rule
from daug_cli.rules.training_cells import TrainingCells

# Captures a name in backticks or a bare name. String literals are matched so that their contents are skipped.
TOKEN_PATTERN = re.compile(r"""`([^`]*)`|'[^']*'|"[^"]*"|(\w+)""")
BOOLEAN_LITERALS = {"true": True, "false": False}
MAX_PRINTED_NAME_COUNT = 8


def _parse_levels(field: CategoryField) -> np.ndarray:
    """Return the levels, (levels,), as pandas would read them: as numbers or booleans if all of them are."""
    levels = pd.Series([None if code == field.missing_code else level for code, level in enumerate(field.levels)])
    if levels.dropna().astype(str).str.lower().isin(BOOLEAN_LITERALS).all():
        return levels.map(lambda level: BOOLEAN_LITERALS.get(str(level).lower())).to_numpy()
    with suppress(ValueError, TypeError):
        has_leading_zeros = levels.astype(str).str.match(r"0\d").any()
        if not has_leading_zeros:
            return pd.to_numeric(levels).to_numpy()
    return levels.to_numpy(object)


def _decode_column(field: Field, cells: np.ndarray) -> np.ndarray:
    """Return the levels, dates or numbers, (rows,), that the `cells`, (rows,), of one column encode."""
    if isinstance(field, CategoryField):
        return _parse_levels(field)[cells.astype(int)]
    if isinstance(field, DateField):
        return convert_to_datetimes(cells)
    return cells


@dataclass(frozen=True, eq=False, kw_only=True)
class Requirement(Rule):
    """A rule whose `description` is a pandas expression that is true for each valid row."""

    schema: Schema

    def build_frame(self, cells: np.ndarray) -> pd.DataFrame:
        """Return the decoded columns of `cells`, (rows, columns), that the expression refers to."""
        decoded_columns = {}
        for column in self.columns:
            field = self.schema.fields[column]
            decoded_columns[field.name] = _decode_column(field, cells[:, column])
        return pd.DataFrame(decoded_columns)

    def evaluate_rows(self, cells: np.ndarray) -> np.ndarray:
        """Return the value of the expression, (rows,), for `cells`, (rows, columns). A missing result is false."""
        try:
            result = self.build_frame(cells).eval(self.description, engine="python", local_dict={}, global_dict={})
        except Exception as error:  # the expression can raise any exception
            names = ", ".join(field.name for field in self.schema.fields[:MAX_PRINTED_NAME_COUNT])
            raise DaugError(
                f"cannot evaluate the requirement {self.description!r} ({error}); write a pandas expression on the "
                f"input and target columns ({names}), with `backticks` around a name that has spaces"
            ) from error
        if not isinstance(result, pd.Series) or not pd.api.types.is_bool_dtype(result) or len(result) != len(cells):
            raise DaugError(
                f"the requirement {self.description!r} is not true or false for each row; "
                "write a comparison of columns, such as 'a <= b' or 'a == 2 * b'"
            )
        return result.to_numpy(bool, na_value=False)

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows for which the expression is true, or is false for the anchor too.

        It is false for an anchor only if one of its cells is missing.
        """
        return self.evaluate_rows(cells) | ~self.evaluate_rows(anchor_cells)


def parse_requirement(expression: str, table: TrainingCells) -> Requirement:
    """Return the rule for `expression`. Every training row must satisfy it, or lack a value that it refers to."""
    referenced_names = {quoted_name or bare_name for quoted_name, bare_name in TOKEN_PATTERN.findall(expression)}
    columns = tuple(column for column, field in enumerate(table.schema.fields) if field.name in referenced_names)
    rule = Requirement(kind="required", columns=columns, description=expression, schema=table.schema)

    is_violated = ~rule.evaluate_rows(table.values)
    frame = rule.build_frame(table.values)
    is_complete = frame.notna().all(axis=1).to_numpy()
    violating_rows = frame[is_violated & is_complete]
    if len(violating_rows):
        example = ", ".join(f"{name}={value}" for name, value in violating_rows.iloc[0].items())
        raise DaugError(
            f"{len(violating_rows):,} of {len(frame):,} real rows break the requirement {expression!r}, "
            f"such as {example}; correct or remove those rows, or relax the requirement"
        )
    return rule
