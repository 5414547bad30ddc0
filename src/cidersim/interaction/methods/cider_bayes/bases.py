"""Curves of one variable, and the columns that every model holds."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from cidersim.interaction.methods.base import Floats
from cidersim.interaction.methods.screening import unit_columns, varies

ORDERS = 10  # curves per variable, not counting the constant
_WAVES = 12
_REACH = 1.5  # in sd: the waves flatten beyond it, so the curves have straight tails
_NEGLIGIBLE = 1e-11  # a variance this small is rounding


def standardised(values: Floats) -> Floats:
    return unit_columns(values) * np.sqrt(len(values))


def curves(values: Floats, at: Floats | None = None) -> Floats:
    """A constant, a line, then ever rougher curves, orthonormal over the samples.

    They are the principal components of a smooth random function of `values` (samples,), as in
    Demmler and Reinsch (1975). Those that a variable with few distinct values cannot have are 0.
    Returns (1 + ORDERS, samples), or the same curves at the points `at`.
    """
    centre, spread = values.mean(), values.std()
    features = _features((values - centre) / spread)
    moments = features @ features.T / len(values)
    off_the_line = np.vstack([-np.linalg.solve(moments[:2, :2], moments[:2, 2:]), np.eye(_WAVES)])
    variance, directions = np.linalg.eigh(off_the_line.T @ moments @ off_the_line)
    variance, directions = variance[:-ORDERS:-1], directions[:, :-ORDERS:-1]
    scale = np.sqrt(np.where(variance > _NEGLIGIBLE, variance, np.inf))
    mixing = np.hstack([np.eye(2 + _WAVES, 2), off_the_line @ directions / scale])
    return mixing.T @ (features if at is None else _features((at - centre) / spread))


def _features(z: Floats) -> Floats:
    """1, z, then cosine waves of falling amplitude along a squashed z: (2 + waves, samples)."""
    waves = chebvander(np.tanh(z / _REACH), _WAVES).T[1:]
    return np.vstack([np.ones_like(z), z, waves / np.arange(1, _WAVES + 1)[:, None] ** 2])


class Adjustment:
    """The unpenalised terms that all TFs share: 1, trait, covariates and covariates × trait."""

    def __init__(self, trait: Floats, covariates: Floats | None) -> None:
        given = np.empty((len(trait), 0)) if covariates is None else covariates
        self.covariates = _span(standardised(given[:, varies(given)])) * np.sqrt(len(trait))
        levels = np.column_stack([np.ones_like(trait), self.covariates])
        self.basis = _span(np.hstack([levels, levels * standardised(trait[:, None])]))
        self.df = len(trait) - self.basis.shape[1]

    def residuals(self, values: Floats) -> Floats:
        return values - self.basis @ (self.basis.T @ values)

    def gram(self, columns: Floats) -> Floats:
        """Cross-products of the residuals of `columns`, (terms, samples)."""
        explained = columns @ self.basis
        return columns @ columns.T - explained @ explained.T


def _span(columns: Floats) -> Floats:
    """An orthonormal basis of columns with mean squares near 1, some perhaps redundant."""
    basis, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, lengths**2 > _NEGLIGIBLE * len(columns)]
