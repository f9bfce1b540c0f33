"""Pretrained audio encoders from transformers."""

from pathlib import Path
from typing import Any

import transformers
from torch import Tensor, nn
from torchaudio.functional import resample

from daug_cli.features.encoders.base import Encoder

MIN_SECONDS = 0.1  # shorter clips are padded, since convolutions need some frames


class AudioEncoder(Encoder):
    """The mean over time of the last hidden states, for a model such as wav2vec 2.0."""

    kind = "audio"

    def __init__(self, directory: Path, network: Any) -> None:
        super().__init__()
        self.network = network
        self._processor = transformers.AutoFeatureExtractor.from_pretrained(directory, trust_remote_code=False)

    def compute_hidden_states(self, inputs: Tensor) -> Tensor:
        """Return the states, (rows, time steps, p), for the processor's output."""
        return self.network(inputs).last_hidden_state

    def forward(self, batch: Tensor, scale: int) -> Tensor:
        """See `Encoder.forward`."""
        rate = self._processor.sampling_rate
        waveforms = resample(batch[:, 0], scale, rate)
        waveforms = nn.functional.pad(waveforms, (0, max(0, round(MIN_SECONDS * rate) - waveforms.shape[1])))
        inputs = self._processor(
            list(waveforms.cpu().numpy()), sampling_rate=rate, padding="longest", return_tensors="pt"
        )
        return self.compute_hidden_states(inputs[self._processor.model_input_names[0]].to(batch.device)).mean(1)


class WhisperEncoder(AudioEncoder):
    """Whisper's encoder on the clip's own length. The library's `forward` requires padding to 30 s."""

    def compute_hidden_states(self, inputs: Tensor) -> Tensor:
        """Return the states, (rows, time steps, p), for log-mel spectrograms, (rows, bands, frames)."""
        network = self.network
        states = nn.functional.gelu(network.conv2(nn.functional.gelu(network.conv1(inputs)))).mT
        states = states + network.embed_positions.weight[: states.shape[1]]
        for layer in network.layers:
            states = layer(states, None)
        return network.layer_norm(states)
