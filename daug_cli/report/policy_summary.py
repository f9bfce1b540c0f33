"""The advice on a policy as plain data, for JSON."""

from daug_cli.advise.policies.model_evaluation import get_policy
from daug_cli.advise.policies.search import PolicyResult
from daug_cli.evaluation.intervals import GainInterval
from daug_cli.report.advice_summary import summarise_conclusion, summarise_entry


def describe_effect(score: GainInterval) -> str:
    """Return `helps` or `harms` if the interval of `score` excludes 0, and otherwise `unclear`."""
    if score.low > 0:
        return "helps"
    return "harms" if score.high < 0 else "unclear"


def list_operation_rows(result: PolicyResult) -> list[dict[str, object]]:
    """Return each operation's score, in per cent of the loss saved, from the best to the worst."""
    used_names = {step["operation"] for step in result.policy}
    return [
        {
            "operation": name,
            "score": score.mean,
            "low": score.low,
            "high": score.high,
            "effect": describe_effect(score),
            "in_policy": name in used_names,
        }
        for name, score in sorted(result.operation_scores.items(), key=lambda item: -item[1].mean)
    ]


def list_policy_rows(result: PolicyResult) -> list[dict[str, object]]:
    """Return each candidate policy, from the best. A probe gives a gain only for the one with the best score."""
    rows = {}
    for entry in result.advice.ranking:
        name = result.get_policy_name(get_policy(entry.evaluation.candidate))
        rows[name] = {"name": name, "policy": result.policies[name], **summarise_entry(entry)}
    for name, score in sorted(result.policy_scores.items(), key=lambda item: -item[1].mean):
        rows.setdefault(name, {"name": name, "policy": result.policies[name]})["score"] = score.mean
    return list(rows.values())


def summarise_policy_result(result: PolicyResult) -> dict[str, object]:
    """Return the keys of `--json` that do not depend on where the data came from."""
    return summarise_conclusion(result.advice, result.scoring, result.metric_comparisons, result.test_comparison) | {
        "forecast": [],
        "equivalent_rows": None,
        "policy": result.policy,
        "operations": list_operation_rows(result),
        "ranking": list_policy_rows(result),
        "features": {"model": result.model_description, "scores": result.scoring_description},
    }
