"""Each TF's interaction with the trait, as a sum of products of their curves."""

import numpy as np

from cidersim.interaction.methods.base import Floats
from cidersim.interaction.methods.cider_bayes import priors
from cidersim.interaction.methods.cider_bayes.bases import ORDERS, Adjustment
from cidersim.interaction.methods.cider_bayes.evidence import log_bayes_factors, posterior_mean

_FLAT = 1e6  # a prior variance that leaves a term as good as unpenalised


class Surfaces:
    """The regressions of targets on each TF's terms.

    A term is one of the TF's curves times a multiplier: a curve of the trait, or a covariate.
    The nuisance terms come first: the TF's line, alone and times each covariate, and what may be
    left of the two curved main effects. The interaction is judged with those integrated out.
    """

    def __init__(self, curves: Floats, adjustment: Adjustment) -> None:
        self.curves, self.adjustment = curves, adjustment
        n_tfs, n_samples = curves.shape[1] - 1, curves.shape[2]
        trait = curves[:, -1][curves[:, -1].any(axis=1)]
        n_covariates = adjustment.covariates.shape[1]
        self.df = adjustment.df - 1 - n_covariates

        variances = priors.interaction_variances(n_samples, len(trait) - 1)
        used = variances.any(axis=0)
        self.variances = variances[:, used]
        leftover = priors.leftover_variances(n_samples)
        nuisance = np.concatenate(
            [[_FLAT] * (n_covariates + 1), leftover, leftover[: len(trait) - 2]]
        )
        self.n_nuisance = len(nuisance)
        # Each block is a multiplier and the orders of the TF that it multiplies.
        self.blocks = [
            *((covariate, slice(1, 2)) for covariate in adjustment.covariates.T),
            (trait[0], slice(1, 1 + ORDERS)),
            *((curve, slice(0, 1)) for curve in trait[2:]),
            *(
                (curve, slice(1, 1 + k))
                for curve, k in zip(trait[1:], used.sum(axis=1), strict=True)
                if k
            ),
        ]

        gram = np.array([adjustment.gram(self.terms(tf)) for tf in range(n_tfs)])
        split = self.n_nuisance
        root = np.linalg.cholesky(gram[:, :split, :split] + np.diag(1 / nuisance))
        self.whiten = np.linalg.inv(root)
        self.overlap = (self.whiten @ gram[:, :split, split:]).swapaxes(1, 2)
        self.gram = gram[:, split:, split:] - self.overlap @ self.overlap.swapaxes(1, 2)

    def terms(self, tf: int) -> Floats:
        """(terms, samples)."""
        return np.vstack([self.curves[orders, tf] * by for by, orders in self.blocks])

    def evidence(self, residuals: Floats) -> Floats:
        """Log Bayes factors for an interaction, (priors, TFs, targets)."""
        n_samples, n_targets = residuals.shape
        variables = self.curves.shape[1]
        products = []
        for by, orders in self.blocks:
            flat = self.curves[orders].reshape(-1, n_samples)
            block = (
                (flat * by) @ residuals
                if len(flat) < n_targets
                else flat @ (by[:, None] * residuals)
            )
            products.append(block.reshape(-1, variables, n_targets)[:, :-1].swapaxes(0, 1))
        cross = np.concatenate(products, axis=1)
        nuisance = self.whiten @ cross[:, : self.n_nuisance]
        cross = cross[:, self.n_nuisance :] - self.overlap @ nuisance
        squares = np.sum(residuals**2, axis=0) - np.sum(nuisance**2, axis=1)
        return log_bayes_factors(self.gram, cross, squares, self.df, self.variances)

    def fitted(self, tf: int, residual: Floats, prior: int) -> Floats:
        terms = self.terms(tf)
        cross = terms @ residual
        nuisance = self.whiten[tf] @ cross[: self.n_nuisance]
        cross = cross[self.n_nuisance :] - self.overlap[tf] @ nuisance
        [interaction] = posterior_mean(self.gram[[tf]], cross[None], self.variances[[prior]])
        nuisance = (nuisance - interaction @ self.overlap[tf]) @ self.whiten[tf]
        return self.adjustment.residuals(np.concatenate([nuisance, interaction]) @ terms)
