"""The `plot` node of the config: which figures a report has, and how they look."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import yaml
from pydantic import Field, ValidationError, field_validator
lazy from matplotlib.font_manager import fontManager

from daug_cli.core.errors import DaugError
from daug_cli.settings import Settings, convert_validation_error

GENERIC_FONT_FAMILIES = ("sans-serif", "serif", "monospace")
MAX_TITLE_LENGTH = 300


class PlotSettings(Settings):
    """The defaults are for a config.yaml that lacks these keys."""

    kind: Literal["curves", "convergence", "claims", "pnl_table"]
    metrics: Annotated[list[Literal["risk", "bias", "variance", "alignment", "chi"]], Field(min_length=1)]
    width: Annotated[float, Field(ge=3, le=20)] = 7  # in inches
    font: str = "sans-serif"
    font_size: Annotated[float, Field(ge=4, le=16)] = 8  # in points
    title: Annotated[str, Field(max_length=MAX_TITLE_LENGTH, coerce_numbers_to_str=True)] | None = None

    @field_validator("font")
    @classmethod
    def _require_installed_font(cls, font: str) -> str:
        if font not in GENERIC_FONT_FAMILIES and font not in fontManager.get_font_names():
            raise ValueError(f"is not installed; give an installed font, or {', '.join(GENERIC_FONT_FAMILIES)}")
        return font


def parse_plot_overrides(overrides: Sequence[str]) -> dict[str, object]:
    """Return the settings in `overrides`, such as `plot.width=3.4`. A title is taken as written."""
    settings: dict[str, object] = {}
    for override in overrides:
        key, separator, text = override.partition("=")
        if not separator or not key.startswith("plot."):
            raise DaugError(f"cannot read {override!r}; a report takes only plot settings, such as plot.width=3.4")
        try:
            is_text = key == "plot.title" and text != "null"
            settings[key.removeprefix("plot.")] = text if is_text else yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise DaugError(f"cannot read {override!r}; write a list as plot.metrics=[risk,bias]") from error
    return settings


def validate_plot_settings(settings: Mapping[str, object]) -> PlotSettings:
    """Return `settings` as `PlotSettings`, or raise `DaugError`."""
    try:
        return PlotSettings.model_validate(settings)
    except ValidationError as error:
        known_keys = [f"plot.{name}" for name in PlotSettings.model_fields]
        raise convert_validation_error(error, "plot", known_keys) from error
