"""What is assumed about effects before the data are seen. Variances are relative to the noise."""

import numpy as np

from cidersim.interaction.methods.base import Floats
from cidersim.interaction.methods.cider_bayes.bases import ORDERS

# How many orders an interaction reaches along the TF, and along the trait.
BANDWIDTHS = ((0.7, 0.7), (1.7, 1.7), (3.5, 3.5), (6.5, 6.5), (3.0, 0.7), (0.7, 3.0))
SHAPE_WEIGHTS = np.ones(6)
STRENGTHS = (8.0, 50.0, 400.0)
STRENGTH_WEIGHTS = np.ones(3)
SIZE_POWER = 0.3
CUT = 0.08
INTERACTING = 0.1
MAIN_BANDWIDTHS = (0.5, 2.0, 5.0)
MAIN_STRENGTHS = (8.0, 50.0, 400.0, 5000.0)
HEREDITY = np.array(
    [[0.3, 0.6, 0.1, 0.01, 0.001], [0.5, 0.3, 0.2, 0.02, 0.002], [0.5, 0.1, 0.2, 0.2, 0.02]]
)
NULL_MAIN = np.array([0.95, 0.0125, 0.0125, 0.0125, 0.0125])
LEFT = 5.0
LEFT_BAND = 3.0
POWER = 2


def _spectrum(bandwidth: float) -> Floats:
    return np.exp(-((np.arange(ORDERS) / bandwidth) ** POWER))


def main_effect_variances(n_samples: int) -> Floats:
    """(strengths × shapes, orders)."""
    shapes = np.array([_spectrum(bandwidth) for bandwidth in MAIN_BANDWIDTHS])
    shapes[shapes < 0.02] = 0
    return np.concatenate([strength / n_samples * shapes for strength in MAIN_STRENGTHS])


def leftover_variances(n_samples: int) -> Floats:
    return LEFT / n_samples * np.exp(-np.arange(ORDERS - 1) / LEFT_BAND)


def interaction_variances(n_samples: int, trait_orders: int) -> Floats:
    """(strengths × shapes, trait orders, TF orders)."""
    shapes = np.array([np.outer(_spectrum(t)[:trait_orders], _spectrum(x)) for x, t in BANDWIDTHS])
    shapes[shapes < CUT] = 0
    shapes /= shapes.sum(axis=(1, 2), keepdims=True) ** (1 - SIZE_POWER)
    return np.concatenate([strength / n_samples * shapes for strength in STRENGTHS])


def log_interaction_odds(main_evidence: Floats, n_tfs: int) -> Floats:
    """(priors, TFs, targets)."""
    by_strength = main_evidence.reshape(len(MAIN_STRENGTHS), -1, *main_evidence.shape[1:])
    top = np.maximum(main_evidence.max(axis=0), 0)
    likelihood = np.concatenate([np.exp(-top)[None], np.exp(by_strength - top).mean(axis=1)])
    heredity = np.tensordot(
        HEREDITY / HEREDITY.sum(1, keepdims=True), likelihood, 1
    ) / np.tensordot(NULL_MAIN, likelihood, 1)
    weights = np.outer(STRENGTH_WEIGHTS, SHAPE_WEIGHTS)
    weights = weights / weights.sum() * INTERACTING / n_tfs
    return (np.log(heredity)[:, None] + np.log(weights)[:, :, None, None]).reshape(-1, *top.shape)
