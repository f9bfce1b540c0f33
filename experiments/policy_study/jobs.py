"""The units of work of the policy study. Each returns plain data, and is saved as soon as it is done."""

import hashlib
import json
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

from daug_cli.advise.policies.options import PolicyOptions
from daug_cli.advise.policies.search import PolicySearch
from daug_cli.core.files import write_text
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.evaluation.metrics import compute_accuracy_terms
from daug_cli.evaluation.scoring import MetricOptions
from daug_cli.report.policy_summary import summarise_policy_result
from experiments.policy_study.datasets import load_study_set


def run_advice(set_name: str, label_seed: int | None = None, **options: object) -> dict:
    """Return the advice with no time limit. `label_seed` shuffles the labels. A probe also has test scores."""
    data = load_study_set(set_name)
    train = data.train
    if label_seed is not None:
        train = replace(train, y=create_numpy_rng("shuffled labels", label_seed).permutation(train.y))
    has_test = options["model_name"] == "probe" and label_seed is None and "scoring_size" not in options
    search = PolicySearch(PolicyOptions(**options), train.kind, math.inf)
    return summarise_policy_result(search.run(train, data.plan, MetricOptions(), data.test if has_test else None))


def run_training(set_name: str, policy: list[dict], seed: int, **options: object) -> dict:
    """Return the balanced test accuracy, in per cent, of a network that is trained on all the training rows."""
    data = load_study_set(set_name)
    trainer = PolicySearch(PolicyOptions(**options), data.train.kind, math.inf).build_trainer(data.train)
    probabilities = trainer.train_classifier(data.train, policy, trainer.full_step_count, ("study", seed))(data.test)
    _, balanced_terms = compute_accuracy_terms(data.test.y, probabilities)
    return {"accuracy": 100 * balanced_terms.mean()}


@dataclass(frozen=True, eq=False)
class Job:
    """A call of `run_advice` or, if `arguments` has a policy, of `run_training`."""

    directory: Path
    arguments: dict

    @property
    def path(self) -> Path:
        """The file of its result."""
        digest = hashlib.sha256(json.dumps(self.arguments, sort_keys=True).encode()).hexdigest()
        return self.directory / f"{self.arguments['set_name']}-{self.arguments['model_name']}-{digest[:12]}.json"

    def load_result(self) -> dict | None:
        """Return its result, or None if it has not run."""
        return json.loads(self.path.read_text(encoding="utf-8")) if self.path.exists() else None

    def run(self) -> None:
        """Compute and save its result."""
        start_time = time.monotonic()
        result = (run_training if "policy" in self.arguments else run_advice)(**self.arguments)
        write_text(
            self.path, json.dumps(result | {"arguments": self.arguments, "seconds": time.monotonic() - start_time})
        )
