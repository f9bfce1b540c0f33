"""The data sets of `conf/dataset`, loaded without Hydra."""

import os
from pathlib import Path

from omegaconf import OmegaConf

from daug_cli.catalog import CONFIG_DIRECTORY
from daug_cli.data.dataset import Dataset
from daug_cli.data.download import get_cache_directory
from daug_cli.instantiation import Node, instantiate_node

DATA_DIRECTORY = Path(os.environ.get("DAUG_DATA") or get_cache_directory())


def load_dataset_config(name: str) -> Node:
    """Return the contents of conf/dataset/`name`.yaml."""
    return OmegaConf.to_object(OmegaConf.load(CONFIG_DIRECTORY / f"dataset/{name}.yaml"))


def load_named_dataset(name: str, **settings: object) -> Dataset:
    """Return the data set `name` from `DATA_DIRECTORY`, with the seed 0 and any further `settings`."""
    source_config = load_dataset_config(name)
    source_config.pop("preset", None)
    return instantiate_node(source_config | settings, name).load(DATA_DIRECTORY, 0)
