"""Conversion of Hydra's composed config to validated studies. Any config error is raised here, before computation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

import hydra
import numpy as np
from hydra.conf import HydraConf
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import Field, ValidationError

from daug_cli.core.errors import DaugError
from daug_cli.data.download import get_cache_directory
from daug_cli.experiment.plot_settings import PlotSettings
from daug_cli.instantiation import expand_variants, instantiate_node
from daug_cli.settings import Count, Settings, convert_validation_error
from daug_cli.study import Grid, Sampling, Study

SINGLE_CHOICE_GROUPS = ("dataset", "task", "features", "model")
MULTIPLE_CHOICE_GROUPS = ("augment", "estimator")
RESULT_INDEPENDENT_KEYS = ("out", "data_dir", "subsets", "parts")

type ResolvedConfig = dict[str, Any]  # a Hydra config as built-in containers, without interpolations


def _resolve_logspace(start: float, stop: float, count: int) -> ListConfig:
    """Return `count` log-spaced values from 10**start to 10**stop, rounded to 6 significant digits."""
    return OmegaConf.create([float(f"{value:.6g}") for value in np.logspace(start, stop, count)])


OmegaConf.register_new_resolver("logspace", _resolve_logspace, replace=True)


class _BudgetSchema(Settings):
    name: str
    trials: Count
    classifier: dict
    autoencoder_epochs: Count | None


class _ConfigSchema(Settings):
    """The top-level keys. A node with a `_target_` is validated later, by the class that it names."""

    dataset: dict
    task: dict
    features: dict
    model: dict
    augment: ResolvedConfig
    estimator: ResolvedConfig
    grid: Grid
    sampling: Sampling
    budget: _BudgetSchema
    plot: PlotSettings
    parts: dict[str, list[str]]
    seed: int
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    data_dir: Path | None
    subsets: bool = False
    out: object


@dataclass(frozen=True)
class Part:
    """One study of a job, with every setting that determines its results apart from the data and the code."""

    settings: ResolvedConfig
    study: Study


@dataclass(frozen=True)
class Job:
    """A validated run. If the config defines no `parts`, the job has one part, whose name is the empty string."""

    config: ResolvedConfig
    overrides: list[str]
    parts: dict[str, Part]


def build_job(composed_config: DictConfig, hydra_config: HydraConf) -> Job:
    """Validate the config of a running Hydra task and instantiate its components, without loading any data."""
    overrides = list(hydra_config.overrides.task)
    try:
        config = _resolve_config(composed_config, overrides)
        selected_parts = _select_parts(config.get("parts") or {}, overrides)
        if selected_parts:
            parts = {
                name: _compose_part(hydra_config.job.config_name, part_overrides, overrides)
                for name, part_overrides in selected_parts.items()
            }
        else:
            parts = {"": _build_part(config, hydra_config.runtime.choices)}
    except (HydraException, OmegaConfBaseException) as error:
        raise convert_hydra_error(error) from error
    return Job(config, overrides, parts)


def convert_hydra_error(error: HydraException | OmegaConfBaseException) -> DaugError:
    """Return a one-line error in place of a multi-line error from Hydra or OmegaConf."""
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        return DaugError(f"{group} has no option {option!r}; choose from {', '.join(error.options)}")
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        return DaugError(f"there is no config {error.missing_cfg_file}.yaml; check the name, suffix and --config-dir")
    if isinstance(error, MissingMandatoryValue):
        return DaugError(f"{error.full_key} is needed; add {error.full_key}=...")
    if isinstance(error, OverrideParseException):
        return DaugError(
            f"cannot read {error.override!r}; write key=value, with special characters in inner quotes: \"key='a (1)'\""
        )

    first_line = str(error).strip().splitlines()[0]
    if first_line.startswith("Could not override 'exp'"):
        return DaugError("an experiment is selected with a plus sign, as in +exp=mnist_inpainting")
    if key_match := re.match(r"Could not override '(.*?)'", first_line):
        return DaugError(
            f"{key_match[1]} is not a setting of the selected options; add `--cfg job` to see those that are"
        )
    if first_line.startswith("Ambiguous value"):
        return DaugError(f"{first_line}; write a list as key=[a,b], or add -m to sweep")
    return DaugError(first_line)


def _get_override_key(override: str) -> str:
    return override.lstrip("+~").split("=")[0]


def _resolve_config(composed_config: DictConfig, overrides: list[str]) -> ResolvedConfig:
    """Resolve interpolations, and drop the settings that an experiment defines for unselected options."""
    config = cast(ResolvedConfig, OmegaConf.to_container(composed_config, resolve=True, throw_on_missing=True))
    config.pop("hydra", None)
    for group in MULTIPLE_CHOICE_GROUPS:
        nodes = config.get(group) or {}
        _check_selected_files_are_nested(group, nodes, overrides)
        # Only an option's own file sets `_target_`, so a node without one belongs to an unselected option.
        config[group] = {name: node for name, node in nodes.items() if isinstance(node, dict) and "_target_" in node}
        _check_overridden_options_are_selected(group, config[group], overrides)
    return config


def _check_selected_files_are_nested(group: str, nodes: ResolvedConfig, overrides: list[str]) -> None:
    """Refuse a selected file that has no `_target_` under its name, which would otherwise count as unselected."""
    if "_target_" in nodes:
        raise DaugError(
            f"the {group} file with _target_={nodes['_target_']} is not nested; put its keys under the file's name"
        )
    for override in overrides:
        if override.startswith(f"{group}="):
            for name in re.findall(r"[\w-]+", override.removeprefix(f"{group}=")):
                if name in nodes and "_target_" not in (nodes[name] or {}):
                    raise DaugError(f"{group}.{name} has no _target_; add one that names the class")


def _check_overridden_options_are_selected(group: str, selected_nodes: ResolvedConfig, overrides: list[str]) -> None:
    for override in overrides:
        key = _get_override_key(override)
        if not key.startswith(f"{group}."):
            continue
        option = key.split(".")[1]
        if option not in selected_nodes:
            raise DaugError(f"{key} has no effect, since {option} is not selected; add it to {group}=[...]")


def _select_parts(overrides_by_part: dict[str, list[str]], user_overrides: list[str]) -> dict[str, list[str]]:
    """Drop the parts that select another data set than `user_overrides` does, if it selects one."""
    user_dataset_overrides = _get_dataset_overrides(user_overrides)
    if not user_dataset_overrides:
        return overrides_by_part
    return {
        name: part_overrides
        for name, part_overrides in overrides_by_part.items()
        if user_dataset_overrides[-1] in part_overrides or not _get_dataset_overrides(part_overrides)
    }


def _get_dataset_overrides(overrides: list[str]) -> list[str]:
    return [override for override in overrides if _get_override_key(override) == "dataset"]


def _compose_part(config_name: str | None, part_overrides: list[str], user_overrides: list[str]) -> Part:
    overrides = _merge_overrides(part_overrides, user_overrides)
    composed_config = hydra.compose(config_name, overrides, return_hydra_config=True)
    choices = composed_config.hydra.runtime.choices
    # The `hydra` node has missing mandatory values, so it must be deleted before the config is resolved.
    OmegaConf.set_struct(composed_config, False)
    del composed_config["hydra"]
    return _build_part(_resolve_config(composed_config, user_overrides), choices)


def _merge_overrides(part_overrides: list[str], user_overrides: list[str]) -> list[str]:
    """Return a part's overrides followed by the user's, which take precedence."""
    user_keys = {_get_override_key(override) for override in user_overrides}
    merged_overrides = []
    for override in part_overrides:
        key = _get_override_key(override)
        if key in user_keys:
            continue
        if "." in key and not override.startswith(("+", "~")):
            # `++` adds a missing key, so that a setting for a scheme that the user deselected is not an error.
            merged_overrides.append(f"++{override}")
        else:
            merged_overrides.append(override)
    return merged_overrides + user_overrides


def _validate_config(config: ResolvedConfig) -> _ConfigSchema:
    try:
        validated_config = _ConfigSchema(**config)
    except ValidationError as error:
        known_keys = list(_ConfigSchema.model_fields) + [f"grid.{name}" for name in Grid.model_fields]
        raise convert_validation_error(error, known_keys=known_keys) from error
    if not validated_config.estimator:
        raise DaugError("no estimator is selected; choose one, such as estimator=monte_carlo")
    return validated_config


def _build_part(config: ResolvedConfig, choices: Mapping[str, str]) -> Part:
    """Instantiate the study that `config` describes. `choices` maps each config group to its selected option."""
    validated_config = _validate_config(config)
    components = {}
    for group in SINGLE_CHOICE_GROUPS:
        # A data set's `preset` is not a constructor argument: other groups read it through interpolations.
        node = {key: value for key, value in config[group].items() if key != "preset"}
        components[group] = instantiate_node(node, group)
    variants = [variant for name, node in validated_config.augment.items() for variant in expand_variants(name, node)]
    estimators = {
        name: instantiate_node(node, f"estimator.{name}") for name, node in validated_config.estimator.items()
    }
    data_directory = validated_config.data_dir or get_cache_directory()
    study = Study(
        names={group: choices[group] for group in (*SINGLE_CHOICE_GROUPS, "budget")},
        source=components["dataset"],
        task=components["task"],
        features=components["features"],
        model=components["model"],
        variants=variants,
        estimators=estimators,
        grid=validated_config.grid,
        sampling=validated_config.sampling,
        seed=validated_config.seed,
        device=validated_config.device,
        data_dir=data_directory.expanduser(),
        allows_subset=validated_config.subsets,
    )
    for name, estimator in estimators.items():
        estimator.check(study, name)
    settings = {key: value for key, value in config.items() if key not in RESULT_INDEPENDENT_KEYS}
    return Part(settings, study)
