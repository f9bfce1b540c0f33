"""Guided perturbation, as a scheme and as PNL's last step, and the sharing of its models."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_friedman1, make_moons
from sklearn.neighbors import KNeighborsClassifier

from daug_cli.augment import guided
from daug_cli.augment.generator import Context, FitCache
from daug_cli.augment.surrogate import KernelSurrogate
from daug_cli.data.dataset import Samples
from daug_cli.scheme_catalog import SchemeCatalog


def draw_rows(scheme_name, train, *assignments, row_count=400, context=None):
    draw = SchemeCatalog().build_augmenter(scheme_name, assignments).fit(train, context or Context())
    return draw(np.arange(row_count) % len(train), np.random.default_rng(0))


def make_exclusive_or(row_count, random_state):
    x = np.random.default_rng(random_state).uniform(-1, 1, (row_count, 2))
    return x, (x.prod(1) > 0).astype(int)


def make_table(seed):
    return Samples(*make_exclusive_or(40, seed), "table", ("a", "b"))


@pytest.mark.parametrize("scheme_name", ["pnl", "guided"])
@pytest.mark.parametrize(
    "make_data",
    [partial(make_moons, noise=0.1), partial(make_circles, factor=0.4, noise=0.08), make_exclusive_or],
    ids=["moons", "circles", "exclusive_or"],
)
def test_moved_rows_stay_within_a_nonlinear_class_boundary(make_data, scheme_name):
    oracle = KNeighborsClassifier().fit(*make_data(5000, random_state=1))
    x, y = make_data(80, random_state=0)
    new_rows = draw_rows(scheme_name, Samples(x, y, "table", ("a", "b")), "reach=1")
    assert oracle.score(new_rows.x, new_rows.y) > 0.95
    assert np.median(cdist(new_rows.x, x).min(1)) > 0.03  # copies of real rows would pass the first assertion


@pytest.mark.parametrize("reach", [0, 1])
def test_new_targets_have_less_noise_than_real_targets(reach):
    noise_deviation = 1
    x, y = make_friedman1(150, 5, noise=noise_deviation, random_state=0)
    new_rows = draw_rows("pnl", Samples(x, y[:, None], "table"), f"reach={reach}")
    x1, x2, x3, x4, x5 = new_rows.x.T
    expected = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
    anchor_targets = y[new_rows.parents[:, 0]]
    assert np.std(expected - new_rows.y[:, 0]) < noise_deviation
    assert np.std(expected - anchor_targets) > 2 * noise_deviation


@pytest.mark.parametrize(
    ("row_count", "kind", "expected_reach"), [(500, "table", 1), (501, "table", 0), (50, "audio", 0)]
)
def test_pnl_is_guided_by_default_only_on_small_tables(row_count, kind, expected_reach):
    train = Samples(np.random.default_rng(0).random((row_count, 6)), np.arange(row_count) % 2, kind, ("a", "b"))
    default_x = draw_rows("pnl", train).x
    assert np.array_equal(default_x, draw_rows("pnl", train, f"reach={expected_reach}").x)
    assert not np.array_equal(default_x, draw_rows("pnl", train, f"reach={1 - expected_reach}").x)


@given(st.integers(1, 30), st.integers(1, 40), st.integers(0, 3), st.integers(-12, 12), st.booleans())
def test_inputs_and_targets_stay_within_range(row_count, column_count, class_count, exponent, is_constant):
    rng = np.random.default_rng(row_count)
    x = rng.integers(1 if is_constant else 3, size=(row_count, column_count)) * 10.0**exponent + 7
    y = rng.integers(class_count, size=row_count) if class_count else rng.normal(size=(row_count, 2)) * 10.0**-exponent
    new_rows = draw_rows("guided", Samples(x, y, "table", tuple("abc")[:class_count]), row_count=40)
    for real_values, new_values in ((x, new_rows.x), (y, new_rows.y)):
        assert (new_values >= real_values.min(0)).all()
        assert (new_values <= real_values.max(0)).all()


@pytest.fixture
def surrogate_references(monkeypatch):
    """Return a list that receives a weak reference to each surrogate that guided perturbation fits."""
    references = []

    def fit_surrogate(train):
        surrogate = KernelSurrogate(train)
        references.append(weakref.ref(surrogate))
        return surrogate

    monkeypatch.setattr(guided, "KernelSurrogate", fit_surrogate)
    return references


def test_schemes_in_concurrent_threads_share_one_surrogate(surrogate_references):
    train = make_table(0)
    context = Context()
    augmenters = [SchemeCatalog().build_augmenter(name) for name in ("guided", "pnl", "guided")]

    def fit_and_draw(augmenter):
        draw = augmenter.fit(train, replace(context, hard_labels=True))
        return draw(np.arange(len(train)), np.random.default_rng(0))

    with ThreadPoolExecutor(len(augmenters)) as executor:
        list(executor.map(fit_and_draw, augmenters))
    assert len(surrogate_references) == 1


def test_context_does_not_reuse_models_for_other_training_rows():
    context = Context()
    first_train = make_table(0)
    second_train = make_table(1)
    draw_rows("guided", first_train, context=context)
    assert np.array_equal(draw_rows("guided", second_train, context=context).x, draw_rows("guided", second_train).x)


def test_context_releases_models_with_their_training_rows(surrogate_references):
    context = Context()
    train = make_table(0)
    draw_rows("guided", train, context=context)
    assert surrogate_references[0]() is not None
    del train
    gc.collect()
    assert surrogate_references[0]() is None


def test_fit_cache_distinguishes_rules_without_retaining_them():
    class StubRules:
        def __init__(self, source):
            self.imputed_samples = source

    def fit_model(train, rules):
        return np.zeros(1)

    cache = FitCache()
    rules = StubRules(make_table(0))
    model = cache.get_or_fit(fit_model, rules.imputed_samples, rules)
    assert cache.get_or_fit(fit_model, rules.imputed_samples, rules) is model
    assert cache.get_or_fit(fit_model, rules.imputed_samples, StubRules(rules.imputed_samples)) is not model
    assert cache.get_or_fit(fit_model, rules.imputed_samples, None) is not model
    model_reference = weakref.ref(model)
    del model, rules
    assert model_reference() is None
