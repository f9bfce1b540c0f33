"""Results that are built in memory, for the tests of the reporters."""

import pandas as pd

from daug_cli.experiment.plot_settings import PlotSettings
from daug_cli.experiment.results import Results
from daug_cli.experiment.row_types import collect_row_types, resolve_row_types


def build_results(records, swept_columns=(), arrays=None, kind="curves"):
    table = pd.DataFrame(records)
    return Results(
        table=table,
        row_types=resolve_row_types(table, collect_row_types(records)),
        arrays=arrays or {},
        plot=PlotSettings(kind=kind, metrics=["risk"]),
        swept_columns=list(swept_columns),
        notes=[],
        not_run={},
    )


def build_classifier_records(scheme, accuracies, **columns):
    """Return an untyped record for each repeat, as a plugin would. An accuracy of None is a diverged repeat."""
    shared_columns = {
        "dataset": "digits",
        "estimator": "plugin",
        "model": "mlp",
        "augment": scheme,
        "protocol": "paired",
        "rows": 100,
        "budget": "full",
        "majority_rate": 0.25,
        "test_share": 0.2,
    }
    records = []
    for repeat, accuracy in enumerate(accuracies):
        scores = {"diverged": int(accuracy is None), "accuracy": accuracy, "balanced_accuracy": accuracy}
        records.append(shared_columns | {"repeat": repeat} | scores | columns)
    return records


def build_ridge_record(**columns):
    """Return a simulated row without augmentation, apart from `columns`."""
    grid_point = {"n": 10, "p": 20, "aspect_ratio": 2.0, "ridge": 0.01, "alpha": 0.0, "copies": float("inf")}
    return {"dataset": "gaussian", "estimator": "monte_carlo", "trials": 5, "augment": "none"} | grid_point | columns
