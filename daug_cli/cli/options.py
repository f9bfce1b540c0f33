"""Conversion between the arguments that `advise` and `augment` share and the fields of a `DataRequest`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from daug_cli.api.data_request import DataRequest
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.rules.inference import RuleOptions
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES, SchemeCatalog

REPEATED_FLAGS = {"missing": "missing", "labels": "label"}  # the flag of each field that holds several values


def parse_read_options(arguments: Namespace) -> ReadOptions:
    """Return the options for reading the file."""
    values = {name: vars(arguments)[name] for name in ReadOptions.model_fields}
    return ReadOptions.model_validate(values | {"types": dict(arguments.types)})


def parse_rule_options(arguments: Namespace) -> RuleOptions:
    """Return the options of `--require` and `--ignore-rule`."""
    return RuleOptions(tuple(arguments.require), tuple(arguments.ignore_rule))


def load_catalog(arguments: Namespace) -> SchemeCatalog:
    """Return the schemes, with the plugins of `--config-dir`, whose modules may be in the working directory."""
    if arguments.config_dir is None:
        return BUILT_IN_SCHEMES
    sys.path.append(str(Path.cwd()))
    return SchemeCatalog(arguments.config_dir)


def format_flag(name: str, value: object) -> list[str]:
    """Return the tokens of one flag. argparse would take a separate value that starts with a dash for another flag."""
    if str(value).startswith("-") and value != "-1":
        return [f"--{name}={value}"]
    return [f"--{name}", str(value)]


def format_data_flags(request: DataRequest) -> list[str]:
    """Return the tokens that reproduce the read options and rule options of `request`."""
    tokens = []
    for name, value in request.read_options.model_dump(exclude_defaults=True).items():
        if name == "header":
            tokens.append("--header" if value else "--no-header")
        elif name == "types":
            for column, column_type in value.items():
                tokens += format_flag("type", f"{column}={column_type}")
        elif name in REPEATED_FLAGS:
            for item in value:
                tokens += format_flag(REPEATED_FLAGS[name], item)
        else:
            tokens += format_flag(name.replace("_", "-"), value)
    for expression in request.rule_options.required:
        tokens += format_flag("require", expression)
    for rule_name in request.rule_options.ignored:
        tokens += format_flag("ignore-rule", rule_name)
    return tokens


def format_augment_command(request: DataRequest, flags: list[str]) -> str:
    """Return the `daug augment` command with `flags` that reads the data as `request` does."""
    source = request.path
    output_path = f"{source.resolve()}-augmented" if source.is_dir() else f"{source.stem}-augmented{source.suffix}"
    source_argument = f"./{source}" if str(source).startswith("-") else str(source)
    tokens = ["daug", "augment", source_argument, *format_data_flags(request), *flags]
    return shlex.join([*tokens, *format_flag("out", output_path)])
