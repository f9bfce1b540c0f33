"""The advice on a policy as lines of text."""

from collections.abc import Iterator, Sequence

from daug_cli.advise.policies.search import SHORT_TRAINING_REASON, PolicyResult
from daug_cli.report.advice_text import format_metric_table, format_score, format_verdict
from daug_cli.report.policy_summary import list_operation_rows, list_policy_rows

NAME_WIDTH = 22


def _format_operations(result: PolicyResult) -> Iterator[str]:
    rows = list_operation_rows(result)
    if not rows:
        return
    yield (
        f"\nEach operation's score, with its 95% interval: the % of held-out log loss that it saves a linear readout "
        f"of {result.scoring_description}, on {len(result.examples):,} rows."
    )
    for row in rows:
        interval = f"({row['low']:+z.1f} to {row['high']:+z.1f})"
        effect = "" if row["effect"] == "unclear" else row["effect"]
        yield f"  {row['operation']:<{NAME_WIDTH}}{row['score']:+z6.1f}  {interval:<17} {effect}".rstrip()
    harmful_names = [str(row["operation"]) for row in rows if row["effect"] == "harms"]
    yield f"Harmful on this data: {', '.join(harmful_names) or 'none clearly'}"


def _format_policies(result: PolicyResult) -> Iterator[str]:
    if result.policy_scores:
        key = "score"
        yield "\nCandidate policies, by the same score on the backbone alone:"
    else:
        key = "apparent_gain"
        step_count = result.advice.baseline.hyperparameters["steps"]
        yield (
            f"\nCandidate policies, each trained for {step_count:,} steps in every fold. "
            f"In-sample gains in {result.scoring.objective.gain_unit}, biased by selection:"
        )
    for row in list_policy_rows(result):
        operation_names = ", ".join(step["operation"] for step in result.policies[str(row["name"])])
        yield f"  {row['name']:<{NAME_WIDTH}}{row[key]:+z6.1f}  {operation_names}"
    yield f"\nThe best policy is {result.get_policy_name(result.policy)}:"
    for step in result.policy:
        yield f"  {step['operation']:<{NAME_WIDTH}}probability {step['probability']:<6g}strength {step['strength']:g}"


def format_policy_advice(result: PolicyResult, notes: Sequence[str], next_step: str | None) -> Iterator[str]:
    """Yield the lines of the advice. `next_step` says how to apply the policy."""
    advice = result.advice
    objective = result.scoring.objective
    for note in notes:
        yield f"Note: {note}"
    yield result.scoring.plan.format_description()
    yield f"\nBaseline: {result.model_description}; {format_score(advice.baseline_risk, result.scoring)}"
    yield from _format_operations(result)
    yield from _format_policies(result)
    yield from format_metric_table(result.metric_comparisons, result.get_policy_name(result.policy))
    yield from format_verdict(advice, objective, result.test_comparison)
    if result.policy_scores:
        yield "That gain is the probe's. A trained network often gains more: measure it with the model finetune or cnn."
    else:
        yield "That gain is from training on two thirds of the rows. With all of them it is often smaller."
    if advice.reason == SHORT_TRAINING_REASON:
        yield "Next: run this again with a higher time limit"
    elif advice.recommends_augmentation:
        yield f"Next: {next_step}"
