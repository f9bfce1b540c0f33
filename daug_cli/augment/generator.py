"""The interface of schemes that are fitted to training rows, and the choice of anchors.

An anchor is the training row from which a new row starts: its first parent.
"""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self, cast

import numpy as np

from daug_cli.core.parallel import split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import apportion_counts
from daug_cli.settings import Positive, Settings
from daug_cli.training.checkpoint import Checkpoint
lazy from daug_cli.rules.rule_set import RuleSet

AllocationStrategy = Literal["proportional", "equal", "balance"]
MAX_POOL_SIZE = 8192  # neighbours are searched among at most this many rows, so that time is linear in the row count
BLEND_RIDGE = 1e-3  # relative to the trace of the parents' Gram matrix


@dataclass(frozen=True)
class NewRows:
    """Synthetic samples and the training rows that they derive from."""

    x: np.ndarray  # (rows, *sample shape), in original units
    y: np.ndarray  # as in `Samples`
    parents: np.ndarray  # (rows, parents) indices of training rows: the anchor first, padded with -1
    soft: np.ndarray | None = None  # (rows, classes) weights, if a row blends classes
    cells: np.ndarray | None = None  # the rows as a cell matrix with the targets last, once they obey a table's rules

    def targets(self, classes: Sequence[str]) -> np.ndarray:
        """Return the targets, (rows, outputs): soft or one-hot over `classes`, or real if there are none."""
        if self.soft is not None:
            return self.soft
        return np.eye(len(classes))[self.y] if classes else self.y


class FitCache:
    """Models that several schemes fit to the same training rows. Threads may share it.

    Training rows and rules are compared by identity and referenced weakly, so a model is released with its rows.
    """

    def __init__(self) -> None:
        self._models: weakref.WeakKeyDictionary[Samples, dict[Hashable, object]] = weakref.WeakKeyDictionary()
        self._lock = threading.RLock()

    def get_or_fit[Model](
        self, fit: Callable[[Samples, RuleSet | None], Model], train: Samples, rules: RuleSet | None
    ) -> Model:
        """Return `fit(train, rules)`, which is computed once. The result must not reference `train` or `rules`."""
        key = (fit, None if rules is None else weakref.ref(rules))
        with self._lock:
            models = self._models.setdefault(train, {})
            if key not in models:
                models[key] = fit(train, rules)
            return cast(Model, models[key])


@dataclass(frozen=True)
class Context:
    """What fitting needs besides the training rows."""

    seed: object = 0
    device: str = "cpu"
    checkpoint: Checkpoint | None = None
    rules: RuleSet | None = None  # that will be enforced on the new rows
    hard_labels: bool = False  # whether each new row must belong to one class
    requires_torch_rng: bool = False  # whether row-by-row schemes draw with torch for a table too, as `daug run` does
    fit_cache: FitCache = field(default_factory=FitCache, compare=False, repr=False)  # `replace` keeps the same one
    captures_graph: bool = False  # whether a network that is trained on a GPU replays its step as a CUDA graph


# From anchors, (rows,) indices of training rows, and a generator to one new row for each anchor.
Draw = Callable[[np.ndarray, np.random.Generator], NewRows]


class RowGenerator(Settings):
    """The base class of schemes that are fitted to training rows. A subclass implements `fit`."""

    combines_rows: ClassVar[bool] = True  # whether a new row depends on rows besides its anchor
    amount: Positive = 0.2  # rows that are added for a classifier, as a fraction of its training rows
    allot: AllocationStrategy = "proportional"

    def fit(self, train: Samples, context: Context) -> Draw:
        """Return a function from anchors, (rows,) indices into `train`, and a generator to one new row for each."""
        raise NotImplementedError

    def fit_each(self, trains: Sequence[Samples], context: Context) -> Iterable[Draw]:
        """Return the result of `fit` for each of `trains`. A subclass may override it to fit them together."""
        return (self.fit(train, context) for train in trains)

    def resolve_defaults(self, train: Samples) -> Self:
        """Return these settings with the data-dependent ones fixed at their values for `train`."""
        return self


def get_class_indices(train: Samples) -> list[np.ndarray]:
    """Return the row indices, (rows of the class,), of each class. Regression has one class."""
    if not train.classes:
        return [np.arange(len(train))]
    return [np.flatnonzero(train.y == label) for label in range(len(train.classes))]


def count_balancing_rows(train: Samples) -> int:
    """Return the number of new rows that make every class of `train` as large as the largest."""
    class_sizes = np.unique(train.strata, return_counts=True)[1]
    return int((class_sizes.max() - class_sizes).sum())


def allocate_class_counts(class_sizes: np.ndarray, total: int, strategy: AllocationStrategy) -> np.ndarray:
    """Return the number of new rows, (classes,), for each of `class_sizes`. `balance` fills the smallest first."""
    is_present = class_sizes > 0
    if strategy == "proportional":
        return apportion_counts(class_sizes, total)
    if strategy == "equal":
        return apportion_counts(is_present, total)
    ascending_sizes = np.sort(class_sizes[is_present])
    filled_size = ((total + ascending_sizes.cumsum()) / np.arange(1, len(ascending_sizes) + 1)).min()
    deficits = np.where(is_present, (filled_size - class_sizes).clip(0), 0)
    return apportion_counts(deficits, total)


def sample_anchor_indices(train: Samples, class_counts: Iterable[int], rng: np.random.Generator) -> np.ndarray:
    """Return anchors, (rows,), with `class_counts` of each class. No row repeats before all of its class are used."""
    anchors = [
        np.resize(rng.permutation(indices), count)
        for indices, count in zip(get_class_indices(train), class_counts, strict=True)
    ]
    return np.concatenate(anchors)


def select_anchors(train: Samples, total: int, strategy: AllocationStrategy, rng: np.random.Generator) -> np.ndarray:
    """Return anchors, (total,), allocated to the classes by `strategy`."""
    class_sizes = np.array([len(indices) for indices in get_class_indices(train)])
    class_counts = allocate_class_counts(class_sizes, total, strategy)
    return sample_anchor_indices(train, class_counts, rng)


def _list_pools(train: Samples) -> list[np.ndarray]:
    """Return the sorted row indices of each pool: a class, or a random part of one that exceeds `MAX_POOL_SIZE`."""
    labels = train.strata if train.target_states is None else train.target_states
    pools = []
    for label in np.unique(labels):
        indices = np.flatnonzero(labels == label)
        if len(indices) <= MAX_POOL_SIZE:
            pools.append(indices)
            continue
        pool_count = -(-len(indices) // MAX_POOL_SIZE)
        shuffled = np.random.default_rng(0).permutation(indices)
        pools += map(np.sort, np.array_split(shuffled, pool_count))
    return pools


def draw_in_pools(
    train: Samples, anchors: np.ndarray, draw_in_pool: Callable[[np.ndarray, np.ndarray], NewRows], batch_size: int
) -> NewRows:
    """Return a new row for each of `anchors`, (rows,), drawn a batch at a time within the anchor's pool.

    A pool is a class, or a random part of a large one. `draw_in_pool` takes the pool's row indices, (pool size,), and
    the positions of a batch of anchors among them, (batch,).
    """
    jobs = []
    for pool in _list_pools(train):
        positions = np.flatnonzero(np.isin(anchors, pool))
        jobs += [(pool, positions[batch]) for batch in split_into_batches(len(positions), batch_size)]
    x = np.empty((len(anchors), *train.x.shape[1:]), np.float32 if train.x.dtype == np.uint8 else np.float64)
    y = np.empty_like(train.y[anchors], None if train.classes else float)
    parents = anchors[:, None].copy()
    for pool, positions in track_items(jobs, "generating"):
        new = draw_in_pool(pool, np.searchsorted(pool, anchors[positions]))
        parent_count = new.parents.shape[1]
        if parent_count > parents.shape[1]:
            parents = np.pad(parents, ((0, 0), (0, parent_count - parents.shape[1])), constant_values=-1)
        x[positions] = new.x
        y[positions] = new.y
        parents[positions, :parent_count] = new.parents
    return NewRows(x, y, parents)


def blend_targets(train: Samples, x: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Return targets, as in `Samples.y`, for new inputs `x`, (rows, *sample shape), with `parents`, (rows, parents).

    A class is the anchor's. A real target blends the parents' with the weights that best reconstruct the new inputs.
    """
    if train.classes:
        return train.y[parents[:, 0]]
    distinct_parents, parent_positions = np.unique(parents, return_inverse=True)
    parent_points = (train.take(distinct_parents).values() / train.spread).reshape(len(distinct_parents), -1)
    offsets = parent_points[parent_positions]
    offsets -= (x / train.spread).reshape(len(x), -1)[:, None]
    gram = offsets @ offsets.mT
    ridge = BLEND_RIDGE * np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1e-12
    weights = np.linalg.solve(gram + ridge * np.eye(parents.shape[1]), np.ones((*parents.shape, 1)))
    parent_targets = train.y[parents]
    targets = (weights * parent_targets).sum(1) / weights.sum(1)
    return targets.clip(parent_targets.min(1), parent_targets.max(1))
