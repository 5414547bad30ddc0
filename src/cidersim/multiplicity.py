"""False discovery rates from p-values."""

import numpy as np


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Adjusted p-values. SciPy's and statsmodels' would add a second to each worker's start."""
    descending = np.argsort(-p)
    q = np.empty_like(p)
    q[descending] = np.minimum.accumulate(p[descending] * len(p) / np.arange(len(p), 0, -1))
    return q
