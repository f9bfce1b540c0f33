"""The base class of every configurable component, its shared value constraints, and its validation errors."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from daug_cli.core.errors import DaugError


class Settings(BaseModel):
    """An immutable model that is validated on construction, so that an invalid config fails before any computation."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
ImageSide = Annotated[int, Field(ge=16, le=1024)]


def list_distinct_values(values: object) -> list:
    """Return `values`, a list or one value, as a list without repeats. They need not be hashable."""
    items = list(values) if isinstance(values, list | tuple) else [values]
    return [value for index, value in enumerate(items) if value not in items[:index]]


def convert_validation_error(error: ValidationError, path: str = "", known_keys: Sequence[str] = ()) -> DaugError:
    """Return a one-line error that describes the first failure in `error`.

    `path` is the dotted config key of the validated model. `known_keys` are the full dotted keys to suggest in place of
    an unknown one.
    """
    failure = error.errors()[0]
    key = _format_config_key(path, failure["loc"])
    if failure["type"] == "extra_forbidden":
        return DaugError(f"{key} is not a setting; {_format_key_suggestion(key, known_keys)}")
    if failure["type"] == "missing":
        return DaugError(f"{key} is needed; add {key}=...")
    if failure["type"] == "too_short":
        return DaugError(f"{key} is empty; give at least one value")

    reason = re.sub(r"^(Input|Value error,|String) ", "", failure["msg"])
    if failure["loc"]:
        return DaugError(f"{key}={failure['input']} {reason}")
    # A validator of the whole model has no location, so `key` is `path`.
    return DaugError(f"{key}: {reason}" if key else reason)


def _format_config_key(path: str, location: Sequence[int | str]) -> str:
    """Join `path` and a pydantic error location, omitting list indices and type labels such as `list[int]`."""
    components = [str(component) for component in (path, *location)]
    return ".".join(component for component in components if component.replace(".", "").isidentifier())


def _format_key_suggestion(unknown_key: str, known_keys: Sequence[str]) -> str:
    """Suggest the known key whose last component is most similar to that of `unknown_key`, or else list them all."""
    unknown_name = unknown_key.split(".")[-1]
    known_names = [key.split(".")[-1] for key in known_keys]
    similar_names = get_close_matches(unknown_name, known_names, n=1)
    if similar_names:
        return f"did you mean {known_keys[known_names.index(similar_names[0])]}?"
    if known_keys:
        return f"choose from {', '.join(known_keys)}"
    return "choose from those that `--cfg job` shows"
