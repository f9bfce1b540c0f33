"""Writers of the small image and audio directories that several test modules read."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from sklearn.datasets import load_digits


def write_image_directory() -> Path:
    """Write 6 dark and 6 light RGB images, each 12 wide and 8 high."""
    directory = Path("images")
    rng = np.random.default_rng(0)
    for class_name, level in (("dark", 40), ("$light$", 200)):
        (directory / class_name).mkdir(parents=True)
        for index in range(6):
            pixels = rng.integers(level, level + 20, (8, 12, 3), np.uint8)
            Image.fromarray(pixels).save(directory / class_name / f"{index}.png")
    return directory


def write_digit_directory(
    format_stem: Callable[[int], str] = str, suffixes: Sequence[str] = ("png",), side: int = 24
) -> Path:
    """Write 120 handwritten digits, each once for each of `suffixes`, named by `format_stem` of its index."""
    directory = Path("digits")
    digits = load_digits()
    for index in range(120):
        class_directory = directory / str(digits.target[index])
        class_directory.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray((15 * digits.images[index]).astype(np.uint8)).resize((side, side))
        for suffix in suffixes:
            image.save(class_directory / f"{format_stem(index)}.{suffix}")
    return directory


def generate_tone(frequency: float, rate: int, seconds: float, channel_count: int = 1) -> np.ndarray:
    """Return a sine wave of amplitude 0.5, (frames, channel_count)."""
    times = np.arange(int(rate * seconds)) / rate
    return np.tile(0.5 * np.sin(2 * np.pi * frequency * times)[:, None], channel_count)


def write_audio_directory(duration_factor: float = 1) -> Path:
    """Write two classes of 8 tones in the layout of Speech Commands: 13 training, 2 test and 1 validation file."""
    directory = Path("clips")
    clip_formats = [(16_000, 1, 1)] * 4 + [(44_100, 1.5, 2), (8000, 0.5, 1)] * 2
    for class_name, frequency in (("low", 200), ("high", 900), ("_background_noise_", 50)):
        (directory / class_name).mkdir(parents=True)
        for index, (rate, seconds, channel_count) in enumerate(clip_formats):
            tone = generate_tone(frequency + index, rate, duration_factor * seconds, channel_count)
            soundfile.write(directory / class_name / f"{index}.wav", tone, rate)
    (directory / "testing_list.txt").write_text("low/0.wav\r\nhigh/0.wav\r\n")
    (directory / "validation_list.txt").write_text("low/1.wav\n")
    return directory
