"""Fills the gaps between a short recording's rows with what a forest would answer there.

Boxes that are fitted to a few rows end wherever those happen to. A forest's boundaries are
smoother, and a board has no room for one, so the boxes learn from its answers and from the rows.
"""

import numpy as np

from .arrays import CODE_COUNT, Floats, Ints

_MOST_POINTS = 15_000
_LEAST_POINTS = 7000
_POINTS_PER_ROW = 100
_NEIGHBOURS = 10
_MOST_NEIGHBOUR_ROWS = 3000
_MOST_TREE_ROWS = 5000
_OVERSHOOT = 0.25  # of the way to a neighbour, beyond either row
_LEAST_LEAD = 0.2  # in the share of trees; where they are split, the rows themselves decide
_SURE_LEAD = 0.6
_MOST_FAR_SHARE = 0.8
_FAR_SPREADS = 0.8
_MOST_FAR_ROWS = 2000


def with_taught_points(codes: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """The rows and their labels, and then points near them with the forest's."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    some = {"max_samples": min(len(codes), _MOST_TREE_ROWS), "random_state": 0}
    # Random cuts give smooth boundaries, and the best cuts find sharp ones.
    smooth = ExtraTreesClassifier(60, max_features=0.5, random_state=0)
    if len(codes) > _MOST_TREE_ROWS:
        smooth.set_params(n_estimators=40, bootstrap=True, **some)
    forests = [own.fit(codes, labels) for own in (smooth, RandomForestClassifier(30, **some))]

    def answered(points: Floats) -> tuple[Ints, Ints, Floats]:
        """Those that get a clear answer, their answers, and every point's lead."""
        whole = np.rint(points).clip(0, CODE_COUNT - 1).astype(codes.dtype)
        shares = np.mean([forest.predict_proba(whole) for forest in forests], axis=0)
        ranked = np.sort(np.pad(shares, ((0, 0), (1, 0))), axis=1)
        is_clear = (leads := ranked[:, -1] - ranked[:, -2]) >= _LEAST_LEAD
        return whole[is_clear], smooth.classes_[shares[is_clear].argmax(axis=1)], leads

    random = np.random.default_rng(0)
    count = min(_POINTS_PER_ROW * len(codes), max(_MOST_POINTS - len(codes), _LEAST_POINTS))
    points = _between_neighbours(codes, count, random)
    close, close_labels, leads = answered(points)
    # A few rows of classes that lie well apart leave boxes to spare, for where they may drift to.
    far_share = _MOST_FAR_SHARE * np.mean(leads > _SURE_LEAD) ** 8 * (len(codes) < _MOST_FAR_ROWS)
    points = points[: 1 + round(far_share * len(points))]
    far, far_labels, _ = answered(random.normal(points, _FAR_SPREADS * codes.std(axis=0)))
    return np.vstack([codes, close, far]), np.concatenate([labels, close_labels, far_labels])


def _between_neighbours(codes: Ints, count: int, random: np.random.Generator) -> Floats:
    from sklearn.neighbors import NearestNeighbors

    scaled = codes / np.maximum(codes.std(axis=0), 1)
    pool = random.permutation(len(codes))[:_MOST_NEIGHBOUR_ROWS]
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(pool))).fit(scaled[pool])
    neighbours = pool[search.kneighbors(scaled, return_distance=False)[:, 1:]]
    starts = random.integers(len(codes), size=count)
    ends = neighbours[starts, random.integers(neighbours.shape[1], size=count)]
    along = random.uniform(-_OVERSHOOT, 1 + _OVERSHOOT, (count, codes.shape[1]))
    points = codes[starts] + along * (codes[ends].astype(float) - codes[starts])
    return np.asarray(points)
