"""Clear each target of the main effects, straight or curved, of the trait and of any TF."""

import numpy as np

from cidersim.interaction.methods.base import Floats
from cidersim.interaction.methods.cider_bayes import priors
from cidersim.interaction.methods.cider_bayes.bases import Adjustment
from cidersim.interaction.methods.cider_bayes.evidence import log_bayes_factors, posterior_mean
from cidersim.interaction.methods.log_sums import log_sum

MOST_STEPS = 8
BAR = 0.0


class MainEffects:
    """Forward selection among the variables whose `curves` are given, the trait last."""

    def __init__(self, curves: Floats, adjustment: Adjustment) -> None:
        self.curves = curves[1:]  # (orders, variables, samples)
        self.adjustment = adjustment
        self.gram = np.array([adjustment.gram(own) for own in self.curves.swapaxes(0, 1)])
        self.variances = priors.main_effect_variances(curves.shape[2])
        n_tfs = len(self.gram) - 1
        self.log_prior_odds = np.append(np.full(n_tfs, -np.log(n_tfs) - BAR), 0)[:, None]

    def remove(self, targets: Floats) -> tuple[Floats, Floats]:
        """The residuals (samples, targets), and the evidence for each TF's main effect.

        The evidence, (priors, TFs, targets), is given the other variables' main effects.
        """
        residuals = targets.copy()
        active = np.arange(targets.shape[1])
        cross = self._cross(residuals)
        coefficients = np.zeros_like(cross)
        for _ in range(MOST_STEPS):
            evidence = self._evidence(cross[:, :, active], _squares(residuals[:, active]))
            log_odds = log_sum(evidence) - np.log(len(evidence)) + self.log_prior_odds
            found = np.flatnonzero(log_odds.max(axis=0) > 0)
            if not found.size:
                break
            active, best = active[found], log_odds.argmax(axis=0)[found]
            variances = self.variances[evidence[:, best, found].argmax(axis=0)]
            step = posterior_mean(self.gram[best], cross[best, :, active], variances)
            coefficients[best, :, active] += step
            fitted = sum(
                curve[best].T * size for curve, size in zip(self.curves, step.T, strict=True)
            )
            residuals[:, active] -= self.adjustment.residuals(fitted)
            cross[:, :, active] = self._cross(residuals[:, active])
        restored = cross + self.gram @ coefficients
        squares = _squares(residuals) + np.sum(coefficients * (cross + restored), axis=1)
        return residuals, self._evidence(restored, squares)[:, :-1]

    def _cross(self, residuals: Floats) -> Floats:
        """(variables, orders, targets)."""
        orders, variables, samples = self.curves.shape
        products = self.curves.reshape(-1, samples) @ residuals
        return np.ascontiguousarray(products.reshape(orders, variables, -1).swapaxes(0, 1))

    def _evidence(self, cross: Floats, squares: Floats) -> Floats:
        squares = np.broadcast_to(squares, cross[:, 0].shape)
        return log_bayes_factors(self.gram, cross, squares, self.adjustment.df, self.variances)


def _squares(residuals: Floats) -> Floats:
    return np.einsum("ij,ij->j", residuals, residuals)
