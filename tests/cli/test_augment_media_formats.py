"""A new image or audio clip has its parent's format, size and scale."""

import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import ExifTags, Image, ImageOps

from daug_cli.core.files import write_output
from daug_cli.data.directories import open_directory

# Runs daug, and kills its process after the third image is saved.
FAULT_INJECTION_SCRIPT = """
import itertools, os, signal
from PIL import Image
original_save = Image.Image.save
save_counter = itertools.count(1)
def save_then_kill(*arguments, **options):
    original_save(*arguments, **options)
    if next(save_counter) >= 3:
        os.kill(os.getpid(), signal.SIGKILL)
Image.Image.save = save_then_kill
import daug_cli.__main__
"""
FILE_COUNT = 8
HIGH_DEPTH_DTYPES = {"F": np.float32, "I": np.int32, "I;16": np.uint16}  # by Pillow mode
EXIF_ROTATE_CLOCKWISE = 6


def generate_pattern(index, height=20, width=28, channel_count=1):
    """Return a smooth image in [0, 1], (height, width, channels)."""
    rows, columns, channels = np.indices((height, width, channel_count))
    return (1 + np.sin(6 * rows / height + index) * np.cos(5 * columns / width + 2 * index + channels)) / 2


def build_image(mode, index):
    """Return a pattern in a Pillow `mode`. In the mode "alpha only", the colour channels are constant."""
    if mode in HIGH_DEPTH_DTYPES:
        pixels = 100 + 3900 * generate_pattern(index)[..., 0]
        return Image.fromarray(pixels.astype(HIGH_DEPTH_DTYPES[mode]))
    if mode == "alpha only":
        pixels = np.dstack([np.full((20, 28, 3), 255), 255 * generate_pattern(index)])
        return Image.fromarray(pixels.astype(np.uint8))
    pixels = 255 * generate_pattern(index, channel_count=4)
    colour_image = Image.fromarray(pixels.astype(np.uint8)).convert("RGBA" if "A" in mode else "RGB")
    return colour_image.convert(mode)


def save_photograph(index, path):
    """Save a colour image without black pixels. Every third one is portrait, and the others are landscape."""
    height, width = (300, 400) if index % 3 else (400, 300)
    pixels = 55 + 145 * generate_pattern(index, height, width, channel_count=3)
    Image.fromarray(pixels.astype(np.uint8)).save(path)


def create_input_directory(suffix, save_file):
    """Create the directory `in` with two classes, calling `save_file(index, path)` for each file."""
    for index in range(FILE_COUNT):
        path = Path("in", "ab"[index % 2], f"{index}.{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        save_file(index, path)


def load_training_samples():
    return open_directory(Path("in")).load_samples(32, None)[0].train


def augment_directory(run_command, flags=""):
    """Return the path of each new file with that of its first parent."""
    result = run_command(f"augment in --rows {FILE_COUNT} -o out {flags}")
    assert result.code == 0, result
    new_rows = pd.read_csv("out/synthetic.csv").query("synthetic == 1")
    assert len(new_rows) == FILE_COUNT
    return [
        (Path("out", name), Path("out", parents.split("|")[0]))
        for name, parents in zip(new_rows.file, new_rows.parents, strict=True)
    ]


def read_pixels(image):
    return np.asarray(image.convert("RGB") if image.mode == "P" else image, float)


def read_audio_properties(path):
    info = soundfile.info(path)
    return info.format, info.subtype, info.samplerate, info.channels, info.frames


@pytest.mark.parametrize("scheme", ["standard", "mixup"])
@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("1", "png"),
        ("L", "png"),
        ("LA", "png"),
        ("P", "png"),
        ("RGBA", "png"),
        ("alpha only", "png"),
        ("I;16", "png"),
        ("F", "tif"),
        ("I", "tiff"),
        ("CMYK", "jpg"),
        ("RGB", "jfif"),
        ("RGB", "avif"),
        ("RGB", "webp"),
        ("P", "gif"),
    ],
)
def test_new_image_has_its_parents_format_mode_and_range(run_command, mode, suffix, scheme):
    create_input_directory(suffix, lambda index, path: build_image(mode, index).save(path))
    for new_path, parent_path in augment_directory(run_command, f"--scheme {scheme}"):
        assert new_path.suffix == parent_path.suffix
        with Image.open(new_path) as new_image, Image.open(parent_path) as parent_image:
            assert new_image.format == parent_image.format
            assert new_image.mode == parent_image.mode
            assert new_image.size == parent_image.size
            new_pixels = read_pixels(new_image)
            parent_pixels = read_pixels(parent_image)
        assert new_pixels.mean() == pytest.approx(parent_pixels.mean(), rel=0.25)
        assert new_pixels.std() > 0.3 * parent_pixels.std()
    assert load_training_samples().values().std() > 0.1


@pytest.mark.parametrize(
    ("suffix", "dtype", "max_value"), [("png", np.uint16, 60_000), ("tif", np.uint16, 4000), ("tif", np.float32, 7)]
)
def test_new_colour_image_has_its_parents_bit_depth(run_command, suffix, dtype, max_value):
    def save_image(index, path):
        pixels = (max_value * generate_pattern(index, channel_count=3)).astype(dtype)
        options = {"photometric": "rgb"} if suffix == "tif" else {}
        imagecodecs.imwrite(path, pixels, **options)

    create_input_directory(suffix, save_image)
    for new_path, _ in augment_directory(run_command):
        pixels = imagecodecs.imread(new_path)
        assert pixels.dtype == dtype
        assert pixels.shape == (20, 28, 3)
        assert 0.8 * max_value < pixels.max() <= max_value


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_new_image_has_exif_orientation_applied(run_command, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = EXIF_ROTATE_CLOCKWISE
    create_input_directory(suffix, lambda index, path: build_image("RGB", index).save(path, exif=exif))
    assert load_training_samples().x.shape[1:3] == (28, 20)
    for new_path, parent_path in augment_directory(run_command, "--scheme duplicate"):
        with Image.open(new_path) as new_image, Image.open(parent_path) as parent_image:
            assert new_image.size == (20, 28)
            expected_pixels = read_pixels(ImageOps.exif_transpose(parent_image))
            assert abs(read_pixels(new_image) - expected_pixels).mean() < 8


def test_multipage_image_is_rejected(run_failing_command):
    second_page = build_image("L", 9)
    create_input_directory("tif", lambda index, path: build_image("L", index).save(path, append_images=[second_page]))
    assert "a stack of 2 pages" in run_failing_command("augment in --rows 4 -o out")


@pytest.mark.parametrize("flags", ["", "--scheme pnl", "--scheme masking"])
def test_portrait_and_landscape_images_keep_their_sizes(run_command, flags):
    create_input_directory("jpg", save_photograph)
    for new_path, parent_path in augment_directory(run_command, flags):
        with Image.open(new_path) as new_image, Image.open(parent_path) as parent_image:
            assert new_image.format == "JPEG"
            assert new_image.size == parent_image.size
            assert np.quantile(new_image, 0.001) > 25  # no black corners


def test_written_noise_has_the_deviation_that_advice_evaluates(run_command):
    create_input_directory("png", save_photograph)
    differences = []
    for new_path, parent_path in augment_directory(run_command, "--scheme noise --set sigma=0.05"):
        with Image.open(new_path) as new_image, Image.open(parent_path) as parent_image:
            new_pixels = read_pixels(new_image.resize((32, 24)))
            parent_pixels = read_pixels(parent_image.resize((32, 24)))
        differences.append((new_pixels - parent_pixels) / 255)
    assert np.std(differences) == pytest.approx(0.05, rel=0.45)  # resampling twice smooths the noise


def test_peak_memory_does_not_grow_with_the_image_count(run_command):
    def measure_peak_memory(row_count):
        tracemalloc.start()
        result = run_command(f"augment in --rows {row_count} -o out --force")
        _, peak_byte_count = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert result.code == 0, result
        return peak_byte_count

    create_input_directory("png", save_photograph)
    assert run_command("augment in --rows 2 -o out").code == 0  # the first run also imports modules
    baseline_byte_count = measure_peak_memory(20)
    assert measure_peak_memory(200) < 1.5 * baseline_byte_count


@pytest.mark.parametrize("scheme", ["standard", "mixup", "noise --set sigma=0.01"])
@pytest.mark.parametrize(
    ("suffix", "options", "sample_rate", "channel_count", "amplitude"),
    [
        ("wav", {"subtype": "FLOAT"}, 16_000, 1, 3000),
        ("wav", {"subtype": "PCM_24"}, 44_100, 2, 0.5),
        ("flac", {}, 4000, 1, 0.5),
        ("opus", {"format": "OGG", "subtype": "OPUS"}, 48_000, 2, 0.5),
        ("mp3", {}, 22_050, 1, 0.5),
    ],
)
def test_new_clip_has_its_parents_format_and_scale(
    run_command, suffix, options, sample_rate, channel_count, amplitude, scheme
):
    def save_clip(index, path):
        frame_count = round(sample_rate * (0.4 + index / 20))
        times = np.arange(frame_count)[:, None] / sample_rate
        phases = 2 * np.pi * (200 + 30 * index) * times * np.arange(1, channel_count + 1)
        soundfile.write(path, amplitude * np.sin(phases), sample_rate, **options)

    create_input_directory(suffix, save_clip)
    amplitude_ratios = []
    for new_path, parent_path in augment_directory(run_command, f"--scheme {scheme}"):
        assert read_audio_properties(new_path) == read_audio_properties(parent_path)
        waveform, _ = soundfile.read(new_path)
        amplitude_ratios.append(abs(waveform).max() / amplitude)
    assert 0.4 < np.median(amplitude_ratios) < 1.3


def test_default_image_scheme_is_standard_and_test_files_are_only_copied(run_command):
    for directory in ("training_set/cat", "training_set/dog", "test_set/cat", "test_set/dog", "test_set/unlabelled"):
        Path("in", directory).mkdir(parents=True)
        build_image("RGB", len(directory)).save(f"in/{directory}/0.png")
    assert "by standard" in run_command("augment in --rows 4 -o out").out
    augmented_directories = {path.parent.as_posix() for path in Path("out").rglob("synthetic_*")}
    assert augmented_directories == {"out/training_set/cat", "out/training_set/dog"}
    assert len(list(Path("out/test_set").rglob("*.png"))) == 3


def test_rerun_removes_the_partial_output_of_a_killed_run(run_command):
    create_input_directory("png", lambda index, path: build_image("RGB", index).save(path))
    command = [sys.executable, "-c", FAULT_INJECTION_SCRIPT, "augment", "in", "--rows", "8", "-o", "out"]
    assert subprocess.run(command, capture_output=True, env=os.environ).returncode == -signal.SIGKILL
    assert len(list(Path().glob(".partial-*"))) == 1
    with write_output(Path("other")) as concurrent_output:
        concurrent_output.write_text("being written")
        augment_directory(run_command)
        assert concurrent_output.exists()
    assert list(Path().glob(".partial-*")) == []
