"""Operations on the time axis of clips, (rows, channels, frames). A row's channels share its parameters."""

import math

import torch
from torch import Generator, Tensor

from daug_cli.operations.sampling import sample_symmetric, sample_uniform

VOCODER_HOP_SECONDS = 0.008
VOCODER_OVERLAP = 4  # hops in a window


def gather_frames(values: Tensor, indices: Tensor) -> Tensor:
    """Return `values`, (rows, channels, frames), at `indices`, (rows, new frames), with 0 outside the frames."""
    padded = torch.nn.functional.pad(values, (1, 1))
    padded_indices = (indices.long() + 1).clamp(0, padded.shape[2] - 1)
    return padded.gather(2, padded_indices[:, None].expand(-1, values.shape[1], -1))


def resample_frames(values: Tensor, speeds: Tensor, frame_count: int) -> Tensor:
    """Return `frame_count` frames of `values` played at `speeds`, (rows,), interpolated linearly."""
    positions = speeds[:, None].double() * torch.arange(frame_count, device=values.device)
    indices = positions.floor()
    weights = (positions - indices).float()[:, None]
    return gather_frames(values, indices).lerp_(gather_frames(values, indices + 1), weights)


def change_gain(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Change the level by up to 6 dB, times `strength`."""
    return clips * 10 ** (sample_symmetric(clips, 6 * strength, rng).view(-1, 1, 1) / 20)


def shift_time(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Shift by up to 10% of the length, times `strength`, and fill with silence."""
    offsets = sample_symmetric(clips, 0.1 * strength * clips.shape[2], rng).round().long()
    return gather_frames(clips, torch.arange(clips.shape[2], device=clips.device) + offsets[:, None])


def change_speed(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Play up to 10% faster or slower, times `strength`, which also changes the pitch."""
    return resample_frames(clips, 1 + sample_symmetric(clips, 0.1 * strength, rng), clips.shape[2])


def compute_spectra(channels: Tensor, window: Tensor, hop_length: int) -> Tensor:
    """Return the short-time Fourier transform, (channels, bins, windows), of `channels`, (channels, frames)."""
    return torch.stft(channels, len(window), hop_length, window=window, pad_mode="constant", return_complex=True)


def invert_spectra(spectra: Tensor, window: Tensor, hop_length: int, frame_count: int) -> Tensor:
    """Return the inverse, (channels, frame_count), of `compute_spectra`. `torch.istft` synchronises a GPU."""
    window_count = spectra.shape[2]
    overlap = len(window) // hop_length

    def add_overlaps(windows: Tensor) -> Tensor:
        hops = windows.new_zeros(len(windows), window_count + overlap - 1, hop_length)
        for index, part in enumerate(windows.split(hop_length, 2)):
            hops[:, index : index + window_count] += part
        return hops.flatten(1)[:, len(window) // 2 :][:, :frame_count]

    envelope = add_overlaps(window.square().expand(1, window_count, -1))
    return add_overlaps(torch.fft.irfft(spectra.mT, len(window)) * window) / envelope


def stretch_spectra(spectra: Tensor, speeds: Tensor, window_count: int) -> Tensor:
    """Return `window_count` windows of `spectra`, (channels, bins, windows), at `speeds`, (channels,).

    It is a phase vocoder. torchaudio's takes one speed for the whole batch, as a number on the host.
    """
    magnitudes = resample_frames(spectra.abs(), speeds, window_count)
    # Input and output windows are one hop apart, so the input's phase steps are reused without unwrapping.
    phase_steps = spectra.angle().diff(prepend=magnitudes.new_zeros(*spectra.shape[:2], 1))
    indices = (speeds[:, None] * torch.arange(window_count, device=spectra.device)).ceil()
    return torch.polar(magnitudes, gather_frames(phase_steps, indices).cumsum(2))


def stretch_time(clips: Tensor, speeds: Tensor, frame_count: int, sample_rate: int) -> Tensor:
    """Return `frame_count` frames of `clips` at `speeds`, (rows,), and at their own pitch."""
    hop_length = max(1, round(VOCODER_HOP_SECONDS * sample_rate))
    window = torch.hann_window(VOCODER_OVERLAP * hop_length, device=clips.device)
    spectra = compute_spectra(clips.flatten(0, 1), window, hop_length)
    stretched = stretch_spectra(spectra, speeds.repeat_interleave(clips.shape[1]), frame_count // hop_length + 2)
    return invert_spectra(stretched, window, hop_length, frame_count).unflatten(0, clips.shape[:2])


def shift_pitch(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Change the pitch by up to 2 semitones, times `strength`, and keep the duration."""
    max_octaves = 2 * strength / 12
    ratios = 2 ** sample_symmetric(clips, max_octaves, rng)
    stretched = stretch_time(clips, 1 / ratios, math.ceil(2**max_octaves * clips.shape[2]), sample_rate)
    return resample_frames(stretched, ratios, clips.shape[2])


def sample_intervals(clips: Tensor, max_width: float, rng: Generator | None) -> tuple[Tensor, Tensor]:
    """Return the starts and the ends, each (rows, 1, 1), of random intervals within [0, 1]."""
    widths = sample_uniform(clips, 0, max_width, rng).view(-1, 1, 1)
    starts = (1 - widths) * sample_uniform(clips, 0, 1, rng).view(-1, 1, 1)
    return starts, starts + widths


def mask_time(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Silence a span of up to 15% of the length, times `strength`."""
    positions = torch.arange(clips.shape[2], device=clips.device) / clips.shape[2]
    starts, ends = sample_intervals(clips, 0.15 * strength, rng)
    return clips.masked_fill((positions >= starts) & (positions < ends), 0)
