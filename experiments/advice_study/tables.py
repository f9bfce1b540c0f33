"""The study's summary tables. Each is built from the rows of one of its CSV files."""

import pandas as pd

from daug_cli.report.tables import ReportTable

VERDICTS = ("augment", "may help", "do not augment")
AUC_LABELS = {"auc_other_parents": "AUC, other parents", "auc_same_parents": "AUC, same parents"}


def _format_mean(results: pd.DataFrame, column: str) -> str:
    """Return the mean of `column`, with its standard error over the data sets if there are several."""
    if results.empty:
        return ""
    text = f"{results[column].mean():+.2f}"
    dataset_means = results.groupby("name")[column].mean()
    if len(dataset_means) > 1:
        text += f" ± {dataset_means.sem():.2f}"
    return text


def _format_count(is_counted: pd.Series) -> str:
    return f"{is_counted.sum()} of {len(is_counted)}"


def _format_coverage(results: pd.DataFrame) -> str:
    is_covered = results.real.between(results.gain_low, results.gain_high)
    return f"{is_covered.mean():.1%}"


def _format_median_half_width(results: pd.DataFrame) -> str:
    half_widths = (results.gain_high - results.gain_low) / 2
    return f"{half_widths.median():.1f}"


def _subtract_smote(results: pd.DataFrame, scheme: str, column: str) -> pd.DataFrame:
    """Return the rows of `scheme`, with SMOTE's value in the same draw subtracted from `column`."""
    differences = results[results.scheme == scheme].copy()
    differences[column] -= results.loc[results.scheme == "smote", column].to_numpy()
    return differences


def _list_subsets(results: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the label and the rows of advice.csv for each row of a summary table, if some have a real gain."""
    regular = results[~results.further]
    subsets = [("all", regular)]
    subsets.extend(regular.groupby("part"))
    subsets.extend(regular.groupby("task"))
    subsets.extend(regular.groupby("model", sort=False))
    for partition, further in results[results.further].groupby("part"):
        subsets.append((f"further regression draws, {partition}", further))
    return [(label, rows) for label, rows in subsets if not rows.noise.all()]


def _summarise_reliability(label: str, results: pd.DataFrame) -> dict[str, object]:
    unshuffled = results[~results.noise]
    shuffled = results[results.noise]
    verdict_counts = [(unshuffled.verdict == verdict).sum() for verdict in VERDICTS]
    recommended = unshuffled[unshuffled.verdict == "augment"]
    has_single_unit = unshuffled.task.nunique() == 1
    return {
        "Cases": label,
        "Count": len(unshuffled),
        "augment / may help / do not": " / ".join(map(str, verdict_counts)),
        "Real gain negative, of “augment”": _format_count(recommended.real < 0),
        "Interval covers": _format_coverage(unshuffled),
        "Median half width": _format_median_half_width(unshuffled) if has_single_unit else "",
        "“augment” on noise": "" if shuffled.empty else _format_count(shuffled.verdict == "augment"),
    }


def build_reliability_table(results: pd.DataFrame) -> ReportTable:
    """Return the verdicts' error counts and the intervals' coverage, from the rows of advice.csv."""
    rows = [_summarise_reliability(label, subset) for label, subset in _list_subsets(results)]
    return ReportTable("reliability", pd.DataFrame(rows), "Verdicts against real gains.")


def _summarise_value(label: str, results: pd.DataFrame) -> dict[str, object]:
    unshuffled = results[~results.noise]
    is_classification = unshuffled.task == "classes"
    return {
        "Cases": label,
        "Gain, all": _format_mean(unshuffled, "advice"),
        "Gain, classes": _format_mean(unshuffled[is_classification], "advice"),
        "Gain, regression": _format_mean(unshuffled[~is_classification], "advice"),
        "Regret: advice": f"{(unshuffled.hindsight - unshuffled.advice).mean():.2f}",
        "Regret: never": f"{unshuffled.hindsight.mean():.2f}",
        "Regret: always SMOTE": f"{(unshuffled.hindsight - unshuffled.smote).mean():.2f}",
    }


def build_value_table(results: pd.DataFrame) -> ReportTable:
    """Return the test gain of following the advice, and the regrets of three policies, from the rows of advice.csv."""
    rows = [_summarise_value(label, subset) for label, subset in _list_subsets(results)]
    caption = "Mean real gain of following the advice, ± one standard error over data sets, and mean regrets."
    return ReportTable("value", pd.DataFrame(rows), caption)


def build_augmenter_table(results: pd.DataFrame) -> ReportTable:
    """Return each scheme's mean gain, overall and for each model, from the rows of augmenters.csv."""
    rows = []
    for (task, partition, strategy), subset in results.groupby(["task", "part", "allotment"]):
        for scheme, scheme_results in subset.groupby("scheme", sort=False):
            row = {"Task": task, "Part": partition, "New rows": strategy, "Scheme": scheme}
            row["Mean gain"] = _format_mean(scheme_results, "gain")
            differences = _subtract_smote(subset, scheme, "gain")
            row["Over SMOTE"] = "" if scheme == "smote" else _format_mean(differences, "gain")
            for model_name, model_results in scheme_results.groupby("model", sort=False):
                row[model_name] = f"{model_results.gain.mean():+.2f}"
            row["Plain accuracy"] = f"{scheme_results.plain.mean():+.2f}" if task == "classes" else ""
            rows.append(row)
    caption = "What untuned models gain: points of balanced accuracy, or per cent of squared error saved."
    return ReportTable("augmenters", pd.DataFrame(rows), caption)


def build_realism_table(results: pd.DataFrame) -> ReportTable:
    """Return each scheme's discriminator AUCs and rule violations, from the rows of realism.csv."""
    rows = []
    for (task, partition), subset in results.groupby(["task", "part"]):
        for scheme, scheme_results in subset.groupby("scheme", sort=False):
            row = {"Task": task, "Part": partition, "Scheme": scheme}
            for column, label in AUC_LABELS.items():
                differences = _subtract_smote(subset, scheme, column)
                standard_error = differences.groupby("name")[column].mean().sem()
                row[label] = f"{scheme_results[column].mean():.3f}"
                if standard_error > 0:
                    row[label] += f" ± {standard_error:.3f}"
            row["Rules"] = scheme_results.rule_count.sum()
            row["Rows that break one"] = scheme_results.violation_count.sum()
            rows.append(row)
    caption = "How well a forest tells new rows from unseen real ones, ± one standard error of the difference to SMOTE."
    return ReportTable("realism", pd.DataFrame(rows), caption)


def build_dependence_table(results: pd.DataFrame) -> ReportTable:
    """Return the splits, verdicts and coverage for each kind of dependence, from the rows of dependence.csv."""
    rows = []
    for kind, kind_results in results.groupby("kind", sort=False):
        for label, subset in [("all", kind_results), *kind_results.groupby("task")]:
            row = {
                "Rows": kind,
                "Task": label,
                "Cases": len(subset),
                "Not split at random": (subset.split != "random").sum(),
                "“augment”": (subset.verdict == "augment").sum(),
                "Interval covers": _format_coverage(subset),
                "Median half width": "" if label == "all" else _format_median_half_width(subset),
            }
            rows.append(row)
    caption = "Advice where the target cannot be predicted across groups or time."
    return ReportTable("dependence", pd.DataFrame(rows), caption)


def build_chance_table(results: pd.DataFrame) -> ReportTable:
    """Return the rates of spurious rules and of random splits, from the rows of chance.csv."""
    rows = [
        {
            "Tables": kind,
            "Count": len(subset),
            "Get a rule": f"{(subset.rules != '').mean():.1%}",
            "Keep the random split": f"{(subset.split == 'random').mean():.1%}",
        }
        for kind, subset in results.groupby("kind", sort=False)
    ]
    return ReportTable("chance", pd.DataFrame(rows), "What is inferred from 50 independent rows that obey no rule.")
