"""The package version, which must equal `project.version` in pyproject.toml."""

__version__ = "0.5.0"
