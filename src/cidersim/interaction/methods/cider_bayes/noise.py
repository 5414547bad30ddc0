"""Bring residuals nearer to the even, normal noise that the Bayes factors assume."""

import numpy as np

from cidersim.interaction.methods.base import Floats

CLIP = 3.0
SLOPE_SD = 0.15


def steadied(residuals: Floats, trait: Floats) -> Floats:
    """Residuals (samples, targets) with any trend in spread along the trait and outliers tamed."""
    size = np.abs(residuals)
    relative = size / size.mean(axis=0)
    along = np.tanh(trait / 2) * 2
    along -= along.mean()
    slope = along @ relative / (along @ along + relative.var(axis=0) / SLOPE_SD**2)
    even = residuals * np.exp(-np.outer(along, slope))
    limit = CLIP * 1.2533 * np.abs(even).mean(axis=0)
    return np.clip(even, -limit, limit)
