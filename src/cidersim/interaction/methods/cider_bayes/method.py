"""CIDER-Bayes as a method: which pairs can be scored, and the steps in order."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from cidersim.interaction.methods.base import Floats, Method, Observations, Scores
from cidersim.interaction.methods.cider_bayes import priors
from cidersim.interaction.methods.cider_bayes.bases import ORDERS, Adjustment, curves, standardised
from cidersim.interaction.methods.cider_bayes.competition import log_posterior_odds
from cidersim.interaction.methods.cider_bayes.evidence import LEAST_NOISE
from cidersim.interaction.methods.cider_bayes.main_effects import MainEffects
from cidersim.interaction.methods.cider_bayes.noise import steadied
from cidersim.interaction.methods.cider_bayes.surfaces import Surfaces
from cidersim.interaction.methods.screening import Mask, varies

_PAIRS_AT_ONCE = 100_000  # each takes about 3 kB
_LEAST_DF = 3


@dataclass(frozen=True)
class CiderBayes(Method):
    """Ranks by the log posterior odds that the TF and the trait interact on the target."""

    takes_covariates: ClassVar[bool] = True
    scores_targets_separately: ClassVar[bool] = True

    def score(self, data: Observations, rng: np.random.Generator) -> Scores:
        score = np.full((data.tfs.shape[1], data.tgs.shape[1]), np.nan)
        reason = _fill(score, data)
        return Scores(score, {"posterior": expit(score)}, reason if np.isnan(score).any() else "")


def _fill(score: Floats, data: Observations) -> str:
    """Score the pairs that can be, and say what is wrong with any others."""
    if not varies(data.trait):
        return "the trait is constant"
    adjustment = Adjustment(data.trait, data.covariates)
    if adjustment.df - 1 - adjustment.covariates.shape[1] < _LEAST_DF:
        return "too few samples for the terms of the model"
    tfs = np.flatnonzero(_unexplained(data.tfs, adjustment)[1])
    if tfs.size:
        all_curves = np.empty((1 + ORDERS, len(tfs) + 1, len(data.trait)))
        for place, values in enumerate([*data.tfs.T[tfs], data.trait]):
            all_curves[:, place] = curves(values)
        main_effects, surfaces = (
            MainEffects(all_curves, adjustment),
            Surfaces(all_curves, adjustment),
        )
        batch = max(1, _PAIRS_AT_ONCE // max(len(tfs), len(data.trait) // 20))
        for start in range(0, score.shape[1], batch):
            targets, usable = _unexplained(data.tgs[:, start : start + batch], adjustment)
            if usable.any():
                residuals, main_evidence = main_effects.remove(targets[:, usable])
                residuals = adjustment.residuals(steadied(residuals, all_curves[1, -1]))
                log_prior_odds = priors.log_interaction_odds(main_evidence, len(tfs))
                pairs = np.ix_(tfs, start + np.flatnonzero(usable))
                score[pairs] = log_posterior_odds(surfaces, residuals, log_prior_odds)
    return "a gene is constant, or follows exactly from the trait and covariates"


def _unexplained(genes: Floats, adjustment: Adjustment) -> tuple[Floats, Mask]:
    """Residuals of the standardised genes, and whether each has anything left."""
    residuals = adjustment.residuals(standardised(genes))
    return residuals, np.mean(residuals**2, axis=0) > LEAST_NOISE
