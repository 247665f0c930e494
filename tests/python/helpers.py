from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import credent

Array = NDArray[np.float64]

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "tools/examples"
#: The package is imported from BUILD/python.
BUILD = Path(credent.__file__).parents[2]


def plain_log_density(mixture: credent.Mixture, rows: Array) -> Array:
    """By SciPy. Inputs are treated like outputs."""
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    terms = [np.log(w) + multivariate_normal(m, c).logpdf(rows) for w, m, c in parts]
    return np.atleast_1d(logsumexp(terms, axis=0))


def assert_close(actual: object, expected: object) -> None:
    """Equal but for the rounding of a few hundred operations in float64."""
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), rtol=1e-10, atol=1e-10)
