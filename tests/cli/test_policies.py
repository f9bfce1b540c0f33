"""Policies through `daug advise`, `daug augment`, `daug run` and `compute_advice`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from PIL import Image
from sklearn.datasets import load_digits

import daug_cli
from daug_cli.advise.policies import networks
from daug_cli.core.errors import DaugError

FLIP_POLICY = "- {operation: horizontal_flip, probability: 1}\n"


def make_wedges(row_count=40, seed=0):
    """Return noisy images whose class is the side that is brighter, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(row_count) % 2
    slopes = (2 * labels - 1) * rng.uniform(5, 25, row_count)
    pixels = 128 + slopes[:, None, None] * np.linspace(-1, 1, 16) + rng.normal(0, 30, (row_count, 16, 16))
    return pixels.clip(0, 255).astype(np.uint8), labels


def write_images(directory, seed=0):
    for index, (pixels, label) in enumerate(zip(*make_wedges(seed=seed), strict=True)):
        Path(directory, str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"{directory}/{label}/{index}.png")


def write_clips(directory):
    rng = np.random.default_rng(0)
    for index in range(24):
        label = index % 2
        clip = 0.2 * np.sin(np.arange(2000) * (0.3 + 0.1 * label + rng.normal(0, 0.05))) + rng.normal(0, 0.02, 2000)
        Path(directory, str(label)).mkdir(parents=True, exist_ok=True)
        soundfile.write(f"{directory}/{label}/{label}_{'abcdef'[index // 4]}_{index}.wav", clip, 8000)


@pytest.fixture
def short_trainings(monkeypatch):
    monkeypatch.setattr(networks, "CNN_STEP_COUNT", 60)
    monkeypatch.setattr(networks, "FINETUNING_STEP_COUNT", 3)


def test_probe_is_the_default_and_rejects_a_flip_that_changes_the_class(run_command):
    write_images("photos")
    write_images("held", seed=1)
    result = run_command("advise photos --backbone random --test held -o out")
    assert result.code == 0
    assert "frozen random features, at 32 px; balanced accuracy" in result.out
    assert "horizontal_flip" in result.out.split("Harmful on this data:")[1].splitlines()[0]
    assert {path.name for path in Path("out").iterdir()} == {
        "advice.json",
        "advice.pdf",
        "advice.png",
        "policy.py",
        "policy.yaml",
    }
    advice = json.loads(Path("out/advice.json").read_text())
    assert advice["model"] == "probe"
    assert advice["policy"] == yaml.safe_load(Path("out/policy.yaml").read_text())
    assert all(set(step) == {"operation", "probability", "strength"} for step in advice["policy"])
    assert all(step["operation"] != "horizontal_flip" for entry in advice["ranking"] for step in entry["policy"])
    assert "trivial_augment" in [entry["name"] for entry in advice["ranking"]]
    assert advice["test_scores"]["baseline"] > 0.8

    in_memory = daug_cli.compute_advice("photos", backbone="random")
    assert (in_memory.policy, in_memory.gain) == (advice["policy"], advice["gain"])
    assert in_memory.build_transform()(Image.open("photos/0/0.png")).mode == "L"


@pytest.mark.usefixtures("unrendered_plots")
def test_turned_digits_get_quarter_turns_and_a_command_that_writes_them(run_command):
    digits = load_digits()
    rng = np.random.default_rng(0)
    images = [np.rot90(image, rng.integers(4)) / 16 for image in digits.images[:60]]
    np.savez("digits.npz", x=images, y=digits.target[:60])
    advice = json.loads(run_command("advise digits.npz --backbone random --json -o out").out)
    assert advice["verdict"] != "do not augment"
    assert "quarter_turn" in [step["operation"] for step in advice["policy"]]
    assert run_command(*shlex.split(advice["command"])[1:]).code == 0
    assert len(np.load("digits-augmented.npz")["x"]) == 60 * (1 + advice["best"]["copies"])


@pytest.mark.usefixtures("short_trainings", "unrendered_plots")
def test_network_advice_on_audio_holds_out_speakers_and_comes_from_trainings(run_command, monkeypatch):
    monkeypatch.setattr(networks, "BATCH_SIZE", 4)
    write_clips("clips")
    result = run_command("advise clips --model cnn --backbone random --time-limit 0.01 --json -o out")
    advice = json.loads(result.out)
    assert advice["split"]["kind"] == "group"
    assert advice["best"]["validation"] == "folds"
    assert advice["baseline"]["regularisation"] == {"steps": 1}
    assert (advice["verdict"], advice["reason"]) == ("may help", "the trainings were too short to tell")
    assert "cut each training to 1 of 40 steps" in advice["notes"][-1]
    assert "sample_rate=8000" in Path("out/policy.py").read_text()


@pytest.mark.usefixtures("short_trainings")
def test_networks_learn_from_images_in_memory(tiny_backbone):
    pixels, labels = make_wedges()
    pixels[labels == 1] //= 2
    advice = daug_cli.compute_advice(pixels, labels, "cnn", backbone="random", size=16)
    assert advice.metrics.baseline["balanced_accuracy"] > 0.9
    images = list(map(Image.fromarray, pixels[:20]))
    advice = daug_cli.compute_advice(images, labels[:20], "finetune", backbone=str(tiny_backbone), size=16)
    assert "fine-tuned, at 16 px" in repr(advice)
    assert advice.gain_low <= advice.gain <= advice.gain_high


def test_augment_applies_a_policy_file_at_full_depth(run_command):
    Path("scans/a").mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(100, 4000, (6, 9), np.uint16)
    Image.fromarray(pixels).save("scans/a/0.png")
    Path("policy.yaml").write_text(FLIP_POLICY + "- {Operation: Inversion, probability: 1}", encoding="utf-16")
    assert run_command("augment scans --policy policy.yaml --rows 1 -o more").code == 0
    assert np.array_equal(Image.open("more/a/synthetic_000000.png"), pixels.max() + pixels.min() - pixels[:, ::-1])


def test_a_louder_copy_is_not_clipped(run_command):
    Path("clips/a").mkdir(parents=True)
    tone = 0.9 * np.sin(np.arange(500) / 7)
    soundfile.write("clips/a/0.wav", tone, 8000)
    Path("policy.yaml").write_text("- {operation: gain, probability: 1, strength: 3}")
    assert run_command("augment clips --policy policy.yaml --rows 8 -o more").code == 0
    copies = np.array([soundfile.read(path)[0] for path in Path("more/a").glob("synthetic_*")])
    assert copies.max() > 0.99
    assert np.corrcoef(tone, copies).min() > 0.9999


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a list"),
        ("- {operation: flip}", "there is no operation 'flip'"),
        ("- {operation: zoom, probability: 50}", "step 1: probability=50"),
        ("- {operation: zoom, strength: 3}", "give at most 2"),
        ("- {operation: zoom, strenght: 1}", "did you mean strength"),
        ("- {operation: zoom}\n- {operation: gain}", "both image and audio"),
        ("- {operation: gain}", "is for audio data and this is image data"),
        ("- {operation: [", "not valid YAML"),
    ],
)
def test_bad_policy_is_refused(run_failing_command, text, message):
    np.savez("wedges.npz", x=make_wedges()[0], y=make_wedges()[1])
    Path("policy.yaml").write_text(text)
    assert message in run_failing_command("augment wedges.npz --policy policy.yaml --rows 1 -o more.npz")


def test_tables_are_refused(run_failing_command):
    pd.DataFrame({"a": np.sqrt(np.arange(20)), "y": np.arange(20) % 2}).to_csv("table.csv", index=False)
    assert "not a table" in run_failing_command("advise table.csv --target y --model cnn")
    assert "omit them" in run_failing_command("advise table.csv --target y --backbone random")
    assert "is for image or audio" in run_failing_command(
        "augment table.csv --target y --scheme trivial_augment --rows 1 -o a.csv"
    )


def test_clips_without_a_rate_are_refused():
    with pytest.raises(DaugError, match="clips with sample_rate="):
        daug_cli.compute_advice([np.zeros(100 + index) for index in range(20)], [0, 1] * 10)


def test_policy_works_under_every_estimator(run_experiment, run_failing_command):
    np.savez("wedges.npz", x=make_wedges(200)[0][:, :4], y=make_wedges(200)[1])
    Path("policy.yaml").write_text(FLIP_POLICY)
    common = "dataset=file dataset.path=wedges.npz augment=[none,policy] augment.policy.file=policy.yaml"
    table = run_experiment(f"{common} estimator=classifier model=mlp model.hidden=[] estimator.classifier.repeats=2")
    accuracies = table.groupby("augment").accuracy.mean()
    assert accuracies["policy"] < 0.25 < 0.75 < accuracies["none"]  # every training image has the other class
    ridge_options = "estimator=[equivalent,equivalent_local,leave_one_out,monte_carlo]"
    ridge_options += " grid.aspect_ratio=[1] grid.ridge=[0.1] sampling.draws=2000"
    table = run_experiment(f"{common} {ridge_options}")
    assert np.allclose(table.query("augment == 'policy'").groupby("estimator").risk.min(), 0.25, atol=0.06)
    assert table.query("augment == 'none'").risk.max() < 0.19

    Path("policy.yaml").write_text("- {operation: zoom}")
    assert "has changed" in run_failing_command(f"run {common} {ridge_options} out={table.attrs['run_directory']}")


def test_encoder_serves_ridge_probe_and_finetuning(run_experiment, run_failing_command, tiny_backbone):
    pixels, labels = make_wedges(60)
    pixels[labels == 1] //= 2
    np.savez("wedges.npz", x=pixels, y=labels)
    common = "dataset=file dataset.path=wedges.npz augment=[none,trivial_augment]"
    features = f"features=pretrained features.backbone={tiny_backbone} features.size=16"
    table = run_experiment(f"{common} {features} estimator=leave_one_out grid.ridge=[1e-6]")
    assert table.risk.min() < 0.1
    classifier = f"{common} estimator=classifier estimator.classifier.repeats=1 estimator.classifier.epochs=15"
    for options in (
        f"{features} model=mlp model.hidden=[]",
        f"model=pretrained model.backbone={tiny_backbone} model.size=16",
    ):
        table = run_experiment(f"{classifier} {options}")
        assert table.accuracy.max() > 0.9

    with (tiny_backbone / "config.json").open("a") as config_file:
        config_file.write("\n")
    assert "has changed" in run_failing_command(f"run {classifier} {options} out={table.attrs['run_directory']}")
