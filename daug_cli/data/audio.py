"""Audio files: one at its own rate and scale, or many as one mono array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
lazy import statistics

import numpy as np
lazy import soundfile
lazy from scipy.signal import firwin, resample_poly

from daug_cli.core.memory import require_memory
from daug_cli.core.progress import track_items
from daug_cli.data.media import read_media_file

MAX_DEFAULT_SECONDS = 10
MAX_DEFAULT_RATE = 48_000
DEFAULT_DURATION_QUANTILE = 0.95
DURATION_TOLERANCE_SECONDS = 1e-6
PEAK_BYTES_PER_FRAME = 12
MAX_FULL_SCALE_PEAK = 2  # lossy codecs overshoot 1; beyond this a float file has a scale of its own
WRITE_BLOCK_FRAME_COUNT = 1 << 15  # libsndfile's Vorbis encoder keeps a whole block on the stack
ALTERNATIVE_SUFFIXES = {"AIF", "AIFC", "OGA", "OPUS", "SPH", "WAVE"}  # of formats that libsndfile names differently
EXCLUDED_FORMATS = {"RAW", "MAT4", "MAT5"}  # these have no header, or need not hold audio


@cache
def get_audio_suffixes() -> set[str]:
    """Return the lowercase suffixes of libsndfile's audio formats, each with its dot."""
    names = (set(soundfile.available_formats()) | ALTERNATIVE_SUFFIXES) - EXCLUDED_FORMATS
    return {f".{name.lower()}" for name in names}


@cache
def _design_low_pass(factor: int) -> np.ndarray:
    """Return the default filter of `resample_poly`, (20 * factor + 1,), which it would recompute for each clip."""
    return firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0))


def resample_clip(clip: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """Return `clip`, (frames, ...), resampled from `rate` to `new_rate`."""
    if rate == new_rate or not len(clip):
        return clip
    factor = max(rate, new_rate) // math.gcd(rate, new_rate)
    return resample_poly(clip, new_rate, rate, window=_design_low_pass(factor))


@dataclass(frozen=True, eq=False)
class NativeClip:
    """A clip at its own rate and scale, with the options that save another clip in its format."""

    samples: np.ndarray  # (frames, channels)
    rate: int
    save_options: dict[str, str]

    @staticmethod
    def read(path: Path) -> NativeClip:
        """Return the clip in the file `path`. NaN or infinity raises `ValueError`."""
        with soundfile.SoundFile(path) as file:
            save_options = {"format": file.format, "subtype": file.subtype, "endian": file.endian}
            samples = np.asarray_chkfinite(file.read(file.frames, always_2d=True))
            return NativeClip(samples, file.samplerate, save_options)

    def write_samples(self, samples: np.ndarray, path: Path) -> None:
        """Save `samples`, (frames, channels) on this clip's scale, in its format."""
        peak = max(1.0, abs(self.samples).max(initial=0))
        with soundfile.SoundFile(path, "w", self.rate, samples.shape[1], **self.save_options) as file:
            for start in range(0, len(samples), WRITE_BLOCK_FRAME_COUNT):
                block = samples[start : start + WRITE_BLOCK_FRAME_COUNT]
                file.write(block.clip(-peak, peak))


@dataclass(frozen=True)
class ClipScale:
    """The conversion of audio files to mono samples of one length, fitted on the training files."""

    rate: int
    seconds: float
    full_scale: float  # the divisor of a float file whose peak exceeds MAX_FULL_SCALE_PEAK

    def get_full_scale(self, samples: np.ndarray) -> float:
        """Return the divisor for one clip's `samples`, (frames, ...)."""
        peak = abs(samples).max(initial=0)
        return self.full_scale if peak > MAX_FULL_SCALE_PEAK else 1.0


def _read_mono(path: Path, rate: int, seconds: float, max_frame_count: int) -> np.ndarray:
    """Return the first `seconds` of a file as mono at `rate`, (at most max_frame_count,)."""
    with soundfile.SoundFile(path) as file:
        channels = file.read(math.ceil(seconds * file.samplerate), always_2d=True)
        clip = resample_clip(channels.mean(1), file.samplerate, rate)
        return np.asarray_chkfinite(clip[:max_frame_count])


def find_usual_rate(paths: Sequence[Path]) -> int:
    """Return the most frequent sample rate of the files `paths`."""
    return statistics.mode(read_media_file(soundfile.info, path).samplerate for path in paths)


def read_clips(
    paths: Sequence[Path], rate: int | None, seconds: float | None, full_scale: float | None = None
) -> tuple[np.ndarray, ClipScale, str]:
    """Return mono clips, (files, frames), their scale, and a note on the conversion.

    By default `rate` is the most frequent rate, `seconds` covers 95% of the clips, and `full_scale` is their peak.
    """
    headers = [read_media_file(soundfile.info, path) for path in paths]
    durations = np.array([header.duration for header in headers])
    if not rate:
        rate = min(find_usual_rate(paths), MAX_DEFAULT_RATE)
    if not seconds:
        seconds = min(np.quantile(durations, DEFAULT_DURATION_QUANTILE, method="higher"), MAX_DEFAULT_SECONDS)
    frame_count = max(1, round(seconds * rate))
    byte_count = PEAK_BYTES_PER_FRAME * len(paths) * frame_count
    require_memory(byte_count, f"reading {len(paths):,} clips", "lower the rate or the seconds")

    read_clip = partial(_read_mono, rate=rate, seconds=seconds, max_frame_count=frame_count)
    x = np.zeros((len(paths), frame_count), np.float32)
    for row, path in enumerate(track_items(paths, "reading clips")):
        clip = read_media_file(read_clip, path)
        x[row, : len(clip)] = clip
    if not full_scale:
        full_scale = max(1.0, float(x.max()), -float(x.min()))
    scale = ClipScale(rate, frame_count / rate, full_scale)
    for clip in x:
        clip /= scale.get_full_scale(clip)

    truncated_count = (durations > seconds + DURATION_TOLERANCE_SECONDS).sum()
    padded_count = (durations < seconds - DURATION_TOLERANCE_SECONDS).sum()
    note = f"clips are mono, {seconds:.3g} s at {rate:,} Hz: {truncated_count:,} were cut and {padded_count:,} padded"
    return x, scale, note
