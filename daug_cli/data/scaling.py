"""Centring and scaling, for arrays and tensors alike."""

from dataclasses import dataclass
from typing import Protocol, Self

lazy import torch


class Numeric(Protocol):
    """The arithmetic that `numpy.ndarray` and `torch.Tensor` share."""

    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


@dataclass(frozen=True, eq=False)
class Scaler[Array: Numeric]:
    """The map from values to (values - centre) / scale. `centre` and `scale` broadcast against one sample."""

    centre: Array
    scale: Array

    def scale_values(self, values: Array) -> Array:
        """Return the centred and scaled `values`, (rows, *sample shape), in a new array of that shape."""
        scaled = values - self.centre
        scaled /= self.scale
        return scaled

    def restore_values(self, scaled: Array) -> Array:
        """Return the inverse of `scale_values`, (rows, *sample shape)."""
        return scaled * self.scale + self.centre

    def to_tensors(self, dtype: torch.dtype, device: str | torch.device) -> Scaler[torch.Tensor]:
        """Return the same map for tensors of `dtype` on `device`."""
        centre = torch.as_tensor(self.centre, dtype=dtype, device=device)
        return Scaler(centre, torch.as_tensor(self.scale, dtype=dtype, device=device))
