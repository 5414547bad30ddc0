"""From abundances to a score for each sample on each factor. The outcome plays no part."""

from dataclasses import dataclass

import numpy as np

from cidersim.errors import UserError
from cidersim.microbiome.pipeline.nmf import factorise
from cidersim.microbiome.pipeline.settings import PipelineSettings
from cidersim.microbiome.pipeline.visits import centre_within

MAX_FEATURES = 10_000
_ROUNDING = 1e-4  # of a centred log ratio in single precision


@dataclass(frozen=True)
class Factors:
    kept: np.ndarray  # the columns of the species that passed quality control
    clr: np.ndarray  # (samples, kept species)
    loadings: np.ndarray  # (factors, kept species); each row sums to one
    scores: np.ndarray  # (samples, factors); each column has unit standard deviation
    score_scale: np.ndarray  # (factors,) what the scores were divided by
    converged: bool

    def score_others(self, abundance: np.ndarray) -> np.ndarray:
        """Scores of other samples on the same factors and scale, up to a constant."""
        clr = centred_log_ratio(abundance.take(self.kept, axis=1))
        return clr @ self.loadings.T / self.score_scale


def find_factors(abundance: np.ndarray, patient: np.ndarray, settings: PipelineSettings) -> Factors:
    """`abundance` is (samples, species) in single precision, sorted by patient."""
    kept = _prevalent_species(abundance, settings)
    clr = centred_log_ratio(abundance.take(kept, axis=1))
    group = patient if settings.centre_within_patient else np.zeros_like(patient)
    deviation = centre_within(clr, group)
    if deviation.max() < _ROUNDING:
        raise UserError("No patient's samples differ. The pipeline needs repeated samples.")
    fit = factorise(np.maximum(deviation, 0), settings.n_factors)

    size = np.linalg.norm(fit.weights, axis=1) * np.linalg.norm(fit.loadings, axis=1)
    largest_first = np.argsort(-size)[: np.count_nonzero(size)]
    loadings = fit.loadings[largest_first]
    loadings /= loadings.sum(axis=1, keepdims=True)
    # NMF saw only the rises. The score counts the falls too, so it is linear in log abundance.
    scores = (deviation @ loadings.T).astype(np.float64)
    scale = scores.std(axis=0)
    return Factors(kept, clr, loadings, scores / scale, scale, fit.converged)


def centred_log_ratio(abundance: np.ndarray) -> np.ndarray:
    """Of each sample closed to one, with zeros at half the smallest proportion in the table."""
    totals = abundance.sum(axis=1, keepdims=True)
    logs = abundance / np.where(totals > 0, totals, 1)
    smallest = (logs + (logs == 0)).min()
    np.log(np.maximum(logs, smallest / 2, out=logs), out=logs)
    logs -= logs.mean(axis=1, keepdims=True)
    return logs


def _prevalent_species(abundance: np.ndarray, settings: PipelineSettings) -> np.ndarray:
    present = (abundance > 0).sum(axis=0, dtype=np.int32)
    kept = np.flatnonzero((present > 0) & (present / len(abundance) >= settings.min_prevalence))
    if not settings.n_factors < len(kept) <= MAX_FEATURES:
        raise UserError(
            f"{len(kept):,} species are present in {settings.min_prevalence:.0%} of the samples, "
            f"and {settings.n_factors} factors need {settings.n_factors + 1} to {MAX_FEATURES:,}. "
            "Change pipeline.min_prevalence or pipeline.n_factors."
        )
    return kept
