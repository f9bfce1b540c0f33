"""New rows of a DataFrame have its dtypes."""

import numpy as np
import pandas as pd

from daug_cli import PNL
from tests.rules.planted_tables import sample_dates

ROW_COUNT = 90


def generate_mixed_frame():
    """Return a frame with a column of each supported dtype, and an index that does not start at 0."""
    rng = np.random.default_rng(0)
    dates = pd.Series(sample_dates(rng, ROW_COUNT))
    is_observed = rng.random(ROW_COUNT) > 0.2
    columns = {
        "id": np.arange(ROW_COUNT),
        "float32": rng.normal(size=ROW_COUNT).astype(np.float32),
        "nullable": pd.Series(rng.integers(99, size=ROW_COUNT), dtype="Int16").where(is_observed),
        "uint64": rng.integers(2**63, 2**64, ROW_COUNT, np.uint64),
        "flag": rng.random(ROW_COUNT) > 0.5,
        "nullable flag": pd.Series(rng.random(ROW_COUNT) > 0.5, dtype="boolean").where(is_observed),
        "string": pd.Series(rng.choice(["NA", "a", "b"], ROW_COUNT)).where(is_observed),
        "object": pd.Series(rng.choice(["x", "y"], ROW_COUNT), dtype=object),
        "ordered": pd.Categorical(rng.choice(["low", "high"], ROW_COUNT), ["low", "unused", "high"], ordered=True),
        "date": dates.where(is_observed),
        "zoned": dates.sample(frac=1, random_state=0, ignore_index=True).dt.tz_localize("Europe/Paris"),
        "date object": dates.sample(frac=1, random_state=1, ignore_index=True).dt.date,
        "duration": pd.to_timedelta(rng.integers(9000, size=ROW_COUNT), "s"),
        "empty": np.nan,
    }
    return pd.DataFrame(columns).set_axis(np.arange(ROW_COUNT) + 500)


def test_sampler_preserves_dtypes():
    frame = generate_mixed_frame()
    y = pd.Series(pd.Categorical(["u"] * 70 + ["v"] * 20), frame.index, name="label")
    resampled_frame, resampled_y = PNL(random_state=0).fit_resample(frame, y)
    pd.testing.assert_frame_equal(resampled_frame[:ROW_COUNT], frame.reset_index(drop=True))
    assert resampled_y.dtype == y.dtype
    assert list(resampled_y[ROW_COUNT:]) == ["v"] * 50

    new_rows = resampled_frame[ROW_COUNT:]
    assert new_rows.string.dropna().isin(frame.string).all()
    assert new_rows.nullable.isna().equals(new_rows.date.isna())
    assert (new_rows.zoned.dt.hour == 0).all()
    assert new_rows.uint64.between(frame.uint64.min(), frame.uint64.max()).all()
    for name in ("float32", "date", "zoned", "date object", "duration"):
        is_new_value = ~new_rows[name].dropna().isin(frame[name])
        assert is_new_value.mean() > 0.4, name
