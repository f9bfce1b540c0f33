"""The `augment` options by name, without Hydra: the built-in ones, and a user's from a config directory."""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from daug_cli.augment.adapters import adapt_scheme
from daug_cli.augment.protocol import Augmenter
from daug_cli.catalog import CONFIG_DIRECTORY, check_config_directory
from daug_cli.core.errors import DaugError
from daug_cli.instantiation import Node, instantiate_node, list_swept_values


def _find_scheme_files(config_directory: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_directory / "augment").glob("*.yaml"))}


def format_assignments(settings: Mapping[str, object]) -> tuple[str, ...]:
    """Return each setting as key=value, with the value in JSON, which is also YAML."""
    return tuple(f"{key}={json.dumps(value)}" for key, value in settings.items())


class SchemeCatalog:
    """The schemes in `conf/augment`, and the plugins in `config_directory/augment`."""

    def __init__(self, config_directory: Path | None = None) -> None:
        self.config_directory = config_directory
        self._paths = _find_scheme_files(CONFIG_DIRECTORY)
        plugin_paths = _find_scheme_files(config_directory) if config_directory else {}
        if config_directory and not plugin_paths:
            raise DaugError(
                f"--config-dir {config_directory} has no scheme; save one as {config_directory}/augment/NAME.yaml"
            )
        if config_directory:
            check_config_directory(config_directory)
        self._paths |= plugin_paths
        self.plugin_names = list(plugin_paths)
        self._augmenters: dict[tuple[str, ...], Augmenter] = {}

    def load_node(self, name: str, assignments: Sequence[str] = ()) -> Node:
        """Return the config of the scheme `name`, with `assignments`, each of the form key=value, applied."""
        if name not in self._paths:
            raise DaugError(
                f"there is no scheme {name!r}; choose from {', '.join(self._paths)}, or add --config-dir for a plugin"
            )
        for assignment in assignments:
            if "=" not in assignment:
                raise DaugError(f"cannot read the setting {assignment!r}; write it as key=value")
        path = self._paths[name]
        try:
            budget = {"budget": OmegaConf.load(CONFIG_DIRECTORY / "budget/paper.yaml")}
            defaults: Any = OmegaConf.load(path)
            if not OmegaConf.is_dict(defaults) or not OmegaConf.is_dict(defaults.get(name)):
                raise DaugError(f"{path} has no key {name!r}; nest _target_ and the settings under the file's name")
            overrides = OmegaConf.from_dotlist([f"{name}.{assignment}" for assignment in assignments])
            config: Any = OmegaConf.to_object(OmegaConf.merge(budget, defaults, overrides))
        except (yaml.YAMLError, OmegaConfBaseException) as error:
            raise DaugError(f"cannot read the settings of {name} ({error}); correct {path} or --set") from error
        return config[name]

    def build_augmenter(self, name: str, assignments: Sequence[str] = ()) -> Augmenter:
        """Return the scheme `name` as `advise` and `augment` use it."""
        if name == "standard":  # reflected borders keep a warped photograph plausible
            assignments = ["padding=reflection", *assignments]
        swept_settings = self.list_swept_settings(name)
        assigned_keys = {assignment.split("=")[0] for assignment in assignments}
        for key, value in swept_settings[0].items():
            if key not in assigned_keys and any(settings[key] != value for settings in swept_settings):
                example = shlex.quote(format_assignments({key: value})[0])
                raise DaugError(f"{name}.{key} lists several values; select one, as in --set {example}")
        node = self.load_node(name, [*format_assignments(swept_settings[0]), *assignments])
        return adapt_scheme(instantiate_node(node, name), name)

    def get_augmenter(self, name: str, assignments: Sequence[str] = ()) -> Augmenter:
        """Return the result of `build_augmenter`, which is built only once."""
        key = (name, *assignments)
        if key not in self._augmenters:
            self._augmenters[key] = self.build_augmenter(name, assignments)
        return self._augmenters[key]

    def get_sample_augmenter(self, name: str, assignments: Sequence[str] = ()) -> Augmenter:
        """Return the result of `get_augmenter`, or raise `DaugError` if it cannot draw samples."""
        augmenter = self.get_augmenter(name, assignments)
        if not augmenter.capabilities.draws_samples:
            raise DaugError(f"{name} makes no rows; choose a scheme such as pnl, smote or noise")
        return augmenter

    def list_swept_settings(self, name: str) -> list[dict[str, object]]:
        """Return every combination of the settings that the scheme's file gives as lists, with dotted keys."""
        combinations = list_swept_values(self.load_node(name), name)
        return [{".".join(keys): value for keys, value in combination.items()} for combination in combinations]

    def check_plugins(self) -> None:
        """Raise `DaugError` unless every plugin, at each of its settings, can be built and draws samples."""
        for name in self.plugin_names:
            for settings in self.list_swept_settings(name):
                self.get_sample_augmenter(name, format_assignments(settings))


BUILT_IN_SCHEMES = SchemeCatalog()
