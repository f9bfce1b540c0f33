"""`standard` on clips."""

import pytest
import torch

from daug_cli.augment.standard import Standard


@pytest.mark.parametrize("frame_count", [4032, 4095])
def test_copies_of_noise_are_no_louder_than_it_at_any_length(frame_count):
    rng = torch.Generator().manual_seed(0)
    clips = torch.randn(32, 1, frame_count, generator=rng)
    assert Standard().transform_clips(clips, rng, 8000).abs().max() < clips.abs().max()


def test_stretch_keeps_the_pitch_of_a_tone():
    tone = torch.sin(2 * torch.pi * 600 * torch.arange(8000) / 8000).expand(1, 1, -1)
    copy = Standard(mask=0, stretch=0.3).transform_clips(tone, torch.Generator().manual_seed(0), 8000)
    assert torch.fft.rfft(copy).abs().argmax() == 600
