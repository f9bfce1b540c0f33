"""The gain of each scheme's defaults for scikit-learn's untuned models, at 50 rows plus 200 new ones."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, neural_network

from daug_cli.augment.generator import AllocationStrategy, Context, NewRows, select_anchors
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.preprocessing import SummaryPreprocessor
from daug_cli.evaluation.scoring import Scoring
from daug_cli.features.extractor import IDENTITY_EXTRACTOR
from daug_cli.rules.inference import infer_rules
from daug_cli.rules.rule_set import RuleSet
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES
from experiments.advice_study import datasets

TRAIN_SIZE = 50
NEW_ROW_COUNT = 200
DRAW_COUNT = 10
CLASSIFIERS = {
    "linear": linear_model.LogisticRegression,
    "knn": neighbors.KNeighborsClassifier,
    "forest": partial(ensemble.RandomForestClassifier, random_state=0),
    "mlp": partial(neural_network.MLPClassifier, random_state=0),
}
REGRESSORS = {
    "linear": linear_model.Ridge,
    "knn": neighbors.KNeighborsRegressor,
    "forest": partial(ensemble.RandomForestRegressor, random_state=0),
    "mlp": partial(neural_network.MLPRegressor, random_state=0),
}
SCHEMES_BY_STRATEGY: dict[AllocationStrategy, tuple[str, ...]] = {
    "proportional": ("pnl", "pnl reach=0", "smote", "noise", "duplicate"),
    "balance": ("pnl", "pnl reach=0", "smote", "duplicate"),
}


@dataclass(frozen=True)
class ModelRisk:
    """A test error rate, or a mean squared error on standardised targets."""

    weighted: float  # each class has the same total weight
    unweighted: float


def _compute_model_risks(x: np.ndarray, y: np.ndarray, train: Samples, test: Samples) -> dict[str, ModelRisk]:
    """Fit each model to `x`, (rows, *sample shape), and `y`, both scaled as `train`, and score it on `test`."""
    # The inputs are those of `advise`. The identity extractor draws nothing from its generator.
    preprocessor = SummaryPreprocessor(train, IDENTITY_EXTRACTOR, create_numpy_rng("features"))
    inputs, _ = preprocessor.encode_values(x)
    test_inputs, _ = preprocessor.encode_values(test.values())
    test_y = test.y
    if not train.classes:
        y = (y[:, 0] - train.y.mean()) / train.y.std()
        test_y = (test_y[:, 0] - train.y.mean()) / train.y.std()
    model_factories = CLASSIFIERS if train.classes else REGRESSORS
    risks = {}
    for model_name, build_model in model_factories.items():
        with warnings.catch_warnings(action="ignore"):  # untuned models often stop before they converge
            predictions = build_model().fit(inputs, y).predict(test_inputs)
        losses = predictions != test_y if train.classes else (predictions - test_y) ** 2
        risks[model_name] = ModelRisk(losses @ test.class_weights, losses.mean())
    return risks


def generate_rows(
    scheme: str, train: Samples, strategy: AllocationStrategy, rng: np.random.Generator
) -> tuple[NewRows, RuleSet | None]:
    """Return `NEW_ROW_COUNT` rows as `daug augment` generates them, and, for a table, the rules that they satisfy.

    `scheme` is a name followed by key=value settings, separated by spaces.
    """
    scheme_name, *assignments = scheme.split()
    augmenter = BUILT_IN_SCHEMES.build_augmenter(scheme_name, assignments)
    rules = infer_rules(train) if train.kind == "table" else None
    draw_rows = fit_valid_rows(augmenter, train, Context(rules=rules))
    anchors = select_anchors(train, NEW_ROW_COUNT, strategy, rng)
    return draw_rows(anchors, rng), rules


def score_augmenters(dataset_name: str, draw_index: int) -> pd.DataFrame:
    """Return the rows of augmenters.csv for one draw: one for each allocation strategy, scheme and model."""
    raw_train, raw_test = datasets.sample_train_test(dataset_name, TRAIN_SIZE, draw_index)
    train = raw_train.impute_missing_values()
    test = raw_test.impute_missing_values(raw_train)
    scoring = Scoring(train)
    baseline_risks = _compute_model_risks(train.values(), train.y, train, test)
    strategies = list(SCHEMES_BY_STRATEGY) if train.classes else ["proportional"]
    rows = []
    for strategy in strategies:
        for scheme in SCHEMES_BY_STRATEGY[strategy]:
            rng = create_numpy_rng("augmenters", dataset_name, draw_index)
            new_rows, _ = generate_rows(scheme, raw_train, strategy, rng)
            new_samples = Samples(new_rows.x, new_rows.y, train.kind).impute_missing_values(train)
            x = np.concatenate([train.values(), new_samples.x])
            y = np.concatenate([train.y, new_rows.y])
            for model_name, risk in _compute_model_risks(x, y, train, test).items():
                baseline_risk = baseline_risks[model_name]
                scores = {
                    "allotment": strategy,
                    "scheme": scheme,
                    "model": model_name,
                    "gain": scoring.objective.compute_gain(baseline_risk.weighted, risk.weighted),
                    "plain": scoring.objective.compute_gain(baseline_risk.unweighted, risk.unweighted),
                }
                rows.append(datasets.describe_draw(dataset_name, draw_index) | scores)
    return pd.DataFrame(rows)


def list_jobs() -> list[tuple[str, int]]:
    """Return the arguments of `score_augmenters` for every data set and draw."""
    return [(name, draw_index) for name in datasets.load_datasets() for draw_index in range(DRAW_COUNT)]
