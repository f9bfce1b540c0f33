"""The schemes, strengths and amounts that `advise` evaluates."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from daug_cli.advise.models import AdviceModel
from daug_cli.augment.generator import count_balancing_rows, select_anchors
from daug_cli.data.dataset import Kind, Samples
from daug_cli.evaluation.scoring import Scoring
from daug_cli.scheme_catalog import SchemeCatalog, format_assignments

type ParameterGrids = Mapping[str, list[dict[str, object]]]  # each scheme's settings, from weak to strong

COMMON_GRIDS: ParameterGrids = {
    "duplicate": [{}],
    "smote": [{"k": 3}, {"k": 10}],
    "mixup": [{"beta": 0.4}, {"beta": 2}],
}
MEDIA_GRIDS: ParameterGrids = {"pnl": [{"partners": 3}, {"partners": 15}], "masking": [{"keep": 0.9}, {"keep": 0.7}]}
GRIDS_BY_KIND: Mapping[Kind, ParameterGrids] = {
    "table": {  # stronger masking or noise was selected by chance more often than it helped
        "pnl": [{"reach": 0}, {"reach": 1}],
        "guided": [{"reach": 0.3}, {"reach": 1}],
        "masking": [{"keep": 0.95}, {"keep": 0.85}],
        "noise": [{"sigma": 0.15}, {"sigma": 0.3}],
    },
    "image": {
        **MEDIA_GRIDS,
        "noise": [{"sigma": 0.05}, {"sigma": 0.2}],
        "standard": [{"rotation": 5, "shift": 0.04, "scale": 0.04, "shear": 3}, {"rotation": 15}],
    },
    "audio": {
        **MEDIA_GRIDS,
        "noise": [{"sigma": 0.002}, {"sigma": 0.02}],
        "standard": [{"mask": 0.05}, {"mask": 0.15}],
    },
}
# Amounts are pairs of the copy count and α, the copies' total weight.
EQUAL_WEIGHT_AMOUNTS = ((1, 0.5), (4, 0.8))  # a new row has the weight of an original
LOW_WEIGHT_AMOUNT = (4, 0.5)
BALANCING_GRIDS: ParameterGrids = {"duplicate": [{}], "smote": [{"k": 5}], "pnl": [{}]}
MIN_IMBALANCE_RATIO = 1.5  # of the largest class to the smallest, from which rebalancing is a candidate

# New rows for each real one, or as many as equalise the classes; or one of the two rivals that need no new rows.
type Method = Literal["copies", "balance", "class_weights", "threshold"]


@dataclass(frozen=True)
class Candidate:
    """A scheme at one strength and one amount."""

    name: str = "none"
    assignments: tuple[str, ...] = ()  # each key=value, with the value in JSON; the strength is first
    copy_count: int = 0
    alpha: float = 0.0
    is_control: bool = False  # shown, but never recommended
    method: Method = "copies"

    @property
    def is_rival(self) -> bool:
        """Whether it changes the training or the decision in place of adding rows."""
        return self.method in ("class_weights", "threshold")

    @property
    def is_recommendable(self) -> bool:
        """Whether it is an augmentation that the verdict may recommend."""
        return self.copy_count > 0 and not self.is_control

    @property
    def role(self) -> str:
        """`rival` or `control` if it is one, and otherwise the empty string."""
        if self.is_rival:
            return "rival"
        return "control" if self.is_control else ""

    @property
    def scheme_name(self) -> str:
        """The `augment` option that draws its rows."""
        return "none" if self.is_rival else self.name

    def select_anchors(self, train: Samples, rng: np.random.Generator) -> np.ndarray:
        """Return the anchors, (new rows,), of the rows that it adds to `train`."""
        if self.method == "balance":
            return select_anchors(train, count_balancing_rows(train), "balance", rng)
        return np.tile(np.arange(len(train)), self.copy_count)

    @property
    def settings(self) -> dict[str, object]:
        """`assignments` as a mapping."""
        pairs = (assignment.split("=", 1) for assignment in self.assignments)
        return {key: json.loads(value) for key, value in pairs}

    @property
    def family(self) -> Candidate:
        """The scheme at this strength, without the amount."""
        return Candidate(self.name, self.assignments, method=self.method)

    @property
    def row_weight(self) -> float:
        """The weight of a new row, relative to an original's."""
        return round(self.alpha / (1 - self.alpha) / self.copy_count, 6)

    @property
    def label(self) -> str:
        """The name, the strength and the amount."""
        label = " ".join([self.name, *self.assignments[:1]])
        if self.method == "balance":
            return f"{label}, to equal class sizes"
        if not self.copy_count:
            return label
        noun = "copy" if self.copy_count == 1 else "copies"
        return f"{label}, {self.copy_count} {noun}, α={self.alpha:g}"


BASELINE = Candidate()


def _list_rebalancing_candidates(scoring: Scoring, model: AdviceModel) -> list[Candidate]:
    """Return rebalancing and its rivals, if the classes are unequal and the baseline does not already weight them.

    The rivals are first, because a time limit can stop the search at the first recommendable candidate.
    """
    objective = scoring.objective
    class_sizes = np.unique(scoring.samples.strata, return_counts=True)[1]
    if model.weights_classes(objective) or class_sizes.max() < MIN_IMBALANCE_RATIO * class_sizes.min():
        return []
    candidates = []
    if model.learner.accepts_weights:
        candidates.append(Candidate("class_weights", is_control=True, method="class_weights"))
    has_threshold = len(scoring.samples.classes) == 2 and model.learner.response == "probabilities"
    if has_threshold and objective.required_response == "predictions":
        candidates.append(Candidate("threshold", is_control=True, method="threshold"))
    for name, (settings,) in BALANCING_GRIDS.items():
        candidates.append(Candidate(name, format_assignments(settings), 1, 0.5, name == "duplicate", "balance"))
    return candidates


def list_candidates(scoring: Scoring, model: AdviceModel, catalog: SchemeCatalog) -> list[Candidate]:
    """Return any rebalancing candidates, the other built-in ones, and the plugins of `catalog`, family by family."""
    kind = scoring.samples.kind
    plugin_grids = {name: catalog.list_swept_settings(name) for name in catalog.plugin_names}
    amounts = list(EQUAL_WEIGHT_AMOUNTS)
    if model.learner.is_fast:
        amounts.append(LOW_WEIGHT_AMOUNT)
    candidates = _list_rebalancing_candidates(scoring, model)
    for name, grid in {**COMMON_GRIDS, **GRIDS_BY_KIND[kind], **plugin_grids}.items():
        is_control = name == "duplicate" or (name == "noise" and model.is_linear)
        for settings in grid:
            assignments = format_assignments(settings)
            candidates += [Candidate(name, assignments, count, alpha, is_control) for count, alpha in amounts]
    return candidates
