"""`daug augment` infers planted rules, and no scheme violates one."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.rules.planted_tables import (
    generate_dose_table,
    generate_planted_table,
    list_violated_rules,
    plant_date_order,
)

SCHEMES = [
    "pnl",
    "pnl --set reach=0",
    "pnl_paper",
    "guided",
    "smote",
    "mixup",
    "duplicate",
    "autoencoder --set epochs=2",
    "noise",
    "masking",
    "salt_pepper",
    "heteroskedastic",
    "mixture",
    "standard",
]


def augment_table(run_command, table, flags=""):
    """Return 300 new rows for `table`, and the command's standard output."""
    table.to_csv("in.csv", index=False)
    result = run_command(*shlex.split(f"augment in.csv --target y --rows 300 -o out.csv --force {flags}"))
    assert result.code == 0, result
    return pd.read_csv("out.csv").query("synthetic == 1"), result.out


@pytest.mark.parametrize("repeat_index", range(2))
@pytest.mark.parametrize("scheme", SCHEMES)
def test_scheme_satisfies_planted_rules(run_command, scheme, repeat_index):
    seed = 2 * SCHEMES.index(scheme) + repeat_index
    table, checks = generate_planted_table(seed, rule_count=6)
    new_rows, output = augment_table(run_command, table, f"--scheme {scheme}")
    assert list_violated_rules(checks, new_rows) == []
    assert "Rules kept: 300 of 300" in output


def test_new_rows_preserve_point_masses_missing_values_and_the_remaining_distribution(run_command):
    median_ratios = []
    deviation_ratios = []
    for seed in range(8):  # one table has only about 36 claims
        rng = np.random.default_rng(seed)
        has_claim = rng.random(300) < 0.12
        claims = np.where(has_claim, rng.lognormal(6, 0.7, 300).round(2), 0)
        is_missing = rng.random(300) < 0.58
        gaps = np.where(is_missing, np.nan, rng.normal(50, 10, 300).round(1))
        table = pd.DataFrame({"a": rng.normal(size=300).round(2), "claim": claims, "gap": gaps})
        new_rows, _ = augment_table(run_command, table.assign(y=rng.choice(["u", "v"], 300)))
        assert (new_rows.claim == 0).mean() == (claims == 0).mean()
        assert new_rows.gap.isna().mean() == is_missing.mean()
        deviation_ratios.append(new_rows.gap.std() / np.nanstd(gaps))
        median_ratios.append(new_rows.claim[new_rows.claim > 0].median() / np.median(claims[has_claim]))
    assert np.mean(deviation_ratios) == pytest.approx(1, abs=0.15)
    assert np.mean(median_ratios) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("scheme", ["pnl", "pnl --set reach=0", "smote", "noise"])
def test_rules_constrain_the_target(run_command, scheme):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, 90, (200, 3)), columns=["a", "b", "c"])
    new_rows, _ = augment_table(run_command, table.assign(y=table.a + table.b), f"--scheme {scheme}")
    assert (new_rows.y == new_rows.a + new_rows.b).all()

    censored_y = (table.a - 45 + rng.normal(0, 2, 200)).clip(0).round(2)
    new_rows, _ = augment_table(run_command, table.assign(y=censored_y), f"--scheme {scheme}")
    assert (new_rows.y == 0).mean() == pytest.approx((censored_y == 0).mean(), abs=0.05)
    assert np.std(new_rows.y - (new_rows.a - 45).clip(0)) < 6


def test_requirement_is_enforced(run_command):
    table = generate_dose_table()
    unconstrained_rows, _ = augment_table(run_command, table, "--scheme noise")
    assert (unconstrained_rows.dose > 5 * unconstrained_rows["body weight"]).mean() > 0.1
    new_rows, output = augment_table(run_command, table, "--scheme noise --require 'dose <= 5 * `body weight`'")
    assert (new_rows.dose <= 5 * new_rows["body weight"]).all()
    assert "[required]" in output


@pytest.mark.parametrize(
    ("expression", "expected_message"),
    [
        ("dose < 300", "real rows break the requirement"),
        ("dosage > 0", "cannot evaluate"),
        ("dose <", "cannot evaluate"),
        ("dose + 1", "not true or false"),
    ],
)
def test_invalid_requirement_is_rejected(run_failing_command, expression, expected_message):
    generate_dose_table().to_csv("in.csv", index=False)
    arguments = shlex.split(f"augment in.csv --target y --rows 9 -o out.csv --require '{expression}'")
    assert expected_message in run_failing_command(*arguments)
    assert not Path("out.csv").exists()


def generate_date_order_table():
    rng = np.random.default_rng(0)
    columns, check_rows = plant_date_order(rng, 100)
    return pd.DataFrame(columns).assign(y=rng.choice(["u", "v"], 100)), check_rows


@pytest.mark.parametrize("name", ["order:start,end", "order", "all"])
def test_ignored_rule_is_not_enforced(run_command, name):
    table, check_rows = generate_date_order_table()
    new_rows, _ = augment_table(run_command, table, f"--scheme noise --ignore-rule {name}")
    assert check_rows(new_rows).mean() < 0.8


def test_unknown_rule_name_is_rejected_with_a_valid_example(run_failing_command):
    table, _ = generate_date_order_table()
    table.to_csv("in.csv", index=False)
    assert "order:start,end" in run_failing_command("augment in.csv --target y --rows 9 -o out.csv --ignore-rule ordr")
