"""The `model` options."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol, runtime_checkable

lazy from torch import nn

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind
from daug_cli.features.pretrained import PretrainedEncoder
from daug_cli.settings import Count, Settings
lazy from daug_cli.training.architectures import build_m5, build_mlp, build_resnet18


@runtime_checkable
class Model(Protocol):
    """A `model` option. An optional attribute `kinds` lists the kinds of data that it accepts."""

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        """Return a network from (rows, *shape) to (rows, classes)."""


class Mlp(Settings):
    """A multilayer perceptron with the widths `hidden`."""

    hidden: tuple[Count, ...]

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        """Return a network from (rows, *shape) to (rows, classes)."""
        return build_mlp(shape, self.hidden, classes)


class Resnet18(Settings):
    """ResNet-18 for small images."""

    kinds: ClassVar[tuple[str, ...]] = ("image",)

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        """Return a network from (rows, height, width, channels) to (rows, classes)."""
        return build_resnet18(shape[2], classes)


class M5(Settings):
    """A convolutional network for waveforms."""

    kinds: ClassVar[tuple[str, ...]] = ("audio", "vector")

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        """Return a network from (rows, frames) to (rows, classes)."""
        return build_m5(shape[0], classes)


class Pretrained(PretrainedEncoder):
    """A pretrained encoder with a new head. It is built for the samples, not only their shape, so it is no `Model`."""


class Auto(Settings):
    """The data set's own model or, if it names none, the default for its kind."""

    prefer: Literal["mlp", "resnet18", "m5"] | None
    hidden: tuple[Count, ...]

    def select_model(self, kind: Kind | None, has_features: bool) -> NamedModel:
        """Return the model for samples of `kind`. The output of a feature map always gets the MLP."""
        default_names = {"image": "resnet18", "audio": "m5"}
        name = "mlp" if has_features else self.prefer or default_names.get(kind or "table", "mlp")
        models: dict[str, Model] = {"mlp": Mlp(hidden=self.hidden), "resnet18": Resnet18(), "m5": M5()}
        return NamedModel(name, models[name])


@dataclass(frozen=True)
class NamedModel:
    """A model with the name under which results list it."""

    name: str
    model: Model | Pretrained


def resolve_model(option: object, names: dict[str, str], kind: Kind | None, has_features: bool) -> NamedModel:
    """Return the model for the instantiated `option`, or raise `DaugError` if it cannot take the network's inputs.

    `names` are those of the selected options. `kind` is that of the samples, or None if it is not yet known.
    """
    if isinstance(option, Auto):
        resolved = option.select_model(kind, has_features)
    elif isinstance(option, Model | Pretrained):
        resolved = NamedModel(names["model"], option)
    else:
        raise DaugError(f"model={names['model']} cannot build a network; give it a method build(shape, classes)")
    input_kind = "vector" if has_features else kind
    input_source = f"features={names['features']}" if has_features else f"dataset={names['dataset']}"
    if input_kind and input_kind not in getattr(resolved.model, "kinds", [input_kind]):
        raise DaugError(f"model={resolved.name} does not take the {input_kind} data of {input_source}; use model=mlp")
    return resolved
