"""Let the TFs of a target explain one another away, without assuming that only one acts."""

import numpy as np

from cidersim.interaction.methods.base import Floats
from cidersim.interaction.methods.cider_bayes.surfaces import Surfaces
from cidersim.interaction.methods.log_sums import log_sum, log_sum_of_others

MOST_ROUNDS = 5
BAR = 0.0


def log_posterior_odds(surfaces: Surfaces, residuals: Floats, log_prior_odds: Floats) -> Floats:
    """The odds that each TF interacts, (TFs, targets), summed over sets of interacting TFs.

    Each round weighs every set made of the earlier rounds' leaders and one more TF. A target goes
    on to another round, less its new leader's fit, while that leader is likelier than not.
    """
    shape = log_prior_odds.shape[1:]
    with_tf, without_tf = np.full(shape, -np.inf), np.zeros(shape)  # the empty set has weight 1
    has_led = np.zeros(shape, dtype=bool)
    active, leaders_weight = np.arange(shape[1]), np.zeros(shape[1])
    for _ in range(MOST_ROUNDS):
        by_prior = surfaces.evidence(residuals) + log_prior_odds[:, :, active]
        led = has_led[:, active]
        gain = np.where(led, -np.inf, log_sum(by_prior))
        weight = leaders_weight + gain
        total = log_sum(weight)
        with_tf[:, active] = np.logaddexp(with_tf[:, active], np.where(led, total, weight))
        others = np.where(led, -np.inf, log_sum_of_others(weight))
        without_tf[:, active] = np.logaddexp(without_tf[:, active], others)

        going_on = np.flatnonzero(gain.max(axis=0) > BAR)
        if not going_on.size:
            break
        leaders = gain.argmax(axis=0)[going_on]
        best_priors = by_prior[:, leaders, going_on].argmax(axis=0)
        active, leaders_weight = active[going_on], weight[leaders, going_on]
        has_led[leaders, active] = True
        residuals = residuals[:, going_on]
        for residual, tf, prior in zip(residuals.T, leaders, best_priors, strict=True):
            residual -= surfaces.fitted(tf, residual, prior)
    return with_tf - without_tf
