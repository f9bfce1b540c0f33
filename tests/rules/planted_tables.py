"""Random tables with planted rules, and a check for each rule that is written without daug.

Each `plant_*` function takes a generator and a row count. It returns the new columns, and a function that maps a
DataFrame to a mask of the rows that satisfy the rule.
"""

import numpy as np
import pandas as pd


def sample_dates(rng, row_count, start="2021-01-01"):
    """Return a DatetimeIndex of days within 900 days from `start`."""
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(900, size=row_count), "D")


def plant_one_hot(rng, row_count):
    colours = rng.choice(["red", "green", "blue", "grey"], row_count)
    columns = pd.get_dummies(colours, dtype=rng.choice([int, bool]))
    return columns, lambda rows: rows[columns.columns].sum(axis=1) == 1


def plant_dummies(rng, row_count):
    columns = pd.get_dummies(rng.choice(list("abc"), row_count), prefix="plan", drop_first=True, dtype=int)
    return columns, lambda rows: rows[columns.columns].sum(axis=1) <= 1


def plant_codes(rng, row_count):
    codes = rng.choice(5000, rng.integers(2, 8), replace=False)
    return {"store": rng.choice(codes, row_count)}, lambda rows: rows.store.isin(codes)


def plant_function(rng, row_count):
    city_indices = rng.integers(12, size=row_count)
    columns = {
        "city": [f"city {'ABCDEFGHIJKL'[index]}" for index in city_indices],
        "state": [f"state {index % 3}" for index in city_indices],
        "altitude": rng.normal(500, 200, 12).round(1)[city_indices],
    }
    observed_combinations = set(zip(*columns.values(), strict=True))
    return columns, lambda rows: pd.MultiIndex.from_frame(rows[list(columns)]).isin(observed_combinations)


def plant_bands(rng, row_count):
    def compute_grades(scores):
        return np.array(["low", "middle", "high"])[(scores // 30).astype(int)]

    scores = rng.uniform(0, 90, row_count).round(2)
    return {"score": scores, "grade": compute_grades(scores)}, lambda rows: rows.grade == compute_grades(rows.score)


def plant_weekday(rng, row_count):
    dates = sample_dates(rng, row_count)
    columns = {"shipped": dates.strftime("%Y-%m-%d"), "weekday": dates.day_name()}
    return columns, lambda rows: pd.to_datetime(rows.shipped).dt.day_name() == rows.weekday


def plant_implication(rng, row_count):
    has_claim = rng.random(row_count) < 0.4
    amounts = rng.uniform(50, 900, row_count).round(2)
    columns = {"claimed": np.where(has_claim, "yes", "no"), "claim": np.where(has_claim, amounts, 0)}
    return columns, lambda rows: (rows.claimed == "yes") == (rows.claim >= 50)


def plant_sentinel(rng, row_count):
    is_sentinel = rng.random(row_count) < 0.15
    depths = np.where(is_sentinel, -999, rng.uniform(10, 40, row_count).round(1))
    return {"depth": depths}, lambda rows: (rows.depth == -999) | rows.depth.between(10, 40)


def plant_missing_pattern(rng, row_count):
    is_missing = rng.random(row_count) < 0.4
    columns = {name: np.where(is_missing, np.nan, rng.normal(size=row_count).round(2)) for name in ("left", "right")}
    columns["examined"] = (~is_missing).astype(int)
    return columns, lambda rows: (rows.left.isna() == rows.right.isna()) & (rows.left.isna() == (rows.examined == 0))


def plant_sums(rng, row_count):
    def check_rows(rows):
        return np.isclose(rows.net + rows.fee, rows.gross) & np.isclose(rows.gross - rows.discount, rows.due)

    net, fee = rng.uniform(5, 200, (2, row_count)).round(2)
    gross = (net + fee).round(2)
    has_discount = rng.random(row_count) < 0.5
    discount = np.where(has_discount, rng.uniform(1, 5, row_count).round(2), 0)
    due = (gross - discount).round(2)
    return {"net": net, "fee": fee, "gross": gross, "discount": discount, "due": due}, check_rows


def plant_shares(rng, row_count):
    percentages = (100 * rng.dirichlet([3, 2, 4], row_count)).round(1)
    columns = pd.DataFrame(percentages, columns=["sand", "silt", "clay"])
    return columns, lambda rows: abs(rows.sand + rows.silt + rows.clay - 100) < 0.11


def plant_product(rng, row_count):
    prices = rng.uniform(1, 50, row_count).round(2)
    quantities = rng.integers(1, 20, row_count)
    columns = {"price": prices, "quantity": quantities, "amount": (prices * quantities).round(2)}
    return columns, lambda rows: np.isclose(rows.price * rows.quantity, rows.amount, rtol=1e-4)


def plant_ratio(rng, row_count):
    visit_counts = rng.integers(5, 40, row_count)
    missed_counts = rng.binomial(visit_counts, 0.3)
    missed_counts[rng.random(row_count) >= 0.7] = 0
    columns = {"visits": visit_counts, "missed": missed_counts, "rate": (missed_counts / visit_counts).round(3)}
    return columns, lambda rows: abs(rows.missed / rows.visits - rows.rate) < 0.005


def plant_date_order(rng, row_count):
    starts = sample_dates(rng, row_count, "2020-01-01")
    ends = starts + pd.to_timedelta(rng.integers(0, 9, row_count), "D")
    columns = {"start": starts.strftime("%Y-%m-%d"), "end": ends.strftime("%Y-%m-%d")}
    return columns, lambda rows: (pd.to_datetime(rows.end) - pd.to_datetime(rows.start)).dt.days.between(0, 8)


def plant_number_order(rng, row_count):
    low, middle, high = np.sort(rng.normal(size=(3, row_count)).round(3), axis=0)
    columns = {"low": low, "middle": middle, "high": high}
    return columns, lambda rows: (rows.low <= rows.middle) & (rows.middle <= rows.high)


PLANT_FUNCTIONS = (
    plant_one_hot,
    plant_dummies,
    plant_codes,
    plant_function,
    plant_bands,
    plant_weekday,
    plant_implication,
    plant_sentinel,
    plant_missing_pattern,
    plant_sums,
    plant_shares,
    plant_product,
    plant_ratio,
    plant_date_order,
    plant_number_order,
)


def generate_planted_table(seed, rule_count):
    """Return a table with `rule_count` planted rules in shuffled columns, and each rule's check by name.

    The target `y` is real for an odd `seed`, and otherwise a class label.
    """
    rng = np.random.default_rng(seed)
    row_count = int(rng.integers(120, 300))
    frames = []
    checks = {}
    for index in rng.permutation(len(PLANT_FUNCTIONS))[:rule_count]:
        plant_rule = PLANT_FUNCTIONS[index]
        columns, check_rows = plant_rule(rng, row_count)
        frames.append(pd.DataFrame(columns))
        checks[plant_rule.__name__] = check_rows
    signal = rng.normal(size=row_count).round(3)
    table = pd.concat(frames, axis=1).assign(signal=signal)
    noisy_signal = signal + rng.normal(size=row_count)
    y = noisy_signal.round(2) if seed % 2 else np.where(noisy_signal > 0, "u", "v")
    return table[rng.permutation(table.columns)].assign(y=y), checks


def list_violated_rules(checks, rows):
    """Return the names of the `checks` that some row of the DataFrame `rows` fails."""
    return [name for name, check_rows in checks.items() if not check_rows(rows).all()]


def generate_dose_table():
    """Return a table in which dose <= 5 * `body weight`, which is not a kind of rule that daug infers."""
    rng = np.random.default_rng(0)
    weights = rng.uniform(40, 120, 150).round(1)
    doses = (5 * weights - rng.exponential(15, 150)).round(1)
    wards = rng.choice(["a", "b"], 150)
    return pd.DataFrame({"body weight": weights, "dose": doses, "ward": wards, "y": rng.choice(["u", "v"], 150)})
