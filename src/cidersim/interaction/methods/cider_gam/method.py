"""The method: one design per TF, one matrix product for all its targets, then the small fits."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cidersim.errors import UserError
from cidersim.interaction.methods.base import Floats, Method, Observations, Scores
from cidersim.interaction.methods.cider_gam.design import (
    PENALISED,
    SMOOTHERS,
    Designs,
    build_designs,
    shared_columns,
    standard_covariates,
)
from cidersim.interaction.methods.cider_gam.margins import build_margins, standardise
from cidersim.interaction.methods.cider_gam.search import choose_smoothing
from cidersim.interaction.methods.cider_gam.wald import RESULTS, wald_tests

_BATCH_NUMBERS = 2**20  # the size of the largest arrays made for one batch of TFs
_UNSCORED = (
    "a constant gene or trait, a TF that the trait and covariates explain, or too few samples"
)


@dataclass(frozen=True)
class CiderGam(Method):
    """The test of ti(X, T) in TG ~ s(X) + s(T) + ti(X, T), with smoothness chosen by REML."""

    takes_covariates: ClassVar[bool] = True
    scores_targets_separately: ClassVar[bool] = True

    def score(self, data: Observations, rng: np.random.Generator) -> Scores:
        fits = fit_pairs(data)
        score = -fits["log10_p"]
        columns = {name: fits[name] for name in ("statistic", "log10_p", "edf")}
        return Scores(score, columns, _UNSCORED if np.isnan(score).any() else "")

    def fitted_surface(self, data: Observations, tf_grid: Floats, trait_grid: Floats) -> Floats:
        """The fitted mean of one target given one TF, with the covariates at their means.

        Returns (len(tf_grid), len(trait_grid)), all NaN for a pair that cannot be scored.
        """
        if data.tfs.shape[1] != 1 or data.tgs.shape[1] != 1:
            raise UserError("A fitted surface is for one TF and one target.")
        n, target = len(data.trait), data.tgs[:, 0]
        at_tf, at_trait = np.meshgrid(tf_grid, trait_grid, indexing="ij")
        tf = build_margins(np.append(data.tfs, at_tf)[None], n)
        trait = build_margins(np.append(data.trait, at_trait)[None], n)
        covariates = standard_covariates(data.covariates, n, n + at_tf.size)
        shared = shared_columns(trait.line[0], covariates, n)
        designs = build_designs(tf, trait, covariates, shared, n)
        residuals, varies = _unit_residuals(data.tgs, shared[:, :n])
        if not (designs.testable[0] and varies[0]):
            return np.full(at_tf.shape, np.nan)

        targets, _ = _reduce(designs, residuals)
        ridge = _smoothing(designs, 0, targets[0])[0] @ designs.penalties[0]
        columns = np.vstack([shared, designs.columns[0]])
        effects = columns[:, :n] @ (target - target.mean())
        penalised = designs.gram[0] + np.diag(ridge)
        effects[-PENALISED:] = np.linalg.solve(penalised, effects[-PENALISED:])
        return target.mean() + (effects @ columns[:, n:]).reshape(at_tf.shape)


def fit_pairs(data: Observations) -> dict[str, Floats]:
    """F, log₁₀ p, edf and the REML score, each (TFs, targets) and NaN where there is no test.

    The score is that of the target scaled to a sum of squares of 1, up to a constant per TF.
    """
    n, n_tfs = data.tfs.shape
    trait = build_margins(np.asarray(data.trait, dtype=float)[None], n)
    covariates = standard_covariates(data.covariates, n, n)
    shared = shared_columns(trait.line[0], covariates, n)
    residuals, varies = _unit_residuals(data.tgs, shared)
    results = np.full((n_tfs, len(RESULTS), len(varies)), np.nan)

    batch = max(1, _BATCH_NUMBERS // ((PENALISED + len(covariates)) * max(residuals.shape)))
    for start in range(0, n_tfs, batch):
        tfs = build_margins(np.array(data.tfs[:, start : start + batch].T, float, order="C"), n)
        designs = build_designs(tfs, trait, covariates, shared, n)
        targets, product_effects = _reduce(designs, residuals)
        for tf in np.flatnonzero(designs.testable):
            wald_tests(
                designs.gram[tf],
                designs.penalties[tf],
                designs.residual_df[tf],
                targets[tf],
                _smoothing(designs, tf, targets[tf]),
                product_effects[tf],
                designs.to_term[tf],
                designs.first_column[tf],
                results[start + tf],
            )
    results[:, :, ~varies] = np.nan
    return {name: results[:, i].copy() for i, name in enumerate(RESULTS)}


def _unit_residuals(tgs: Floats, shared: Floats) -> tuple[Floats, np.ndarray]:
    """Targets at a sum of squares of 1, less the shared columns, and which are not constant."""
    n = len(tgs)
    targets = standardise(np.asarray(tgs, dtype=float).T, n).T
    varies = targets.any(axis=0)
    targets /= np.sqrt(n)
    targets -= shared.T @ (shared @ targets)
    return targets, varies


def _reduce(designs: Designs, residuals: Floats) -> tuple[Floats, Floats]:
    """All that the fits need of the targets, once the unpenalised columns are taken out.

    Returns Xᵀy above yᵀy, (TFs, 22, targets), and the effects of XT, (TFs, targets).
    """
    (count, width, _), (n, n_tgs) = designs.columns.shape, residuals.shape
    products = (designs.columns[:, :, :n].reshape(-1, n) @ residuals).reshape(count, width, n_tgs)
    own, penalised = products[:, :-PENALISED], products[:, -PENALISED:]
    squares = np.einsum("ig,ig->g", residuals, residuals) - np.einsum("fcg,fcg->fg", own, own)
    return np.concatenate([penalised, squares[:, None]], axis=1), own[:, -1]


def _smoothing(designs: Designs, tf: int, targets: Floats) -> Floats:
    chosen = np.empty((targets.shape[1], SMOOTHERS))
    choose_smoothing(
        designs.gram[tf], designs.penalties[tf], designs.residual_df[tf], targets, chosen
    )
    return chosen
