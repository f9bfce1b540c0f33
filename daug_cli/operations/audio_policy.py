"""Applying a policy to a batch of clips, or to one waveform."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Generator, Tensor

from daug_cli.operations.audio_spectrum import add_background_noise, add_reverberation, filter_band, mask_frequencies
from daug_cli.operations.audio_time import change_gain, change_speed, mask_time, shift_pitch, shift_time
from daug_cli.operations.sampling import apply_random_transform, transform_random_rows


def apply_random_operation(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """TrivialAugment's rule for audio: apply one of the other operations, or none, at twice `strength`."""
    transforms = [
        partial(operation, strength=2 * strength, sample_rate=sample_rate, rng=rng)
        for name, operation in AUDIO_OPERATIONS.items()
        if name != "trivial_augment"
    ]
    return apply_random_transform(clips, [torch.clone, *transforms], rng)


AUDIO_OPERATIONS = {
    "time_shift": shift_time,
    "speed": change_speed,
    "pitch": shift_pitch,
    "gain": change_gain,
    "reverberation": add_reverberation,
    "background_noise": add_background_noise,
    "filter": filter_band,
    "time_mask": mask_time,
    "frequency_mask": mask_frequencies,
    "trivial_augment": apply_random_operation,
}


def apply_audio_policy(clips: Tensor, policy: Sequence[dict], sample_rate: int, rng: Generator | None = None) -> Tensor:
    """Return a random copy of each of `clips`, (rows, channels, frames) in float32.

    Each step of `policy` has the keys `operation`, `probability` and `strength`. They apply in order.
    """
    clips = clips.clone()
    for step in policy:
        operation: partial[Tensor] = partial(
            AUDIO_OPERATIONS[step["operation"]], strength=step["strength"], sample_rate=sample_rate, rng=rng
        )
        clips = transform_random_rows(clips, step["probability"], operation, rng)
    return clips


class WaveformTransform:
    """A random copy of a waveform at `sample_rate`, of the same shape. It draws from torch's global generator."""

    def __init__(self, policy: Sequence[dict], sample_rate: int) -> None:
        self.policy = policy
        self.sample_rate = sample_rate

    def __call__(self, waveform: Tensor) -> Tensor:
        """Return a copy of the floating-point `waveform`, (frames,) or (channels, frames), under the policy."""
        waveform = torch.as_tensor(waveform)
        if not waveform.is_floating_point():
            raise TypeError(f"waveform has the dtype {waveform.dtype}; convert it to floats in [-1, 1]")
        if waveform.ndim > 1 and waveform.shape[-2] > waveform.shape[-1]:
            raise ValueError(f"waveform has the shape {tuple(waveform.shape)}; transpose it to (channels, frames)")
        clips = waveform.reshape(1, -1, waveform.shape[-1]).float()
        return apply_audio_policy(clips, self.policy, self.sample_rate).reshape(waveform.shape).to(waveform.dtype)
