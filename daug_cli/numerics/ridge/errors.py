"""The error of the iterative ridge solvers."""

from daug_cli.core.errors import DaugError


class ConvergenceError(DaugError):
    """An iteration reached its step limit. The caller, which knows the settings, adds the remedy to the message."""
