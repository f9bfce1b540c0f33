"""From a config's nodes to the objects that their `_target_` keys name."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import product
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from daug_cli.core.errors import DaugError
from daug_cli.settings import convert_validation_error, list_distinct_values
lazy from daug_cli.result_rows import RESERVED_COLUMNS, Record
lazy from daug_cli.study import Variant

type Node = dict[str, Any]  # a resolved part of a Hydra config


def _is_target_node(value: object) -> bool:
    return isinstance(value, dict) and "_target_" in value


def _resolve_target(node: Node, path: str) -> Any:
    if "_target_" not in node:
        raise DaugError(f"{path} has no top-level key _target_; add one that names the class")
    target_name = str(node["_target_"])
    try:
        return resolve_name(target_name)
    except (ImportError, AttributeError, ValueError) as error:
        remedy = "check the name" if isinstance(error, AttributeError | ValueError) else "check the module's imports"
        if isinstance(error, ModuleNotFoundError) and error.name == target_name.split(".")[0]:
            remedy = "run from its directory or set PYTHONPATH"
        raise DaugError(f"cannot load {path}'s _target_ ({error}); {remedy}") from error


def instantiate_node(node: Node, path: str) -> Any:
    """Return `_target_` called with the other keys of `node`, whose key in the config is `path`.

    `hydra.utils.instantiate` does not expose the target class, which the messages and `list_depths` need.
    """
    target = _resolve_target(node, path)
    settings = {
        key: instantiate_node(value, f"{path}.{key}") if _is_target_node(value) else value
        for key, value in node.items()
        if key != "_target_"
    }
    try:
        return target(**settings)
    except ValidationError as error:
        known_keys = [f"{path}.{name}" for name in getattr(target, "model_fields", ())]
        raise convert_validation_error(error, path, known_keys) from error
    except (TypeError, ValueError) as error:
        raise DaugError(f"{path}: {error}; check its settings") from error


def _measure_list_depth(value: object) -> int:
    if not isinstance(value, list):
        return 0
    return 1 + max(map(_measure_list_depth, value), default=0)


def _find_axes(node: Node, path: str) -> Iterator[tuple[tuple[str, ...], list]]:
    """Yield the keys and values of each swept setting: a list that is nested deeper than the class's `list_depths`."""
    list_depths = getattr(_resolve_target(node, path), "list_depths", {})
    for key, value in node.items():
        if _is_target_node(value):
            for nested_keys, values in _find_axes(value, f"{path}.{key}"):
                yield (key, *nested_keys), values
        elif _measure_list_depth(value) > list_depths.get(key, 0):
            if not value:
                raise DaugError(f"{path}.{key} is empty; give at least one value")
            yield (key,), list_distinct_values(value)


def list_swept_values(node: Node, path: str) -> list[dict[tuple[str, ...], Any]]:
    """Return every combination of the settings that `node` gives as lists, each keyed by its nested keys."""
    axes = dict(_find_axes(node, path))
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _set_nested_value(node: Node, keys: Sequence[str], value: object) -> None:
    for key in keys[:-1]:
        node = node[key]
    node[keys[-1]] = value


def _get_swept_column(keys: Sequence[str]) -> str:
    column = "_".join(keys)
    return f"scheme_{column}" if column in RESERVED_COLUMNS else column


def expand_variants(name: str, node: Node) -> Iterator[Variant]:
    """Yield the scheme `name` at each combination of the settings that `node` gives as lists."""
    for combination in list_swept_values(node, f"augment.{name}"):
        variant_node = deepcopy(node)
        swept: Record = {}
        for keys, value in combination.items():
            _set_nested_value(variant_node, keys, value)
            swept[_get_swept_column(keys)] = "x".join(map(str, value)) if isinstance(value, list) else value
        yield Variant(name, instantiate_node(variant_node, f"augment.{name}"), swept)
