"""Operations on the spectrum of clips, (rows, channels, frames). A row's channels share its parameters."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor

from daug_cli.operations.audio_time import sample_intervals
from daug_cli.operations.sampling import sample_uniform

MAX_FREQUENCY = 8000  # in hertz; filters and masks lie below it, so that they are the same at any higher sample rate
MIN_NOISE_FREQUENCY = 50
FILTER_TAIL_SECONDS = 0.05
MASK_EDGE_WIDTH = 0.02  # of the mel scale; a sharp edge would ring through the whole clip
MIN_POWER = 1e-20


def find_fft_size(min_size: int) -> int:
    """Return a size of at least `min_size` that is 5 to 8 times a power of 2, for which the FFT is fast."""
    unit = 2 ** max(0, min_size.bit_length() - 3)
    return math.ceil(min_size / unit) * unit


def apply_frequency_response(clips: Tensor, sample_rate: int, compute_gains: Callable[[Tensor], Tensor]) -> Tensor:
    """Return `clips` under a zero-phase filter. `compute_gains` maps hertz, (bins,), to gains, (rows, 1, bins)."""
    size = find_fft_size(clips.shape[2] + round(FILTER_TAIL_SECONDS * sample_rate))
    gains = compute_gains(torch.fft.rfftfreq(size, 1 / sample_rate, device=clips.device))
    return torch.fft.irfft(torch.fft.rfft(clips, size) * gains, size)[..., : clips.shape[2]]


def match_power(clips: Tensor, reference: Tensor) -> Tensor:
    """Return `clips` with the mean power of each row of `reference`."""
    power = clips.square().mean((1, 2), keepdim=True).clamp(min=MIN_POWER)
    return clips * (reference.square().mean((1, 2), keepdim=True) / power).sqrt()


def add_background_noise(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Add white to brown noise, 10 to 30 dB below the clip's power; `strength` scales its amplitude."""
    exponents = sample_uniform(clips, -1, 0, rng).view(-1, 1, 1)
    white_noise = torch.randn(clips.shape, generator=rng, device=clips.device)
    noise = apply_frequency_response(
        white_noise, sample_rate, lambda hertz: (exponents * hertz.clamp(min=MIN_NOISE_FREQUENCY).log()).exp()
    )
    amplitudes = strength * 10 ** (sample_uniform(clips, -30, -10, rng).view(-1, 1, 1) / 20)
    return clips + amplitudes * match_power(noise, clips)


def add_reverberation(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Add a noise tail that decays by 60 dB in 0.1 to 0.5 s, times `strength`, 0 to 12 dB below the direct sound."""
    max_seconds = 0.5 * strength
    times = torch.arange(math.ceil(max_seconds * sample_rate), device=clips.device) / sample_rate
    decay_seconds = sample_uniform(clips, max_seconds / 5, max_seconds, rng).view(-1, 1, 1)
    noise = torch.randn((len(clips), 1, len(times)), generator=rng, device=clips.device)
    responses = noise * (-math.log(1000) * times / decay_seconds).exp()
    tail_amplitudes = 10 ** (sample_uniform(clips, -12, 0, rng).view(-1, 1, 1) / 20)
    responses *= tail_amplitudes / responses.norm(dim=2, keepdim=True)
    responses[..., 0] = 1
    size = find_fft_size(clips.shape[2] + len(times))
    convolved = torch.fft.irfft(torch.fft.rfft(clips, size) * torch.fft.rfft(responses, size), size)
    return match_power(convolved[..., : clips.shape[2]], clips)


def filter_band(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Apply a high-pass filter at up to 400 Hz, and a low-pass up to 2 octaves below the top of the band.

    Both are of second order, and `strength` scales both.
    """
    low_cutoffs = sample_uniform(clips, 0, 400 * strength, rng).view(-1, 1, 1)
    octaves = sample_uniform(clips, 0, 2 * strength, rng).view(-1, 1, 1)
    high_cutoffs = min(sample_rate / 2, MAX_FREQUENCY) / 2**octaves

    def compute_gains(hertz: Tensor) -> Tensor:
        high_pass = 1 + (low_cutoffs / hertz.clamp(min=1)).square().square()
        low_pass = 1 + (hertz / high_cutoffs).square().square()
        return (high_pass * low_pass).rsqrt()

    return apply_frequency_response(clips, sample_rate, compute_gains)


def mask_frequencies(clips: Tensor, strength: float, sample_rate: int, rng: Generator | None) -> Tensor:
    """Remove a band of up to 15% of the mel scale, times `strength`."""
    max_mel = math.log1p(min(sample_rate / 2, MAX_FREQUENCY) / 700)

    def compute_gains(hertz: Tensor) -> Tensor:
        positions = (hertz / 700).log1p() / max_mel
        starts, ends = sample_intervals(clips, 0.15 * strength, rng)
        depths = torch.minimum(positions - starts, ends - positions)
        return (0.5 - depths / MASK_EDGE_WIDTH).clamp_(0, 1)

    return apply_frequency_response(clips, sample_rate, compute_gains)
