"""The `--model` options of `advise`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name

from daug_cli.core.errors import DaugError
from daug_cli.evaluation.learners.base import Learner
from daug_cli.evaluation.learners.boosting import BoostingLearner
from daug_cli.evaluation.learners.forest import ForestLearner
from daug_cli.evaluation.learners.linear import LogisticLearner, RidgeLearner
from daug_cli.evaluation.learners.mlp import MlpLearner
from daug_cli.evaluation.learners.neighbours import NeighboursLearner
from daug_cli.evaluation.objectives import Objective
from daug_cli.features.extractor import IDENTITY_EXTRACTOR, FeatureExtractor, FeatureMapExtractor
from daug_cli.features.maps import RandomFourier
lazy from daug_cli.evaluation.learners.estimator import EstimatorLearner


@dataclass(frozen=True)
class GainPenalty:
    """Standard errors that are subtracted from an estimated gain. The upper end of its interval ignores them."""

    absolute: float  # for a gain in points
    relative: float  # for a gain in per cent


# These were set on the development sets of `make advice-study`.
NO_PENALTY = GainPenalty(absolute=0, relative=0)
LINEAR_PENALTY = GainPenalty(absolute=0.25, relative=1)
NETWORK_PENALTY = GainPenalty(absolute=1, relative=1)


@dataclass(frozen=True)
class AdviceModel:
    """A learner on the output of a feature extractor."""

    learner: Learner
    gain_penalty: GainPenalty
    extractor: FeatureExtractor = IDENTITY_EXTRACTOR
    is_linear: bool = False  # in the inputs, so that adding noise to them is equivalent to ridge

    def weights_classes(self, objective: Objective) -> bool:
        """Return whether every fit weights the classes. A user's estimator is used as given."""
        return objective.weights_classes and not self.learner.takes_original_rows


MODELS: Mapping[str, AdviceModel] = {
    "ridge": AdviceModel(RidgeLearner(), LINEAR_PENALTY, is_linear=True),
    "random_features": AdviceModel(RidgeLearner(), LINEAR_PENALTY, FeatureMapExtractor(RandomFourier(width=256))),
    "logistic": AdviceModel(LogisticLearner(), LINEAR_PENALTY, is_linear=True),
    "knn": AdviceModel(NeighboursLearner(), NO_PENALTY),
    "forest": AdviceModel(ForestLearner(), NO_PENALTY),
    "boosting": AdviceModel(BoostingLearner(), LINEAR_PENALTY),
    "mlp": AdviceModel(MlpLearner(), NETWORK_PENALTY),
}
POLICY_MODEL_NAMES = ("probe", "finetune", "cnn")  # for images and audio; see `advise.policies`


def load_estimator(name: str) -> object:
    """Return what `name`, of the form module:function, returns when called, or the estimator that it names."""
    try:
        target = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise DaugError(
            f"cannot load --model {name} ({error}); give module:function, with the module in the working directory "
            "or on PYTHONPATH"
        ) from error
    return target() if callable(target) else target


def resolve_model(model: object) -> AdviceModel:
    """Return the built-in model of that name, or the model for a scikit-learn estimator."""
    if not isinstance(model, str):
        return AdviceModel(EstimatorLearner(model), LINEAR_PENALTY)
    if model not in MODELS:
        raise DaugError(
            f"there is no model {model!r}; choose from {', '.join(MODELS)}, your own estimator, "
            f"or for images and audio {', '.join(POLICY_MODEL_NAMES)}"
        )
    return MODELS[model]
