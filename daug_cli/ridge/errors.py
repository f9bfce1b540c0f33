"""The translation of a solver's failure into an error that names the config keys to change."""

from collections.abc import Iterator
from contextlib import contextmanager

from daug_cli.core.errors import DaugError
from daug_cli.numerics.ridge.errors import ConvergenceError


@contextmanager
def suggest_remedy(remedy: str) -> Iterator[None]:
    """Convert a `ConvergenceError` into a `DaugError` whose message ends with `remedy`."""
    try:
        yield
    except ConvergenceError as error:
        raise DaugError(f"{error}; {remedy}") from error
