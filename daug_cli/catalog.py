"""The built-in config options. The first comment of an option's YAML file is its summary."""

from importlib.resources import files
from pathlib import Path

from daug_cli.core.errors import DaugError

CONFIG_DIRECTORY = Path(str(files("daug_cli.conf")))
CONFIG_GROUPS = ("exp", "dataset", "task", "features", "augment", "estimator", "model", "budget")
OVERRIDE_COLUMN_WIDTH = 32


def list_options(group: str) -> dict[str, str]:
    """Return the summary of each option of `group`, by option name, in alphabetical order."""
    paths = sorted((CONFIG_DIRECTORY / group).glob("*.yaml"))
    return {path.stem: _read_summary(path) for path in paths}


def _read_summary(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    comments = [line.removeprefix("# ") for line in lines if line.startswith("# ")]
    return next(comment for comment in comments if not comment.startswith("@package"))


def format_catalog() -> str:
    """Return the output of `daug list`: each option's override and summary, with a blank line between groups."""
    return "\n\n".join(_format_group(group) for group in CONFIG_GROUPS)


def _format_group(group: str) -> str:
    # `exp` is not in the defaults list, so Hydra requires a plus sign to select it.
    key = "+exp" if group == "exp" else group
    lines = [f"{key}={name}".ljust(OVERRIDE_COLUMN_WIDTH) + summary for name, summary in list_options(group).items()]
    return "\n".join(lines)


def check_config_directory(directory: Path) -> None:
    """Raise DaugError if a built-in config has the name of a file in `directory`, which Hydra would silently ignore."""
    for path in directory.rglob("*.yaml"):
        if (CONFIG_DIRECTORY / path.relative_to(directory)).exists():
            raise DaugError(f"{path} has the name of a built-in config and would be ignored; rename it")
