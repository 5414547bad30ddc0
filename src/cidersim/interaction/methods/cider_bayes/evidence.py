"""Bayesian linear regression, from cross-products alone.

Coefficients are independent normals with variances in units of the noise variance, which has
Jeffreys's prior and is integrated out.
"""

import numpy as np

from cidersim.compiled import kernel
from cidersim.interaction.methods.base import Floats

# Targets have unit variance. Below this noise variance, a fit would be a fit to rounding.
LEAST_NOISE = 1e-9


def log_bayes_factors(
    gram: Floats, cross: Floats, squares: Floats, df: int, variances: Floats
) -> Floats:
    """The evidence for each prior against all coefficients being 0: (priors, TFs, targets).

    gram (TFs, terms, terms), cross (TFs, terms, targets), squares (TFs, targets) and
    variances (priors, terms), where 0 leaves a term out.
    """
    explained = np.zeros((len(variances), *squares.shape))
    log_det = np.zeros((len(variances), len(gram), 1))
    gram, cross = np.ascontiguousarray(gram), np.ascontiguousarray(cross)
    for prior, variance in enumerate(variances):
        terms = np.flatnonzero(variance)
        work = np.empty((len(terms), len(terms) + cross.shape[2]))
        _eliminate(gram, cross, terms, variance[terms], work, explained[prior], log_det[prior])
    share = explained / (np.maximum(squares, 0) + LEAST_NOISE * df)
    return -0.5 * (log_det + df * np.log(np.maximum(1 - share, LEAST_NOISE)))


def posterior_mean(gram: Floats, cross: Floats, variances: Floats) -> Floats:
    """Coefficients (fits, terms), from gram (fits, terms, terms) and two of (fits, terms)."""
    system = variances[:, :, None] * gram + np.eye(gram.shape[-1])
    return np.linalg.solve(system, (variances * cross)[:, :, None])[:, :, 0]


@kernel()
def _eliminate(
    gram: Floats,
    cross: Floats,
    terms: np.ndarray,
    variance: Floats,
    work: Floats,
    explained: Floats,
    log_det: Floats,
) -> None:
    """Cholesky's method on the rows of [gram + 1/variance | cross], which also solves for cross.

    Unsigned indices spare numba a test for negative ones, so that it vectorises the loops.
    """
    size, n_targets = np.uint64(len(terms)), np.uint64(cross.shape[2])
    width = size + n_targets
    row = np.empty(width)
    for tf in range(len(gram)):
        for i in range(size):
            for j in range(i, size):
                row[j] = gram[tf, terms[i], terms[j]]
            row[i] += 1 / variance[i]
            for j in range(n_targets):
                row[size + j] = cross[tf, terms[i], j]
            in_fours = np.int64(i) // 4 * 4
            for k in range(0, in_fours, 4):
                a, b, c, d = work[k, i], work[k + 1, i], work[k + 2, i], work[k + 3, i]
                for j in range(i, width):
                    row[j] -= (
                        a * work[k, j]
                        + b * work[k + 1, j]
                        + c * work[k + 2, j]
                        + d * work[k + 3, j]
                    )
            for k in range(in_fours, np.int64(i)):
                a = work[k, i]
                for j in range(i, width):
                    row[j] -= a * work[k, j]
            pivot = max(row[i], 1 / variance[i])  # its true lower bound, should rounding pass it
            log_det[tf, 0] += np.log(pivot * variance[i])
            scale = 1 / np.sqrt(pivot)
            for j in range(i, width):
                work[i, j] = row[j] * scale
            for j in range(n_targets):
                explained[tf, j] += work[i, size + j] ** 2
