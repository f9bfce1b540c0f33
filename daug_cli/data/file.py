"""`dataset=file`: a user's table, arrays, or directory of images or audio."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from daug_cli.core import progress
from daug_cli.data.dataset import TEST_FRACTION, Dataset, Source
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.settings import Count, Positive
lazy from daug_cli.data.splits.near_duplicates import add_near_duplicates
lazy from daug_cli.data.user import open_data


def _hold_out_last_period(data: Dataset, plan: SplitPlan) -> Dataset:
    """Return `data` with the latest `TEST_FRACTION` of its training rows, in the order of `plan`, as test rows."""
    periods = plan.cut_periods(np.array([1 - TEST_FRACTION]))
    train_indices = np.flatnonzero(periods == 0)
    test_indices = np.flatnonzero(periods == 1)
    return replace(
        data,
        train=data.train.take(train_indices),
        test=data.train.take(test_indices),
        split=plan.take(train_indices),
        test_split=plan.take(test_indices),
    )


class File(Source, ReadOptions):
    """The data at `path`, with optional test data at `test`."""

    path: Path
    test: Path | None = None
    size: Count = 64  # the maximum side of an image, in pixels
    rate: Count = 8000  # of audio, in hertz
    seconds: Positive | None = None  # the duration of a clip

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return the data with its split plan. Under a time split without test data, the latest rows are the test."""
        test_path = self.test.expanduser() if self.test else None
        user_data = open_data(self.path.expanduser(), self, test_path, self.size, self.rate, self.seconds)
        data = user_data.data
        plan = add_near_duplicates(user_data.plan_split(), data.train)
        progress.log_message(plan.format_description())
        if plan.kind == "time" and data.test is None:
            return _hold_out_last_period(data, plan)
        return replace(data, split=plan, test_split=user_data.plan_test_split(plan))
