"""The options that control how a user's file is read."""

from typing import Literal

from pydantic import Field

from daug_cli.data.dataset import TaskType
from daug_cli.settings import Settings

ColumnType = Literal["number", "integer", "category", "date", "id"]
LetterCase = Literal["sensitive", "insensitive"]


class ReadOptions(Settings):
    """A user's description of a file. An option that is None is inferred from the file."""

    target: str | int | None = None
    task: TaskType | None = None
    group: str | int | None = None
    time: str | int | None = None
    split: Literal["auto", "random"] = "auto"
    types: dict[str | int, ColumnType] = Field(default_factory=dict)
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    missing: tuple[str | int, ...] = ()
    labels: tuple[str | int, ...] = ()
    case: LetterCase | None = None
    encoding: str = "utf-8"
    sheet: str | int | None = None
