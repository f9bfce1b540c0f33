"""From the operations' scores to the candidate policies."""

from collections.abc import Mapping

from daug_cli.data.dataset import Kind
from daug_cli.evaluation.intervals import GainInterval
from daug_cli.operations.policy import TRIVIAL_AUGMENT, Policy, build_policy

# Scores are in per cent. A wrong orientation changes the label, so these operations have thresholds of their own.
MIN_ORIENTATION_SCORES = {"horizontal_flip": -1.0, "vertical_flip": 1.5, "quarter_turn": 1.5}
MIN_FOCUSED_SCORE = 1.5
MAX_FOCUSED_COUNT = 4
# A trained network gains from a shift even where pooled, frozen features are indifferent to it.
SHIFT_OPERATIONS: Mapping[Kind, str] = {"image": "translation", "audio": "time_shift"}
ABSENT_FROM_TRIVIAL_AUGMENT = ("horizontal_flip", "vertical_flip", "zoom", "noise", "cutout")


def build_candidate_policies(scores: Mapping[str, GainInterval], kind: Kind) -> dict[str, Policy]:
    """Return the distinct ones of the policies `broad`, `focused` and `trivial_augment`, by name."""
    by_score = sorted(scores, key=lambda name: -scores[name].mean)
    accepted = [name for name in by_score if scores[name].mean > MIN_ORIENTATION_SCORES.get(name, 0)]
    accepted = [name for name in accepted if scores[name].high >= 0]
    orientations = [name for name in accepted if name in MIN_ORIENTATION_SCORES]
    strongest = [name for name in accepted if scores[name].mean > MIN_FOCUSED_SCORE][:MAX_FOCUSED_COUNT]
    shift = SHIFT_OPERATIONS[kind]
    shifts = [shift] if shift not in scores or scores[shift].high >= 0 else []
    broad = [*shifts, *accepted] or [next((name for name in by_score if name not in MIN_ORIENTATION_SCORES), shift)]
    policies = {
        "broad": build_policy(kind, broad),
        "focused": build_policy(kind, strongest or broad[:1]),
        TRIVIAL_AUGMENT: build_policy(kind, [*shifts, *orientations, TRIVIAL_AUGMENT]),
    }
    if policies["focused"] == policies["broad"]:
        del policies["focused"]
    return policies


def list_trivial_augment_notes(policy: Policy, scores: Mapping[str, GainInterval]) -> list[str]:
    """Return a note if `policy` has TrivialAugment, which is used whole, and that resembles a harmful operation."""
    harmful_names = [name for name in scores if scores[name].high < 0 and name not in ABSENT_FROM_TRIVIAL_AUGMENT]
    if not harmful_names or all(step["operation"] != TRIVIAL_AUGMENT for step in policy):
        return []
    return [
        f"the best policy has TrivialAugment, which applies changes like the harmful {', '.join(harmful_names)} "
        "to a few samples; check the examples, and see the other policies in the ranking"
    ]
