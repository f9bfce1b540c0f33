"""Policies: the operations' names and defaults, validation, and the YAML format. It does not import torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import ValidationError

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind
from daug_cli.settings import Fraction, Positive, Settings, convert_validation_error

type Policy = list[dict]  # steps with the keys `operation`, `probability` and `strength`

TRIVIAL_AUGMENT = "trivial_augment"
MAX_STEP_COUNT = 100


@dataclass(frozen=True)
class OperationLimits:
    """An operation's default probability, and its largest strength. The default strength is 1."""

    probability: float
    max_strength: float = 2


# In the order in which a policy that `advise` builds applies them.
OPERATIONS: Mapping[Kind, Mapping[str, OperationLimits]] = {
    "image": {
        "horizontal_flip": OperationLimits(0.5, 1),
        "vertical_flip": OperationLimits(0.5, 1),
        "quarter_turn": OperationLimits(0.75, 1),
        "rotation": OperationLimits(0.6, 9),
        "translation": OperationLimits(0.8, 4),
        "zoom": OperationLimits(0.6),
        "shear": OperationLimits(0.5),
        TRIVIAL_AUGMENT: OperationLimits(1, 1),
        "brightness_contrast": OperationLimits(0.5),
        "hue_saturation": OperationLimits(0.5),
        "grayscale": OperationLimits(0.2, 1),
        "inversion": OperationLimits(0.25, 1),
        "blur": OperationLimits(0.3),
        "noise": OperationLimits(0.3),
        "cutout": OperationLimits(0.4),
    },
    "audio": {
        "time_shift": OperationLimits(0.8, 4),
        "speed": OperationLimits(0.6, 4),
        "pitch": OperationLimits(0.3, 4),
        TRIVIAL_AUGMENT: OperationLimits(1, 1),
        "gain": OperationLimits(0.6, 4),
        "reverberation": OperationLimits(0.3, 4),
        "background_noise": OperationLimits(0.5, 4),
        "filter": OperationLimits(0.4),
        "time_mask": OperationLimits(0.5, 4),
        "frequency_mask": OperationLimits(0.5, 4),
    },
}


class Step(Settings):
    """One entry of a policy, as a user writes it."""

    operation: str
    probability: Fraction | None = None
    strength: Positive = 1.0


def list_policy_kinds(policy: Policy) -> tuple[Kind, ...]:
    """Return the kinds of data that have every operation of `policy`."""
    return tuple(kind for kind, names in OPERATIONS.items() if all(step["operation"] in names for step in policy))


def _parse_step(entry: object, location: str) -> dict:
    if not isinstance(entry, dict):
        raise DaugError(f"{location} is {str(entry)[:40]!r}; write it as {{operation: zoom, probability: 0.5}}")
    try:
        step = Step.model_validate({str(key).lower(): value for key, value in entry.items()})
    except ValidationError as error:
        raise DaugError(f"{location}: {convert_validation_error(error, '', list(Step.model_fields))}") from error
    known_operations = {**OPERATIONS["image"], **OPERATIONS["audio"]}
    name = step.operation.lower()
    if name not in known_operations:
        raise DaugError(f"{location}: there is no operation {name!r}; choose from {', '.join(known_operations)}")
    limits = known_operations[name]
    if step.strength > limits.max_strength:
        raise DaugError(
            f"{location}: strength={step.strength:g} is too large for {name}; give at most {limits.max_strength:g}"
        )
    probability = limits.probability if step.probability is None else step.probability
    return {"operation": name, "probability": float(probability), "strength": step.strength}


def parse_policy(entries: object, source: str) -> Policy:
    """Return the policy for `entries`, with defaults filled in. `source` names them in an error."""
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= MAX_STEP_COUNT:
        raise DaugError(
            f"{source} is not a list of 1 to {MAX_STEP_COUNT} steps; "
            "write each as - {operation: zoom, probability: 0.5, strength: 1}"
        )
    policy = [_parse_step(entry, f"{source}, step {index + 1}") for index, entry in enumerate(entries)]
    if not list_policy_kinds(policy):
        raise DaugError(f"{source} has both image and audio operations; keep those of one kind")
    return policy


def build_policy(kind: Kind, operation_names: Sequence[str]) -> Policy:
    """Return the operations `operation_names` with their defaults, in the order of `OPERATIONS`."""
    return parse_policy([{"operation": name} for name in OPERATIONS[kind] if name in operation_names], "the policy")


def load_policy(path: Path) -> Policy:
    """Return the policy in the YAML file `path`."""
    try:
        entries = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise DaugError(f"{path} is not valid YAML ({error}); give a list of steps, such as policy.yaml") from error
    return parse_policy(entries, str(path))


def format_policy(policy: Policy) -> str:
    """Return `policy` as YAML, with a line for each step."""
    return yaml.safe_dump(policy, sort_keys=False, default_flow_style=None)
