"""What a scheme sees of one training step. Import it lazily, since its field types load torch."""

from dataclasses import dataclass

from torch import Tensor

from daug_cli.data.media_format import MediaFormat
from daug_cli.data.sample_layout import SampleLayout


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """One step's samples for each member of a stack of networks. Statistics are of each member's training rows."""

    values: Tensor  # (members, batch, *sample shape), in original units
    labels: Tensor  # (members · batch,)
    class_count: int
    layout: SampleLayout
    deviation: Tensor  # as `Samples.deviation`, (members, 1, *sample shape)
    replacement_probability: float  # for a scheme that samples inputs, of each row
    media_format: MediaFormat
