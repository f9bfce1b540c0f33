"""The tables of the policy study, from the jobs that have run."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from daug_cli.advise.policies.options import TRAINING_SIZES
from experiments.policy_study.datasets import HELD_OUT_SETS
from experiments.policy_study.jobs import Job
from experiments.policy_study.plan import StudyPlan


def _load_accuracies(jobs: Sequence[Job]) -> np.ndarray | None:
    """Return the accuracies, (jobs,), or None unless all have run."""
    results = [job.load_result() for job in jobs]
    return np.array([result["accuracy"] for result in results]) if results and all(results) else None


def _describe_advice(set_name: str, advice: dict) -> dict[str, object]:
    return {
        "set": f"{set_name} (held out)" if set_name in HELD_OUT_SETS else set_name,
        "verdict": advice["verdict"],
        "expected": f"{advice['gain']:+.1f} ({advice['gain_low']:+.1f} to {advice['gain_high']:+.1f})",
    }


def _format_mean(values: np.ndarray) -> str:
    return f"{values.mean():+.1f} ± {values.std(ddof=1) / len(values) ** 0.5:.1f}"


def _iterate_network_rows(plan: StudyPlan, model_name: str) -> Iterator[dict[str, object]]:
    for name in plan.set_names:
        advice = plan.build_job(name, model_name).load_result()
        accuracies = {key: _load_accuracies(jobs) for key, jobs in plan.list_trainings(name, model_name).items()}
        if not advice or any(values is None for values in accuracies.values()):
            continue
        row = _describe_advice(name, advice) | {"none": f"{accuracies['none'].mean():.1f}"}
        row |= {key: _format_mean(accuracies[key] - accuracies["none"]) for key in ("control", "chosen")}
        if model_name == "cnn" and (random := _load_accuracies(plan.list_random_trainings(name))) is not None:
            row["best random"] = f"{random.max() - accuracies['none'].mean():+.1f}"
            row["mean random"] = f"{random.mean() - accuracies['none'].mean():+.1f}"
        yield row | {"policy": ", ".join(step["operation"] for step in advice["policy"])}


def _iterate_probe_rows(plan: StudyPlan) -> Iterator[dict[str, object]]:
    for name in plan.set_names:
        if advice := plan.build_job(name, "probe").load_result():
            scores = advice["test_scores"]
            yield _describe_advice(name, advice) | {
                "none": f"{100 * scores['baseline']:.1f}",
                "chosen": f"{100 * (scores['best'] - scores['baseline']):+.1f}",
                "harmful": ", ".join(row["operation"] for row in advice["operations"] if row["effect"] == "harms"),
            }


def _iterate_shuffled_rows(plan: StudyPlan) -> Iterator[dict[str, object]]:
    for model_name in ("probe", "cnn"):
        results = filter(None, (job.load_result() for job in plan.list_shuffled_runs(model_name)))
        if verdicts := [result["verdict"] for result in results]:
            counts = {verdict: verdicts.count(verdict) for verdict in ("augment", "may help", "do not augment")}
            yield {"model": model_name, "runs": len(verdicts), **counts}


def _iterate_resolution_rows(plan: StudyPlan) -> Iterator[dict[str, object]]:
    for name in plan.image_set_names:
        results = [plan.build_job(name, "probe").load_result(), plan.build_full_resolution_job(name).load_result()]
        if all(results):
            reduced, full = (
                pd.DataFrame(result["operations"]).set_index("operation").sort_index() for result in results
            )
            effect_pairs = zip(reduced.effect, full.effect, strict=True)
            yield {
                "set": name,
                "rank correlation": f"{reduced.score.corr(full.score, method='spearman'):.2f}",
                "same sign": f"{((reduced.score > 0) == (full.score > 0)).sum()} of {len(full)}",
                "opposite effects": sum(set(pair) == {"helps", "harms"} for pair in effect_pairs),
            }


def format_tables(plan: StudyPlan) -> str:
    """Return every table that has results, as text."""
    rows_by_title = {
        "probe": _iterate_probe_rows(plan),
        "cnn": _iterate_network_rows(plan, "cnn"),
        f"finetune at {plan.finetuning_size or TRAINING_SIZES['finetune']} px": _iterate_network_rows(plan, "finetune"),
        "shuffled labels": _iterate_shuffled_rows(plan),
        "scores at 64 px and at 224 px": _iterate_resolution_rows(plan),
    }
    tables = {title: pd.DataFrame(list(rows)).fillna("") for title, rows in rows_by_title.items()}
    return "\n".join(f"{title}\n{table.to_string(index=False)}\n" for title, table in tables.items() if len(table))
