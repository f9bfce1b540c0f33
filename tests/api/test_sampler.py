"""`PNL` enforces a table's rules, and validates its parameters and targets."""

import numpy as np
import pytest

from daug_cli import PNL
from daug_cli.core.errors import DaugError
from tests.rules.planted_tables import PLANT_FUNCTIONS, generate_dose_table, generate_planted_table, list_violated_rules


@pytest.mark.parametrize(("seed", "task"), [(0, "classification"), (1, "regression")])
def test_sampler_satisfies_every_rule_and_generates_new_values(seed, task):
    table, checks = generate_planted_table(seed, len(PLANT_FUNCTIONS))
    y = table.pop("y")
    sampler = PNL(n_samples=300, random_state=0, task=task)
    resampled_table, _ = sampler.fit_resample(table, y)
    new_rows = resampled_table[len(table) :]
    assert list_violated_rules(checks, new_rows) == []
    anchor_rows = table.iloc[sampler.parents_[:, 0]]
    for name in ("net", "sand", "price", "low", "signal"):
        assert (new_rows[name].to_numpy() != anchor_rows[name].to_numpy()).mean() > 0.6, name


def test_sampler_enforces_and_lists_a_requirement():
    table = generate_dose_table()
    y = table.pop("y")
    sampler = PNL(n_samples=200, random_state=0, require="dose <= 5 * `body weight`")
    resampled_table, _ = sampler.fit_resample(table, y)
    assert (resampled_table.dose <= 5 * resampled_table["body weight"]).all()
    assert "dose <= 5 * `body weight`" in sampler.rules_.values()


def test_sampler_rejects_a_missing_label():
    table = generate_dose_table()
    y = table.pop("y")
    with pytest.raises(DaugError, match="row 3 of y"):
        PNL().fit_resample(table, y.where(y.index != 3))


@pytest.mark.parametrize("method", [PNL.fit, PNL.fit_resample])
@pytest.mark.parametrize(
    ("name", "value"),
    [("n_samples", -1), ("n_samples", 1.5), ("task", "ranking"), ("sampling_strategy", None), ("random_state", "a")],
)
def test_invalid_parameter_raises_both_value_error_and_type_error(method, name, value):
    with pytest.raises(ValueError, match=name) as error_info:
        method(PNL(**{name: value}), np.eye(6), np.arange(6) % 2)
    assert isinstance(error_info.value, TypeError)
