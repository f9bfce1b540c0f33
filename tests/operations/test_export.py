"""The exported policy.py: the same copies as daug's, in any image mode, and without daug."""

import ast
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.stats import ks_2samp

from daug_cli.augment.generator import Context
from daug_cli.augment.policy import PolicyScheme
from daug_cli.data.dataset import Samples
from daug_cli.operations.export import format_audio_script, format_image_script
from daug_cli.operations.policy import OPERATIONS, build_policy

IMAGE_POLICY = build_policy("image", list(OPERATIONS["image"]))
AUDIO_POLICY = build_policy("audio", list(OPERATIONS["audio"]))
DRAW_COUNT = 400
TRAINING_SCRIPT = """
import pickle, sys
sys.modules["daug_cli"] = None
import torch
from PIL import Image
from sklearn.datasets import load_digits
from policy import build_transform

torch.manual_seed(0)
digits = load_digits()
images = [Image.fromarray((15 * image).astype("uint8")) for image in digits.images]
labels = torch.tensor(digits.target)
transform = pickle.loads(pickle.dumps(build_transform()))  # as a DataLoader's worker gets it
convert = lambda batch: torch.tensor([list(image.tobytes()) for image in batch]) / 255
network = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 10))
optimiser = torch.optim.SGD(network.parameters(), 0.2, 0.9)
for rows in torch.randint(1000, (80, 16)):
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(network(convert(transform(images[row]) for row in rows)), labels[rows]).backward()
    optimiser.step()
print(float((network(convert(images[1000:])).argmax(1) == labels[1000:]).float().mean()))
"""


def build_exported_transform(source):
    namespace = {}
    exec(source, namespace)
    return namespace["build_transform"]()


def make_pixels():
    return (np.linspace(0, 150, 24)[:, None] + np.random.default_rng(0).uniform(0, 100, (18, 24, 3))).astype(np.uint8)


def draw_evaluated_copies(samples, policy):
    draw = PolicyScheme(steps=policy).fit(samples, Context(0))
    return draw(np.zeros(DRAW_COUNT, int), np.random.default_rng(0)).x


def compute_min_p_value(first_copies, second_copies):
    """Return the smallest Kolmogorov-Smirnov p-value of five statistics of each copy."""
    statistics = []
    for copies in (first_copies, second_copies):
        x = np.reshape(copies, (DRAW_COUNT, -1)).astype(float)
        statistics.append([x.mean(1), x.std(1), abs(np.diff(x)).mean(1), x[:, 0], x[:, x.shape[1] // 3]])
    return ks_2samp(*np.round(statistics, 4), axis=1).pvalue.min()


def test_exported_images_have_the_evaluated_distribution():
    pixels = make_pixels()
    samples = Samples(pixels[None], np.zeros(1, int), "image", ("a",), 1 / 255)
    transform = build_exported_transform(format_image_script(IMAGE_POLICY, {}))
    torch.manual_seed(0)
    exported = np.array([transform(Image.fromarray(pixels)) for _ in range(DRAW_COUNT)])
    assert compute_min_p_value(exported, (255 * draw_evaluated_copies(samples, IMAGE_POLICY)).round()) > 0.002
    other_policy = [step for step in IMAGE_POLICY if step["operation"] != "grayscale"]
    assert compute_min_p_value(exported, (255 * draw_evaluated_copies(samples, other_policy)).round()) < 0.002


def test_exported_clips_have_the_evaluated_distribution():
    clip = np.sin(np.arange(1500, dtype=np.float32) ** 2 / 2000)
    samples = Samples(clip[None], np.zeros(1, int), "audio", ("a",), sample_rate=4000)
    transform = build_exported_transform(format_audio_script(AUDIO_POLICY, 4000))
    torch.manual_seed(0)
    exported = np.array([transform(torch.from_numpy(clip)) for _ in range(DRAW_COUNT)])
    assert compute_min_p_value(exported, draw_evaluated_copies(samples, AUDIO_POLICY)) > 0.002
    assert transform(torch.zeros(2, 700, dtype=torch.float64)).shape == (2, 700)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F"])
def test_exported_transform_keeps_mode_and_size(mode):
    image = Image.fromarray(make_pixels())
    image = Image.fromarray(make_pixels()[..., 0] * np.uint16(200)) if mode == "I;16" else image.convert(mode)
    transformed = build_exported_transform(format_image_script(IMAGE_POLICY, {"I;16": (0, 65_535)}))(image)
    assert (transformed.mode, transformed.size) == (mode, image.size)
    flip_policy = [{"operation": "horizontal_flip", "probability": 1, "strength": 1}]
    flipped = build_exported_transform(format_image_script(flip_policy, {}))(image)
    comparison_mode = "RGB" if mode == "P" else mode
    expected = np.asarray(image.convert(comparison_mode), float)[:, ::-1]
    assert np.allclose(np.asarray(flipped.convert(comparison_mode), float), expected, atol=1e-3)


def test_exported_source_parses_as_older_python():
    for source in (format_image_script(IMAGE_POLICY, {}), format_audio_script(AUDIO_POLICY, 8000)):
        assert "daug_cli" not in ast.unparse(ast.parse(source, feature_version=(3, 10)))


def test_exported_transform_trains_a_network_without_daug(tmp_path):
    (tmp_path / "policy.py").write_text(format_image_script(build_policy("image", ["rotation", "noise"]), {}))
    result = subprocess.run([sys.executable, "-c", TRAINING_SCRIPT], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) > 0.6


def test_palette_transparency_is_kept_and_fills_uncovered_pixels(run_command, tmp_path):
    image = Image.fromarray(np.pad(np.ones((8, 8), np.uint8), 4)).convert("P")
    image.putpalette([255, 255, 255, 20, 0, 0])
    (tmp_path / "icons/a").mkdir(parents=True)
    image.save("icons/a/0.png", transparency=0)
    transform = build_exported_transform(format_image_script(build_policy("image", ["trivial_augment"]), {}))
    torch.manual_seed(0)
    copies = [transform(Image.open("icons/a/0.png")) for _ in range(20)]
    assert run_command("augment icons --scheme trivial_augment --rows 20 -o more").code == 0
    copies += map(Image.open, (tmp_path / "more/a").glob("synthetic_*"))
    opaque_fractions = [np.asarray(copy.convert("RGBA"))[..., 3].mean() / 255 for copy in copies]
    assert np.allclose(opaque_fractions, 0.25, atol=0.03)


def test_channels_last_waveform_is_refused():
    with pytest.raises(ValueError, match="transpose"):
        build_exported_transform(format_audio_script(AUDIO_POLICY, 8000))(torch.zeros(100, 2))
