"""The saved state of a training run, from which it resumes after an interruption."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

lazy import torch

from daug_cli.core.files import write_atomically
lazy from daug_cli.training.state import TrainingState


@dataclass(frozen=True)
class Checkpoint:
    """A file that stores a `TrainingState`."""

    path: Path

    def load(self) -> TrainingState | None:
        """Return the saved state, or None if the file is missing or corrupt. It never executes code from the file."""
        try:
            with ZipFile(self.path) as archive:
                corrupt_member = archive.testzip()  # torch.load does not verify the checksums
            if corrupt_member:
                return None
            return torch.load(self.path, "cpu", weights_only=True)
        except Exception:  # corruption raises many types of exception
            return None

    def save(self, state: TrainingState) -> None:
        """Replace the file atomically with `state`."""
        buffer = BytesIO()  # torch would report a full disk as an internal error
        torch.save(state, buffer)
        self.path.parent.mkdir(exist_ok=True)
        with write_atomically(self.path) as temporary_path:
            temporary_path.write_bytes(buffer.getbuffer())
