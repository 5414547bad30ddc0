"""Curves of one variable, and the columns that every model holds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from cidersim.interaction.methods.base import Floats

ORDERS = 8  # curves per variable, not counting the constant
_WAVES = 9
_REACH = 1.0  # in sd: the waves flatten beyond it, so the curves have straight tails
_ROUNDING = 1e-11  # a curve with less variance than this is not there
_VALUES_AT_ONCE = 4000  # so that the terms made from them stay in the processor's cache


@dataclass(frozen=True)
class Adjustment:
    """Unpenalised terms that all TFs share."""

    basis: Floats  # (terms, samples), orthonormal

    @property
    def df(self) -> int:
        return self.basis.shape[1] - len(self.basis)

    def residuals(self, values: Floats) -> Floats:
        """Of `values`, (samples, columns)."""
        return values - self.basis.T @ (self.basis @ values)

    def products(self, left: Floats, right: Floats) -> Floats:
        """Between the residuals of two stacks of terms, each (sets, terms, samples)."""
        shared = (left @ self.basis.T) @ (right @ self.basis.T).mT
        return left @ right.mT - shared


def batches(n_variables: int, n_samples: int) -> Iterator[slice]:
    size = max(1, _VALUES_AT_ONCE // n_samples)
    return (slice(i, min(i + size, n_variables)) for i in range(0, n_variables, size))


def curves(values: Floats, at: Floats | None = None) -> Floats:
    """A constant, a line, then ever rougher curves, orthonormal over the samples.

    They are the principal components of a smooth random function, much as in Demmler and Reinsch
    (1975). Those that a variable with few distinct values cannot have are 0. `values` is
    (variables, samples), each row at mean 0 and variance 1. Returns (1 + ORDERS, variables,
    samples), or the same curves at the points `at`.
    """
    points = values if at is None else at
    result = np.empty((1 + ORDERS, *points.shape))
    result[0], result[1] = 1, points
    for some in batches(*values.shape):
        features = _features(values[some])
        moments = features @ features.mT / values.shape[1]
        on_line = moments[:, 2:, :2]
        variance, directions = np.linalg.eigh(moments[:, 2:, 2:] - on_line @ on_line.mT)
        scale = np.sqrt(np.where(variance > _ROUNDING, variance, np.inf))
        largest = (directions.mT / scale[:, :, None])[:, :-ORDERS:-1]
        mixing = np.concatenate([-largest @ on_line, largest], axis=2)
        result[2:, some] = (mixing @ (features if at is None else _features(at[some]))).swapaxes(
            0, 1
        )
    return result


def waves(values: Floats, count: int) -> Floats:
    """Cosines of rising frequency along tanh(values): (..., count, samples)."""
    return chebvander(np.tanh(values), count).mT[..., 1:, :]


def _features(values: Floats) -> Floats:
    """1, the values, then waves of falling amplitude: (variables, 2 + waves, samples)."""
    line = values[:, None]
    falling = waves(values / _REACH, _WAVES) / np.arange(1, _WAVES + 1)[:, None] ** 2
    return np.concatenate([np.ones_like(line), line, falling], axis=1)
