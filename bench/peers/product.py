"""Products of 4-D mixtures, beside the textbook formulas in Eigen."""

from collections.abc import Iterator

import mixtures
from harness import Bench, require_close
from report import Row, speedup

#: Pairs of mixtures, and the components of either side.
CASES = ((1, 40, 25), (1, 300, 300), (2000, 8, 8), (2000, 13, 5))


def run(bench: Bench) -> Iterator[Row]:
    for pairs, left, right in ((3, 4, 5),) if bench.quick else CASES:
        a = mixtures.save(bench.scratch / "a.json", mixtures.overlapping(4, pairs * left, seed=1))
        b = mixtures.save(bench.scratch / "b.json", mixtures.overlapping(4, pairs * right, seed=2))
        ours = bench.run("scenario", "product", a, b, pairs)
        theirs = bench.run("eigen_product", a, b, pairs)
        for check in ("log_constants", "mean_square"):
            require_close(check, ours[check], theirs[check], 1e-9 * pairs)
        work = f"{pairs:,} x product of {left} and {right}"
        peers = {"Eigen": theirs["seconds"]}
        yield speedup(f"{work}, from and to GaussianMixture", ours["seconds"], peers, 3)
        yield speedup(f"{work}, from and to MixtureBatch", ours["batch_seconds"], peers, 3)
