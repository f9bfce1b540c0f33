"""Selection of the rows that the ridge reporters draw."""

import numpy as np
import pytest

from daug_cli.report.ridge_rows import select_ridge_rows
from tests.report.examples import build_results


@pytest.mark.parametrize(("risks", "expected_row_count"), [([1.0, np.nan], 1), ([np.nan], 0)])
def test_rows_without_risk_are_not_selected(risks, expected_row_count):
    records = [{"estimator": "monte_carlo", "row_type": "ridge", "risk": risk} for risk in risks]
    assert len(select_ridge_rows(build_results(records))) == expected_row_count
