"""Selection of the torch device."""

lazy import torch

from daug_cli.core.errors import DaugError


def resolve_device(name: str) -> str:
    """Return the torch device for `name`: `auto`, `cpu`, `cuda` or `cuda:N`. Raise DaugError if it is unavailable."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return name
    device_index = torch.device(name).index or 0
    if device_index >= torch.cuda.device_count():
        raise DaugError(f"device={name} is not on this machine; use device=cpu")
    return name
