"""A tracker of points in vectorised NumPy, behind SciPy's k-d tree, with credent's defaults."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import cKDTree
from scipy.stats import chi2

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

DETECTION = 0.9
SURVIVAL = 0.99
BIRTH = 0.01


class NumpyTracker:
    """GNN, IPDA or JIPDA by belief propagation, for a noise of 1. It is told the clutter."""

    def __init__(
        self, d: int, method: str, acceleration: float, speed: float, clutter: float
    ) -> None:
        self.d, self.method, self.clutter = d, method, clutter
        self.gate = chi2.isf(1e-3, d)
        self.transition = np.kron([[1, 1], [0, 1]], np.eye(d))
        self.noise = acceleration**2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(d))
        self.birth = np.kron(np.diag([1, speed**2]), np.eye(d))
        self.means, self.covariances = np.empty((0, 2 * d)), np.empty((0, 2 * d, 2 * d))
        self.existence, self.ids = np.empty(0), np.empty(0, int)
        self.confirmed = 0

    def associate(self, tracks: Indices, rows: Indices, weights: Floats, count: int) -> Floats:
        size = len(self.means)
        if self.method == "gnn":
            own = np.arange(size)
            costs = np.append(1000 - np.log(weights), np.full(size, 1000.0))
            pairs = (np.append(tracks, own), np.append(rows, count + own))
            matrix = coo_array((costs, pairs), (size, count + size)).tocsr()
            return np.asarray(min_weight_full_bipartite_matching(matrix)[1][tracks] == rows, float)
        offers = weights
        for _ in range(8 if self.method == "jipda" else 0):
            claims = weights / (1 + (np.bincount(tracks, offers)[tracks] - offers))
            offers = weights / (1 + (np.bincount(rows, claims)[rows] - claims))
        return offers / (1 + np.bincount(tracks, offers)[tracks])

    def update(self, points: Floats) -> Floats:
        """Returns the probability that no track caused each detection."""
        d, size = self.d, len(self.means)
        means = self.means @ self.transition.T
        covariances = self.transition @ self.covariances @ self.transition.T + self.noise
        spreads = covariances[:, :d, :d] + np.eye(d)
        precisions = np.linalg.inv(spreads)
        reach = np.sqrt(self.gate * spreads.diagonal(0, 1, 2).max(axis=1))
        near = cKDTree(points).query_ball_point(means[:, :d], reach, return_sorted=False)
        tracks = np.repeat(np.arange(size), np.fromiter(map(len, near), int))
        rows = np.array([row for own in near for row in own], int)
        gaps = points[rows] - means[tracks, :d]
        squares = np.einsum("pi,pij,pj->p", gaps, precisions[tracks], gaps)
        density = np.exp(-squares / 2) / np.sqrt(np.linalg.det(2 * np.pi * spreads))[tracks]
        existence = SURVIVAL * self.existence
        seen = DETECTION * existence
        ratios = density / self.clutter + 1e-300
        chance = np.maximum(seen, DETECTION / 2) if self.method == "gnn" else seen
        shares = self.associate(tracks, rows, (chance / (1 - chance))[tracks] * ratios, len(points))
        hit = np.bincount(tracks, shares, size).astype(float)
        if self.method == "gnn":
            odds = seen / (1 - seen) * np.bincount(tracks, shares * ratios, size)
            hit = odds / (1 + odds)
        self.existence = hit + (1 - hit) * (existence - seen) / (1 - seen)
        given = shares if self.method == "gnn" else shares / self.existence[tracks]
        sums = coo_array((given, (tracks, np.arange(len(rows)))), (size, len(rows))).tocsr()
        shift = sums @ gaps
        scatter = sums @ (gaps[:, :, None] * gaps[:, None]).reshape(-1, d * d)
        scatter = scatter.reshape(-1, d, d) - shift[:, :, None] * shift[:, None]
        scatter -= np.bincount(tracks, given, size)[:, None, None] * spreads
        gains = covariances[:, :, :d] @ precisions
        self.means = means + (gains @ shift[:, :, None])[:, :, 0]
        self.covariances = covariances + gains @ scatter @ gains.transpose(0, 2, 1)
        if self.method != "ipda":
            return np.maximum(1 - np.bincount(rows, shares, len(points)), 0)
        # Of tracks on one detection, those go that are not the oldest and not yet confirmed.
        holders, held = tracks[shares > 0.5], rows[shares > 0.5]
        copies = np.delete(holders, np.unique(held, return_index=True)[1])
        self.existence[copies[self.ids[copies] == 0]] = 0
        return np.exp(np.bincount(rows, np.log1p(-shares), len(points)))

    def step(self, points: Floats) -> Floats:
        """Rows of id, state, deviations and existence."""
        fresh = BIRTH * (self.update(points) if len(self.means) else np.ones(len(points)))
        kept, born = self.existence >= 0.002, fresh >= 0.002
        starts = np.hstack([points[born], np.zeros_like(points[born])])
        self.means = np.vstack([self.means[kept], starts])
        births = np.broadcast_to(self.birth, (len(starts), *self.birth.shape))
        self.covariances = np.vstack([self.covariances[kept], births])
        self.existence = np.append(self.existence[kept], fresh[born])
        self.ids = np.append(self.ids[kept], np.zeros(len(starts), int))
        new = np.flatnonzero((self.ids == 0) & (self.existence >= 0.95))
        self.ids[new] = self.confirmed + 1 + np.arange(len(new))
        self.confirmed += len(new)
        shown = (self.ids > 0) & (self.existence >= 0.5)
        deviations = np.sqrt(self.covariances.diagonal(0, 1, 2)[shown, : self.d])
        parts = (self.ids[shown], self.means[shown], deviations, self.existence[shown])
        return np.column_stack(parts)
