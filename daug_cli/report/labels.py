"""The text that figures and tables show for the columns of results.csv and for their values."""

from collections.abc import Mapping

AXIS_LABELS = {
    "ridge": "ridge λ",
    "aspect_ratio": "aspect ratio p/n",
    "alpha": "weight of the copies α",
    "copies": "copies K",
    "keep": "keep probability q",
    "sigma": "noise level σ",
    "risk": "risk (test MSE)",
    "bias": "bias, with noise floor",
    "chi": "χ",
}
SYMBOLS = {"ridge": "λ", "aspect_ratio": "p/n", "alpha": "α", "copies": "K"}


def get_axis_label(column: str) -> str:
    """Return the label of an axis that shows `column`, which is its name if it has no other."""
    return AXIS_LABELS.get(column, column)


def format_value(value: object) -> str:
    """Return `value` as text, with 4 significant digits if it is a float."""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def format_setting(column: str, value: object) -> str:
    """Return text such as `λ=0.1` or `keep=0.9`."""
    return f"{SYMBOLS.get(column, column)}={format_value(value)}"


def format_settings(settings: Mapping[str, object]) -> list[str]:
    """Return `format_setting` of each item of `settings`."""
    return [format_setting(column, value) for column, value in settings.items()]
