"""Reading directories of images and audio."""

import numpy as np
import pytest
from PIL import Image

from daug_cli.core.errors import DaugError
from daug_cli.data.directories import open_directory
from tests.data.media_files import generate_tone, write_audio_directory, write_image_directory


def test_images_of_mixed_size_and_mode_are_converted():
    directory = write_image_directory()
    Image.new("L", (50, 70), 100).save(directory / "dark/a.JPG")
    Image.fromarray(np.full((8, 12), 100 * 257, np.uint16)).save(directory / "dark/b.png")
    Image.new("RGBA", (5, 5), (0, 0, 0, 155)).save(directory / "dark/c.png")
    (directory / "dark/Thumbs.db").touch()
    (directory / "dark/._a.png").touch()
    link_target = (directory / "dark").rename("elsewhere")
    (directory / "dark").symlink_to(link_target.absolute())
    data, _ = open_directory(directory).load_samples(64, None)
    assert data.train.x.shape == (15, 8, 12, 3)
    assert (data.train.x[-3:] == 100).all()
    assert "2 of 15 images were resized" in data.notes[0]
    assert "Thumbs.db" in data.notes[1]


def test_images_are_labelled_by_their_subdirectory():
    data, _ = open_directory(write_image_directory()).load_samples(64, None)
    is_dark = data.train.x.mean((1, 2, 3)) < 100
    class_names = np.array(data.train.classes)[data.train.y]
    assert list(class_names) == list(np.where(is_dark, "dark", "$light$"))


def test_truncated_image_error_names_the_file():
    directory = write_image_directory()
    (directory / "dark/d.png").write_bytes((directory / "dark/0.png").read_bytes()[:80])
    with pytest.raises(DaugError, match=r"d\.png cannot be read"):
        open_directory(directory).load_samples(64, None)


def test_clips_of_mixed_length_rate_and_channels_are_converted():
    data, _ = open_directory(write_audio_directory()).load_samples(64, rate=4000, seconds=1)
    assert data.train.classes == ("high", "low")
    assert len(data.train) == 13
    assert len(data.test) == 2
    peak_frequencies = abs(np.fft.rfft(data.train.x[:7])).argmax(1)
    assert list(peak_frequencies) == list(range(901, 908))
    assert data.train.x[3, 100:-100] == pytest.approx(generate_tone(904, 4000, 1)[100:-100, 0], abs=2e-3)
