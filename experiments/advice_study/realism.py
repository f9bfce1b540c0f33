"""Whether new rows satisfy their table's rules, and how well a forest discriminates them from unseen real rows."""

import numpy as np
import pandas as pd

from daug_cli.augment.diagnostics import score_discriminator
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import subsample_stratified
from experiments.advice_study import datasets
from experiments.advice_study.augmenters import TRAIN_SIZE, generate_rows

DRAW_COUNT = 5
MAX_UNSEEN_ROW_COUNT = 400
SCHEMES = ("pnl", "smote", "noise")


def score_realism(dataset_name: str, draw_index: int) -> pd.DataFrame:
    """Return the rows of realism.csv for one draw, one for each scheme.

    For `auc_other_parents` the forest is tested on new rows that were generated from other real rows. For
    `auc_same_parents` it is trained on one half of the new rows and tested on the other half.
    """
    train, remaining = datasets.sample_train_test(dataset_name, TRAIN_SIZE, draw_index)
    rng = create_numpy_rng("realism", dataset_name, draw_index)
    other_indices = subsample_stratified(remaining.strata, TRAIN_SIZE, rng)
    unseen_indices = rng.permutation(datasets.find_unseen_indices(remaining, other_indices))[:MAX_UNSEEN_ROW_COUNT]
    real_train, real_test = map(remaining.take, np.array_split(unseen_indices, 2))
    rows = []
    for scheme in SCHEMES:
        first_rng = create_numpy_rng("realism", dataset_name, draw_index, "first")
        new_rows, rules = generate_rows(scheme, train, "proportional", first_rng)
        other_rng = create_numpy_rng("realism", dataset_name, draw_index)
        other_rows, _ = generate_rows(scheme, remaining.take(other_indices), "proportional", other_rng)
        shuffled = Samples(new_rows.x, new_rows.y, "table").take(rng.permutation(len(new_rows.y)))
        new_train = shuffled.take(slice(0, None, 2))
        new_test = shuffled.take(slice(1, None, 2))
        scores = {
            "scheme": scheme,
            "auc_other_parents": score_discriminator((real_train, new_rows), (real_test, other_rows)),
            "auc_same_parents": score_discriminator((real_train, new_train), (real_test, new_test)),
            "rule_count": len(rules.rules),
            "violation_count": rules.count_violations(new_rows.cells, new_rows.parents[:, 0]),
        }
        rows.append(datasets.describe_draw(dataset_name, draw_index) | scores)
    return pd.DataFrame(rows)


def list_jobs() -> list[tuple[str, int]]:
    """Return the arguments of `score_realism` for every tabular data set and draw."""
    table_names = [name for name, samples in datasets.load_datasets().items() if samples.kind == "table"]
    return [(name, draw_index) for name in table_names for draw_index in range(DRAW_COUNT)]
