"""Audio operations, on signals whose results are known."""

import numpy as np
import pytest
import torch

from daug_cli.operations.audio_policy import apply_audio_policy
from daug_cli.operations.audio_time import invert_spectra
from daug_cli.operations.policy import OPERATIONS, build_policy

SAMPLE_RATE = 8000


def make_tones(row_count=40, hertz=1000):
    return torch.sin(2 * torch.pi * hertz * torch.arange(SAMPLE_RATE) / SAMPLE_RATE).repeat(row_count, 1, 1)


def apply_step(clips, name, strength=1.0):
    step = {"operation": name, "probability": 1.0, "strength": strength}
    return apply_audio_policy(clips, [step], SAMPLE_RATE, torch.Generator().manual_seed(0))


def compute_decibels(clips, reference):
    return 10 * (clips.square().mean((1, 2)) / reference.square().mean((1, 2))).log10()


def find_peak_hertz(clips):
    return torch.fft.rfft(clips[:, 0]).abs().argmax(1)


@pytest.mark.parametrize("name", OPERATIONS["audio"])
@pytest.mark.parametrize("shape", [(1, 2, 3001), (12, 1, 500), (2, 1, 1)])
def test_operation_keeps_shape_and_silence(name, shape):
    strength = OPERATIONS["audio"][name].max_strength
    result = apply_step(torch.ones(shape), name, strength)
    assert result.shape == shape
    assert result.isfinite().all()
    assert not apply_step(torch.zeros(shape), name, strength).any()


def test_gain_and_noise_have_their_stated_levels():
    tones = make_tones()
    gains = compute_decibels(apply_step(tones, "gain"), tones)
    assert -6 <= gains.min() < -4 < 4 < gains.max() <= 6
    noise_levels = compute_decibels(apply_step(tones, "background_noise") - tones, tones)
    assert -30 <= noise_levels.min() < -26 < -14 < noise_levels.max() <= -10


def test_pitch_keeps_the_duration_and_speed_does_not():
    bursts = make_tones()
    bursts[..., 4000:] = 0
    ends = {}
    for name, limit in (("pitch", 2 ** (2 / 12)), ("speed", 1 / 0.9)):
        result = apply_step(bursts, name)
        ratios = find_peak_hertz(result) / 1000
        assert 1 / limit - 0.002 <= ratios.min() < 0.93 < 1.07 < ratios.max() <= limit + 0.002
        assert compute_decibels(result, bursts).abs().max() < 2
        ends[name] = (result[:, 0].abs() > 0.3).int().cumsum(1).argmax(1)
    assert (ends["pitch"] - 4000).abs().max() < 120
    assert torch.allclose(ends["speed"].float(), 4000 / ratios, rtol=0.01)


def test_shift_moves_an_impulse_and_reverberation_only_follows_it():
    impulses = torch.zeros(40, 1, SAMPLE_RATE)
    impulses[..., 2000] = 1
    offsets = apply_step(impulses, "time_shift").argmax(2) - 2000
    assert -800 <= offsets.min() < -500 < 500 < offsets.max() <= 800
    reverberant = apply_step(impulses, "reverberation")
    assert reverberant[..., :2000].abs().max() < 1e-5 < reverberant[..., 2001:2400].abs().amax(2).min()
    assert reverberant[..., 6001:].abs().max() < 1e-5


def test_filter_and_masks_remove_only_their_bands():
    assert compute_decibels(apply_step(make_tones(hertz=700), "filter"), make_tones()).min() > -2
    assert compute_decibels(apply_step(make_tones(hertz=3500), "filter"), make_tones()).mean() < -6
    assert 0.1 < (apply_step(torch.ones(40, 1, 1000), "time_mask") == 0).float().mean(2).max() <= 0.151
    levels = compute_decibels(apply_step(make_tones(100), "frequency_mask"), make_tones(100)).numpy()
    assert 0 < np.mean(levels < -20) < 0.2
    assert np.median(levels) == pytest.approx(0, abs=0.01)


def test_a_batch_needs_no_values_on_the_host():
    """Meta tensors have no values. The pitch shift is left out, since `torch.istft` checks its window on the host."""
    names = set(OPERATIONS["audio"]) - {"pitch", "trivial_augment"}
    clips = torch.empty((32, 1, 1000), device="meta")
    assert apply_audio_policy(clips, build_policy("audio", names), SAMPLE_RATE).shape == clips.shape


@pytest.mark.parametrize("overlap", [2, 4])
def test_inverse_of_spectra_equals_torch_istft(overlap):
    window = torch.hann_window(8 * overlap)
    spectra = torch.randn(
        3, len(window) // 2 + 1, 12, dtype=torch.complex64, generator=torch.Generator().manual_seed(0)
    )
    expected = torch.istft(spectra, len(window), 8, window=window, length=90)
    torch.testing.assert_close(invert_spectra(spectra, window, 8, 90), expected)
