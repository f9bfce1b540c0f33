"""Logarithmic axes and their tick labels."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import ArrayLike

# Both are ratios of the largest value to the smallest.
MIN_LOG_SCALE_RATIO = 10
MAX_DENSE_TICK_RATIO = 200
MAX_TICK_COUNT = 8
PLAIN_EXPONENTS = range(-2, 5)
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def apply_log_scale(axes: Axes, axis_name: Literal["x", "y"], values: ArrayLike, force: bool = False) -> None:
    """Make an axis logarithmic if the finite `values`, shape (points,), are positive and span a wide range.

    With `force`, the range may be narrow.
    """
    all_values = np.asarray(values, float)
    finite_values = all_values[np.isfinite(all_values)]
    if not len(finite_values):
        return
    minimum = finite_values.min()
    maximum = finite_values.max()
    has_wide_range = maximum > MIN_LOG_SCALE_RATIO * minimum
    if minimum <= 0 or not (force or has_wide_range):
        return

    axis: Axis
    if axis_name == "x":
        axes.set_xscale("log")
        axis = axes.xaxis
    else:
        axes.set_yscale("log")
        axis = axes.yaxis
    tick_multiples = (1, 2, 5) if maximum < MAX_DENSE_TICK_RATIO * minimum else (1,)
    axis.set_major_locator(LogLocator(subs=tick_multiples, numticks=MAX_TICK_COUNT))
    axis.set_major_formatter(create_plain_formatter())
    axis.set_minor_formatter(NullFormatter())


def format_tick(value: float) -> str:
    """Return `value` as a plain number or, if it is a power of ten with many zeros, as a power, such as 10⁻⁴."""
    mantissa, exponent = f"{value:e}".split("e")
    if float(mantissa) == 1 and int(exponent) not in PLAIN_EXPONENTS:
        return "10" + str(int(exponent)).translate(SUPERSCRIPTS)
    return f"{value:g}".replace("-", "\N{MINUS SIGN}")


def create_plain_formatter() -> FuncFormatter:
    """Return the formatter of `format_tick`. Matplotlib's own needs mathematical text, which is disabled."""
    return FuncFormatter(lambda value, position: format_tick(value))
