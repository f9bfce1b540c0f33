"""The data sets of the policy study, each with 300 training samples and its own test samples."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from daug_cli.api.policy_advice import MAX_SAMPLE_RATE
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.audio import find_usual_rate
from daug_cli.data.dataset import Samples
from daug_cli.data.directories import open_directory
from daug_cli.data.sampling import subsample_stratified
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.splits.file_names import plan_pattern_split
from daug_cli.data.splits.selection import plan_random_split
from experiments.named import DATA_DIRECTORY, load_named_dataset

DEVELOPMENT_SETS = ("cifar10", "eurosat", "sign_digits", "spoken_digits")
HELD_OUT_SETS = ("flowers", "mnist", "speech_commands")  # nothing is tuned on these
AUDIO_SETS = {  # the directory, and the pattern of the speaker in a file's name
    "spoken_digits": ("audio/spoken_digits", "^[^_]*_([^_]*)"),
    "speech_commands": ("speech_commands_subset", "^([^_]*)"),
}
TRAIN_ROW_COUNT = 300
MAX_TEST_ROW_COUNT = 1000
MAX_IMAGE_SIDE = 160


@dataclass(frozen=True, eq=False)
class StudySet:
    """Training samples with their split, and test samples from other speakers or photographs."""

    train: Samples
    plan: SplitPlan
    test: Samples


def _sample_rows(samples: Samples, row_count: int, name: str) -> np.ndarray:
    return subsample_stratified(samples.y, min(row_count, len(samples)), create_numpy_rng("policy study", name))


def _load_audio_set(name: str) -> StudySet:
    relative_path, pattern = AUDIO_SETS[name]
    directory = open_directory(DATA_DIRECTORY / relative_path)
    data, _ = directory.load_samples(0, min(find_usual_rate(directory.train_paths), MAX_SAMPLE_RATE))
    train = data.train
    test = data.test
    plan = plan_pattern_split(directory.train_paths, directory.path, pattern)
    if test is None:  # of six speakers, `advise` needs five
        is_test_row = plan.groups == plan.groups.max()
        test = train.take(is_test_row)
        train = train.take(~is_test_row)
        plan = plan.take(np.flatnonzero(~is_test_row))
    rows = _sample_rows(train, TRAIN_ROW_COUNT, name)
    return StudySet(train.take(rows), plan.take(rows), test)


@cache
def load_study_set(name: str) -> StudySet:
    """Return the set `name`."""
    if name in AUDIO_SETS:
        return _load_audio_set(name)
    if name == "cifar10":
        data = load_named_dataset(name, path=DATA_DIRECTORY / "cifar10_subset.npz")
    elif name == "mnist":
        data = load_named_dataset(name)
    else:
        data, _ = open_directory(DATA_DIRECTORY / "images" / name).load_samples(MAX_IMAGE_SIDE, None)
    train = data.train.take(_sample_rows(data.train, TRAIN_ROW_COUNT, name))
    test = data.test.take(_sample_rows(data.test, MAX_TEST_ROW_COUNT, name))
    return StudySet(train, plan_random_split(len(train), "no ids"), test)
