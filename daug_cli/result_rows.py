"""The rows of results.csv that the built-in estimators write. The field names and their order are its columns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import ClassVar, Literal

from daug_cli.numerics.ridge.risk import Point, Risk

type Value = str | int | float | bool | None
type Record = dict[str, Value]
type RowType = Literal["ridge", "classifier", "energy", "gallery"]

SMALL_POPULATION_WARNING = "too few for the theory"  # in a note of run.json, which figures and tables then repeat
NEAREST_STRIP_PREFIX = "nearest to "  # of a gallery's label for the training images nearest to the strip above
ROW_TYPE_KEY = "row_type"  # of a record; it is saved in run.json, under `row_types`, and is no column of results.csv


@dataclass(frozen=True, kw_only=True)
class ResultRow:
    """The base class. A field that is a mapping, `Point` or `Risk` gives several columns, and None gives no value."""

    row_type: ClassVar[RowType]

    def to_record(self) -> Record:
        """Return the row as a flat mapping, as `Outcome.rows` holds it."""
        record: Record = {}
        for name, value in vars(self).items():
            if isinstance(value, Point | Risk):
                record |= asdict(value)
            elif isinstance(value, Mapping):
                record |= value
            elif value is not None:
                record[name] = value
        return record | {ROW_TYPE_KEY: self.row_type}


@dataclass(frozen=True, kw_only=True)
class RidgeRow(ResultRow):
    """One ridge estimator's risk at one grid point."""

    row_type = "ridge"
    features: str
    estimator: str
    p: int
    augment: str
    swept: Mapping[str, Value]  # the scheme's settings that the config gave as lists
    point: Point
    risk: Risk
    form: str | None = None  # of the deterministic equivalent: global, per_sample or block
    trials: int | None = None
    task: str
    aspect_ratio: float


@dataclass(frozen=True, kw_only=True)
class ClassifierRow(ResultRow):
    """One repeat's test scores, as fractions. They are NaN if training diverged."""

    row_type = "classifier"
    augment: str
    swept: Mapping[str, Value]
    estimator: str
    model: str
    features: str | None = None  # None for the identity
    protocol: str
    rows: int  # real training rows
    epochs: int
    budget: str
    reduced: str  # what is below the full budget, if anything
    repeat: int  # under protocol=paper, the bootstrap draw
    majority_rate: float
    diverged: int
    test_rows: int
    accuracy: float
    balanced_accuracy: float
    accuracy_blocks: str | None = None  # for an official test set: the score on each block, separated by spaces
    balanced_accuracy_blocks: str | None = None
    test_share: float | None = None  # for random splits: the held-out fraction


@dataclass(frozen=True, kw_only=True)
class EnergyRow(ResultRow):
    """The error of one many-body fit of a synthetic matrix."""

    row_type = "energy"
    dataset: str = "synthetic"
    estimator: str
    study: str
    series: str
    x: float
    mse: float
    kl: float


@dataclass(frozen=True, kw_only=True)
class GalleryRow(ResultRow):
    """The mean distance from one strip of generated images to the nearest training images."""

    row_type = "gallery"
    estimator: str
    figure: str
    strip: str
    distance_to_nearest: float


def _list_reserved_columns() -> frozenset[str]:
    row_classes = (RidgeRow, ClassifierRow, EnergyRow, GalleryRow, Point, Risk)
    row_columns = {field.name for row_class in row_classes for field in fields(row_class)} - {"swept", "point"}
    run_columns = {"part", "job", "seed", "caveat", ROW_TYPE_KEY}
    summary_columns = {"repeats", "majority", "problem", "method"}
    summary_columns |= {f"{metric}_{name}" for metric in ("accuracy", "balanced_accuracy") for name in ("sd", "gain")}
    return frozenset(row_columns | run_columns | summary_columns)


RESERVED_COLUMNS = _list_reserved_columns()  # a swept setting with one of these names gets the prefix `scheme_`
