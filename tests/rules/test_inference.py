"""No rule is inferred without evidence."""

import numpy as np
import pandas as pd

from daug_cli.data.dataset import Samples
from daug_cli.rules.inference import infer_rules
from experiments.advice_study import chance


def list_rule_kinds(x, y):
    return [rule.kind for rule in infer_rules(Samples(x, y, "table")).rules]


def test_independent_columns_rarely_get_a_rule_or_a_non_random_split():
    results = pd.DataFrame(chance.score_table("independent columns", index) for index in range(1000, 1080))
    assert (results.rules != "").mean() <= 0.05
    assert (results.split == "random").mean() >= 0.95


def test_product_is_inferred_only_if_it_holds_in_rows_with_zero_factors():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(1, 50, (200, 2)), rng.choice([0, 1, 2], 200)])
    partial_products = x[:, :1] * x[:, 1:2]
    assert "product" in list_rule_kinds(x, partial_products * x[:, 2:])
    assert "product" not in list_rule_kinds(x, partial_products * np.maximum(x[:, 2:], 1))


def test_duplicate_rows_are_not_evidence():
    rng = np.random.default_rng(0)
    samples = Samples(rng.normal(size=(50, 6)).round(2), rng.integers(2, size=50), "table", ("a", "b"))
    assert infer_rules(samples.take(np.arange(200) % 50)).rules == []
