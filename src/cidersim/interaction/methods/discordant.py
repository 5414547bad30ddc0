"""Discordant (Siska et al. 2016): a mixture of three correlation classes in each half.

The R package adds each round's posterior to a pair's weights, where textbook EM replaces them.
So the parameters are running averages, and late rounds differ little and smoothly. We compute
some of the rounds and interpolate the rest.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cidersim.interaction.methods.base import Floats, MethodFailure, Scores
from cidersim.interaction.methods.halves import (
    LARGEST_CORRELATION,
    Halves,
    TwoGroupMethod,
    check_correlation,
)
from cidersim.interaction.methods.limits import check_pairs
from cidersim.interaction.methods.screening import PERFECT_CORRELATION

_ROUNDS = 1000
_ROUND_SPACING = 0.06  # between computed rounds, in log(round)
_INTERPOLATION_POINTS = 7
_BLOCK = 4096  # pairs at a time, to stay in the processor's cache
_CHANCE_ORDER_SIZE = 9  # up to this many samples, two genes can share an order by chance


@dataclass(frozen=True)
class Discordant(TwoGroupMethod):
    """Ranks by the pair's weight on the six cells where the halves' classes differ."""

    correlation: str = "spearman"

    def __post_init__(self) -> None:
        check_correlation(self.correlation)

    def check_size(self, n_samples: int, n_tfs: int, n_tgs: int) -> None:
        check_pairs("discordant", n_tfs, n_tgs)

    def compare(self, halves: Halves, rng: np.random.Generator) -> Scores:
        r_low, r_high = halves.correlations(self.correlation)
        z = np.stack(list(map(self._fisher_z, (r_low.ravel(), r_high.ravel()), halves.sizes)))
        posterior = discordance(z).reshape(r_low.shape)
        return Scores(posterior, {"posterior": posterior, "r_low": r_low, "r_high": r_high})

    def _fisher_z(self, r: Floats, n: int) -> Floats:
        """A correlation of ±1 counts as the largest of the others, and at least as ±0.99."""
        perfect = np.abs(r) > PERFECT_CORRELATION
        if perfect.any() and self.correlation == "spearman" and n <= _CHANCE_ORDER_SIZE:
            raise MethodFailure(
                f"a half of only {n} samples gives rank correlations of ±1, "
                "whose Fisher z is infinite"
            )
        largest = np.abs(r).max(where=~perfect, initial=LARGEST_CORRELATION)
        return np.arctanh(np.clip(r, -largest, largest))


def discordance(z: Floats) -> Floats:
    """Each pair's score, (pairs,), from its Fisher z in the two halves, (2, pairs)."""
    classes = _hard_classes(z)
    blocks = [slice(start, start + _BLOCK) for start in range(0, z.shape[1], _BLOCK)]
    start = sum(_hard_sums(z[:, block], classes[:, block]) for block in blocks)
    discordant = (classes[0] != classes[1]).astype(float)

    earlier, overall = _round_weights()
    added = np.zeros((len(overall), 3, 3, 3))
    for step, rounds in enumerate(overall):
        joint, coefficients = _mixture(start + np.einsum("r,r...", earlier[step], added))
        for block in blocks:
            sums, share = _posterior(z[:, block], joint, coefficients)
            added[step] += sums
            discordant[block] += rounds * share
    return np.clip(discordant / (1 + _ROUNDS), 0, 1)


def _hard_classes(z: Floats) -> np.ndarray:
    """0 below −1 sd, 2 above +1 sd and 1 between, (2, pairs).

    Weights only grow, so a class that starts with some spread can never empty or collapse.
    """
    if z.shape[1] < 6:
        raise MethodFailure(f"{z.shape[1]} pairs are too few for a mixture of three classes")
    sd = z.std(axis=1, ddof=1, keepdims=True)
    classes = (z >= -sd).astype(np.int8) + (z > sd)
    for half, values, labels in zip(("low", "high"), z, classes, strict=True):
        for label, name in enumerate(("negative", "near-zero", "positive")):
            members = values[labels == label]
            if members.size == 0 or np.ptp(members) < 1e-9:
                fate = "collapses onto one value" if members.size else "is empty"
                raise MethodFailure(f"the {half} half's component of {name} correlations {fate}")
    return classes


def _powers(z: Floats) -> Floats:
    """1, z and z², (2, 3, pairs)."""
    powers = np.ones((2, 3, z.shape[1]))
    powers[:, 1], powers[:, 2] = z, z * z
    return powers


def _hard_sums(z: Floats, classes: np.ndarray) -> Floats:
    """All that the mixture needs of the weights, (3, 3, 3).

    First comes each half's weighted sums of 1, z and z² by class, then the nine cells' totals.
    """
    member = (classes[:, None] == np.arange(3)[:, None]).astype(float)
    return np.stack([*(member @ _powers(z).mT), member[0] @ member[1].T])


def _mixture(sums: Floats) -> tuple[Floats, Floats]:
    """The joint weights (3, 3), and each log density's coefficients on 1, z, z² (2, 3, 3)."""
    total, first, second = sums[:2].transpose(2, 0, 1)
    mean = first / total
    variance = second / total - mean**2
    terms = np.array([mean**2 + variance * np.log(variance), -2 * mean, np.ones_like(mean)])
    return sums[2], (terms / (-2 * variance)).transpose(1, 2, 0)


def _posterior(z: Floats, joint: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """One round's sums, laid out as in `_hard_sums`, and each pair's discordant share."""
    powers = _powers(z)
    log_density = coefficients @ powers
    log_density -= log_density.max(axis=1, keepdims=True)
    # The floor keeps a far outlier's total above zero, and spares slow subnormal arithmetic.
    low, high = np.exp(np.maximum(log_density, -300, out=log_density), out=log_density)
    low_weights = low * (joint @ high)
    scale = 1 / low_weights.sum(axis=0)
    low_weights *= scale
    low *= scale
    high_weights = high * (joint.T @ low)
    sums = [low_weights @ powers[0].T, high_weights @ powers[1].T, joint * (low @ high.T)]
    off_diagonal = joint - np.diag(joint.diagonal())
    return np.array(sums), (low * (off_diagonal @ high)).sum(axis=0)


@cache
def _round_weights() -> tuple[Floats, Floats]:
    """How many rounds each computed round stands for: before each computed round, and overall.

    This is Adams's predictor and corrector, with polynomials in log(round) and sums for integrals.
    """
    count = round(np.log(_ROUNDS) / _ROUND_SPACING)
    computed = np.unique(np.geomspace(1, _ROUNDS, count).round().astype(int))
    earlier = np.zeros((len(computed), len(computed)))
    settled = np.zeros(len(computed))
    for step in range(1, len(computed)):
        settled[step - 1] += 1
        skipped = np.arange(computed[step - 1] + 1, computed[step])
        earlier[step] = settled
        earlier[step, :step] += _interpolation_weights(computed[:step], skipped)
        settled[: step + 1] += _interpolation_weights(computed[: step + 1], skipped)
    settled[-1] += 1
    return earlier, settled


def _interpolation_weights(known: np.ndarray, wanted: np.ndarray) -> Floats:
    """Weights on the `known` rounds that give the sum over the `wanted` ones."""
    nodes = known[-_INTERPOLATION_POINTS:]
    at_nodes, at_wanted = (np.vander(np.log(t / nodes[-1]), len(nodes)) for t in (nodes, wanted))
    weights = np.zeros(len(known))
    weights[-len(nodes) :] = np.linalg.solve(at_nodes.T, at_wanted.sum(axis=0))
    return weights
