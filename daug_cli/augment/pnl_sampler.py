"""The fitted PNL augmenter: it encodes a class, draws latents, finds their neighbours, and decodes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
lazy from torch import Tensor

from daug_cli.augment.generator import Context, Draw, NewRows, blend_targets, draw_in_pools
from daug_cli.augment.guided import GuidedPerturbation
from daug_cli.augment.pnl_layout import TensorLayout, select_default_order
from daug_cli.augment.pnl_parameters import PnlParameters
from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples
from daug_cli.numerics.array_namespace import (
    compute_softmax,
    convert_like,
    convert_to_numpy,
    get_namespace,
    interpolate_linearly,
)
from daug_cli.numerics.log_linear.coordinates import KroneckerMap, build_difference_matrix
from daug_cli.numerics.log_linear.decoders import decode_as_stated, decode_inverse, decode_neighbour_mean
from daug_cli.numerics.log_linear.families import GridFamily, count_parameters
from daug_cli.numerics.log_linear.projection import project_onto_family
from daug_cli.numerics.neighbours import find_best_matches, remove_self_matches

BATCH_ENTRY_COUNT = 1 << 20
MAX_SEARCH_ENTRY_COUNT = 2048  # the most that one anchor's neighbour search counts towards `BATCH_ENTRY_COUNT`


def _track_projection_batches(batches: list[slice]) -> Iterable[slice]:
    return track_items(batches, "projecting")


@dataclass(frozen=True)
class EncodedPool[Array: (np.ndarray, Tensor)]:
    """The encodings of a set of training rows that may be each other's neighbours."""

    row_indices: np.ndarray  # (rows,), into the training rows
    theta: Array  # (rows, parameters): the free θ of each row's projection
    sizes: Array  # (rows, 1): the sum of each row's cells


@dataclass(frozen=True)
class _Latents[Array: (np.ndarray, Tensor)]:
    """One latent for each anchor in a batch."""

    theta: Array  # (batch, parameters)
    sizes: Array  # (batch, 1)
    partner_positions: np.ndarray  # (batch,), within the pool


class PnlSampler[Array: (np.ndarray, Tensor)]:
    """The `Draw` of PNL for the rows `train`. Each pool is encoded on first use.

    It computes with the library and on the device of `prototype`, which is float64.
    """

    def __init__(self, parameters: PnlParameters, train: Samples, context: Context, prototype: Array) -> None:
        self.parameters = parameters
        self.train = train
        self.context = context
        self._prototype: Array = prototype
        self._xp = get_namespace(prototype)
        self.layout = TensorLayout.fit(train.x, parameters.scaling, parameters.shape, parameters.floor)
        shape = self.layout.shape
        parameter_counts = [count_parameters(shape, order) for order in range(1, len(shape) + 1)]
        self.order = parameters.order or select_default_order(parameter_counts, self.layout.is_sparse)
        self.family: GridFamily[Array] = GridFamily(shape, self.order, parameters.interactions, prototype=prototype)
        if parameters.decoder_order > len(shape):
            raise DaugError(f"decoder_order={parameters.decoder_order} is impossible for shape {shape}; lower it")
        self._difference_map: KroneckerMap[Array] = KroneckerMap(shape, build_difference_matrix, prototype)
        self._encoded_pools: dict[int, EncodedPool[Array]] = {}  # by the index of the first row

    def replace_parameters(self, parameters: PnlParameters) -> PnlSampler[Array]:
        """Return a sampler that shares the encoded pools. `parameters` may differ only in drawing and decoding."""
        sampler = PnlSampler(parameters, self.train, self.context, self._prototype)
        sampler._encoded_pools = self._encoded_pools
        return sampler

    def __call__(self, anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        """Return one new row for each of `anchors`, (rows,) indices into `train`."""
        return self._draw_rows(anchors, rng)

    # Encoding

    def compute_distributions(self, row_indices: np.ndarray) -> tuple[Array, Array]:
        """Return the distributions, (rows, cells), of the training rows `row_indices`, and their sizes, (rows, 1)."""
        cells = convert_like(self.layout.convert_to_cells(self.train.x[row_indices]), self._prototype)
        sizes = self._xp.sum(cells, axis=1, keepdims=True)
        cells /= sizes
        return cells, sizes

    def compute_projections(self, row_indices: np.ndarray) -> np.ndarray:
        """Return the projections, (rows, *sample shape) in original units, of the training rows `row_indices`."""
        p, sizes = self.compute_distributions(row_indices)
        log_q = project_onto_family(p, self.family, track_batches=_track_projection_batches)
        return self._convert_to_samples(self._xp.exp(log_q), sizes)

    def encode_pool(self, row_indices: np.ndarray) -> EncodedPool[Array]:
        """Return the cached encodings of the pool `row_indices`, (rows,), which shares no row with another pool."""
        cache_key = row_indices[0]
        if cache_key not in self._encoded_pools:
            self._encoded_pools[cache_key] = self.encode_rows(row_indices)
        return self._encoded_pools[cache_key]

    def encode_rows(self, row_indices: np.ndarray) -> EncodedPool[Array]:
        """Return the encodings of any training rows `row_indices`, (rows,), without caching them."""
        theta_batches = []
        size_batches = []
        for batch in split_into_batches(len(row_indices), BATCH_ENTRY_COUNT // self.family.cell_count):
            p, sizes = self.compute_distributions(row_indices[batch])
            log_q = project_onto_family(p, self.family, track_batches=_track_projection_batches)
            theta_batches.append(self._difference_map.map_rows(log_q)[:, self.family.free_indices])
            size_batches.append(sizes)
        return EncodedPool(row_indices, self._xp.concat(theta_batches), self._xp.concat(size_batches))

    # Latents

    def _compute_latent_distributions(self, theta: Array) -> Array:
        """Return the members of the family, (batch, cells), with the free `theta`, (batch, parameters)."""
        return compute_softmax(self.family.compute_log_density(theta))

    def _find_neighbours(self, pool: EncodedPool[Array], latent: Array, sizes: Array | None, count: int) -> np.ndarray:
        """Return the positions in `pool`, (batch, up to `count`), of the rows nearest to `latent`, (batch, cells).

        For a latent w and a row's projection q, the least KL(w‖q) is the greatest w · log q, which equals η(w) · θ(q)
        in far fewer dimensions. With `sizes` s, (batch, 1), and the row's size t, the divergence is that between the
        measures s w and t q, which adds log t - t / s to the score.
        """
        queries = self.family.compute_eta(latent)
        keys = pool.theta
        if sizes is not None:
            queries = self._xp.concat([queries, self._xp.ones_like(sizes), -1 / sizes], axis=1)
            keys = self._xp.concat([keys, self._xp.log(pool.sizes), pool.sizes], axis=1)
        return find_best_matches(convert_to_numpy(queries), convert_to_numpy(keys), min(count, len(pool.row_indices)))

    def _perturb_latents(
        self, pool: EncodedPool[Array], anchor_positions: np.ndarray, rng: np.random.Generator
    ) -> _Latents[Array]:
        """Add Gaussian noise to each anchor's θ. The noise at the origin scales its size, and it is its own partner."""
        theta = pool.theta[anchor_positions]
        noise = self.parameters.bandwidth * convert_like(rng.standard_normal(theta.shape), theta)
        sizes = pool.sizes[anchor_positions] * self._xp.exp(noise[:, :1])
        return _Latents(theta + noise, sizes, anchor_positions)

    def _sample_partners(
        self, pool: EncodedPool[Array], anchor_positions: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the position in `pool`, (batch,), of one of the `partner_count` nearest other rows to each anchor."""
        distinct_positions, inverse_indices = np.unique(anchor_positions, return_inverse=True)
        position_array = self._xp.asarray(distinct_positions)
        sizes = pool.sizes[position_array] if self.parameters.keep_size else None
        latent = self._compute_latent_distributions(pool.theta[position_array])
        candidates = self._find_neighbours(pool, latent, sizes, self.parameters.partner_count + 1)
        candidates = remove_self_matches(candidates, distinct_positions)
        ranks = rng.integers(candidates.shape[1], size=len(anchor_positions))
        return candidates[inverse_indices, ranks]

    def _mix_latents(
        self, pool: EncodedPool[Array], anchor_positions: np.ndarray, rng: np.random.Generator
    ) -> _Latents[Array]:
        """Interpolate each anchor's θ and size towards those of a random partner, with a uniform weight."""
        partner_positions = self._sample_partners(pool, anchor_positions, rng)
        weights = convert_like(rng.random((len(anchor_positions), 1)), pool.theta)
        theta = interpolate_linearly(pool.theta[anchor_positions], pool.theta[partner_positions], weights)
        sizes = interpolate_linearly(pool.sizes[anchor_positions], pool.sizes[partner_positions], weights)
        return _Latents(theta, sizes, partner_positions)

    # Decoding

    def decode_latents(
        self, pool: EncodedPool[Array], theta: Array, sizes: Array | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return samples, (batch, *sample shape) in original units, and their neighbours' row indices, (batch, k).

        `theta` is (batch, parameters). `sizes`, (batch, 1), default to the mean size of the neighbours.
        """
        latent = self._compute_latent_distributions(theta)
        neighbour_positions = self._find_neighbours(pool, latent, sizes, self.parameters.neighbour_count)
        neighbour_indices = pool.row_indices[neighbour_positions]
        distinct_indices, inverse_indices = np.unique(neighbour_indices, return_inverse=True)
        neighbours, neighbour_sizes = self.compute_distributions(distinct_indices)
        neighbours = neighbours[inverse_indices]
        if sizes is None or self.parameters.decoder == "neighbor_mean":
            sizes = neighbour_sizes[inverse_indices].mean(1)
        p = self._apply_decoder(latent, neighbours)
        return self._convert_to_samples(p, sizes), neighbour_indices

    def _apply_decoder(self, latent: Array, neighbours: Array) -> Array:
        """Return distributions, (batch, cells), for `latent`, (batch, cells), and `neighbours`, (batch, k, cells)."""
        match self.parameters.decoder:
            case "inverse":
                return decode_inverse(latent, neighbours, self.family, _track_projection_batches)
            case "neighbor_mean":
                return decode_neighbour_mean(neighbours)
            case "stated":
                return decode_as_stated(latent, neighbours, self._stated_decoder_family)

    @cached_property
    def _stated_decoder_family(self) -> GridFamily[Array]:
        return GridFamily(self.layout.shape, self.parameters.decoder_order, prototype=self._prototype)

    def _convert_to_samples(self, p: Array, sizes: Array) -> np.ndarray:
        """Return samples, (rows, *sample shape) in original units, for `p`, (rows, cells), and `sizes`, (rows, 1).

        They are clipped, since global scaling of a table would take its narrow columns far outside their own range.
        """
        values = self.layout.convert_to_samples(convert_to_numpy(p * sizes)) * self.train.unit
        return values.clip(*self.train.observed_range)

    # Drawing

    def _draw_in_pool(self, row_indices: np.ndarray, anchor_positions: np.ndarray, rng: np.random.Generator) -> NewRows:
        pool = self.encode_pool(row_indices)
        if self.parameters.latent == "perturb":
            latents = self._perturb_latents(pool, anchor_positions, rng)
        else:
            latents = self._mix_latents(pool, anchor_positions, rng)
        sizes = latents.sizes if self.parameters.keep_size else None
        x, neighbour_indices = self.decode_latents(pool, latents.theta, sizes)
        anchors = row_indices[anchor_positions]
        parents = np.column_stack([anchors, row_indices[latents.partner_positions], neighbour_indices])
        # Guided perturbation computes its own targets.
        y = self.train.y[anchors] if self.parameters.reach else blend_targets(self.train, x, parents)
        return NewRows(x, y, parents)

    def _draw_unguided_rows(self, anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        decoder_entry_count = self.family.cell_count * self.parameters.neighbour_count // 2
        search_entry_count = min(len(self.train) // 4, MAX_SEARCH_ENTRY_COUNT)
        batch_size = BATCH_ENTRY_COUNT // max(decoder_entry_count, search_entry_count, 1)
        return draw_in_pools(self.train, anchors, partial(self._draw_in_pool, rng=rng), batch_size)

    @cached_property
    def _draw_rows(self) -> Draw:
        if not self.parameters.reach:
            return self._draw_unguided_rows
        return GuidedPerturbation(self.train, self.parameters.reach, self._draw_unguided_rows, self.context)
