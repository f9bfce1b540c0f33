"""The rules of a fold are inferred from its training rows alone."""

import numpy as np
import pytest

from daug_cli.advise.candidates import Candidate
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import Search
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring


def make_search(x, y):
    return Search(Scoring(Samples(x, y, "table")), MODELS["ridge"])


@pytest.mark.parametrize("scheme_name", ["pnl", "smote", "noise"])
def test_copies_do_not_depend_on_held_out_targets(scheme_name):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 90, (100, 3)).astype(float)
    y = x[:, :1] + x[:, 1:2]
    candidate = Candidate(scheme_name, (), 1, 0.5)
    search = make_search(x, y)
    fold, held_out_rows = search.build_folds()[0]
    perturbed_y = y.copy()
    perturbed_y[held_out_rows] += rng.integers(1, 9, (len(held_out_rows), 1))
    perturbed_search = make_search(x, perturbed_y)
    perturbed_fold, _ = perturbed_search.build_folds()[0]

    rows = search.draw_rows(fold, [candidate])
    perturbed_rows = perturbed_search.draw_rows(perturbed_fold, [candidate])

    assert [rule.kind for rule in perturbed_fold.context.rules.rules] == ["sum"]
    assert np.array_equal(rows.x, perturbed_rows.x)
    assert not search.allows_leave_one_out(candidate)
