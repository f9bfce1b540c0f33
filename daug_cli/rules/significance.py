"""The significance test that an inferred rule must pass."""

import math

# The probability that one search, over all its candidates, accepts a rule on independent columns. There are at most
# eight searches.
SIGNIFICANCE_LEVEL = 0.004


def is_significant(log_probability: float, candidate_count: float) -> bool:
    """Return whether one of `candidate_count` candidates is significant after Bonferroni's correction.

    `log_probability` is the log probability that independent columns satisfy that candidate.
    """
    return log_probability < math.log(SIGNIFICANCE_LEVEL / max(candidate_count, 1))


def compute_log_binomial(n: float, k: float) -> float:
    """Return the logarithm of the binomial coefficient C(n, k)."""
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def compute_log_inclusion_probability(subset_size: float, superset_size: float, row_count: float) -> float:
    """Return the log probability that `subset_size` random rows of `row_count` lie among `superset_size` fixed ones."""
    return compute_log_binomial(superset_size, subset_size) - compute_log_binomial(row_count, subset_size)
