"""Surfaces that were written down before `cider_bayes` was tuned, and took no part in tuning."""

import numpy as np


def gate(x, t):
    """The TF acts only above a trait threshold."""
    return x * (t > 0.6)


def window(x, t):
    """The TF acts only in a band of the trait."""
    return 1.5 * x * np.exp(-((t + 0.7) ** 2))


def scarcer_input(x, t):
    """The scarcer of two inputs limits the target."""
    return np.minimum(x, t)


def checkerboard(x, t):
    return 0.7 * np.sign(x - 0.3) * np.sign(t + 0.4)


def hot_spot(x, t):
    return 2 * np.exp(-((x - 0.7) ** 2) - (t - 1) ** 2)


def ring(x, t):
    return np.cos(2 * np.hypot(x, t))


def travelling_wave(x, t):
    return np.sin(1.5 * x + t + 0.5)


def moving_threshold(x, t):
    """The TF level that switches the target on drifts with the trait."""
    return np.tanh(2 * x - 1.2 * t)


def growing_gain(x, t):
    return 0.5 * x * np.exp(0.4 * t)


def cyclic_slope(x, t):
    return x * np.cos(2 * t + 1)


SURFACES = (
    gate,
    window,
    scarcer_input,
    checkerboard,
    hot_spot,
    ring,
    travelling_wave,
    moving_threshold,
    growing_gain,
    cyclic_slope,
)
