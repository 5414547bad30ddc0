"""What kind of values an expression table holds, and its way to the log scale."""

from dataclasses import dataclass, replace

import numpy as np

from cidersim.errors import UserError, unknown_choice
from cidersim.tables import tmm
from cidersim.tables.matrix import Matrix

_FILTER = f"{tmm.MIN_CPM} CPM in {tmm.MIN_SHARE_OF_SAMPLES:.0%} of samples"
TREATMENTS = {
    "counts": f"raw counts: genes kept at {_FILTER}, as log1p(TMM-normalised CPM)",
    "linear": "normalised values on a linear scale: taken as log1p",
    "normalised": "normalised values: used as they are",
}
# No logarithm of an expression level gets this high.
_LOG_CEILING = 30
# Totals that HTSeq, STAR and spreadsheets put among the genes.
_TOTALS = frozenset(
    "__no_feature __ambiguous __too_low_aqual __not_aligned __alignment_not_unique "  # noqa: SIM905
    "n_unmapped n_multimapping n_nofeature n_ambiguous total sum".split()
)


@dataclass(frozen=True, eq=False)
class Normalised:
    matrix: Matrix  # genes × samples
    rows: np.ndarray  # where each of its genes stood in the input
    kind: str  # a key of TREATMENTS


def check_kind(kind: str) -> None:
    if kind != "auto" and kind not in TREATMENTS:
        raise unknown_choice("kind of values", kind, ["auto", *TREATMENTS])


def has_gaps(matrix: Matrix) -> np.ndarray:
    return ~np.isfinite(matrix.values).all(axis=1)


def is_total(matrix: Matrix) -> np.ndarray:
    return np.array([gene.lower() in _TOTALS for gene in matrix.row_ids])


def normalise(matrix: Matrix, kind: str, option: str) -> Normalised:
    """Genes × samples on a log scale, less rows of totals and genes with gaps.

    `option` is how the user states the kind, such as "--values ", for messages.
    """
    rows = np.flatnonzero(~(has_gaps(matrix) | is_total(matrix)))
    if len(rows) == 0:
        raise UserError(f"{matrix.name} has no gene without missing values.")
    if len(rows) < len(matrix.row_ids):
        matrix = matrix.take_rows(rows)
    kind = _settle_kind(matrix, kind, option)
    if kind == "linear":
        matrix = replace(matrix, values=np.log1p(matrix.values))
    elif kind == "counts":
        _refuse_empty_samples(matrix)
        kept = np.flatnonzero(tmm.expressed(matrix.values))
        rows, matrix = rows[kept], matrix.take_rows(kept)
        _refuse_empty_samples(matrix)
        matrix = replace(matrix, values=tmm.log_cpm(matrix.values))
    return Normalised(matrix, rows, kind)


def _settle_kind(matrix: Matrix, stated: str, option: str) -> str:
    values = matrix.values
    whole = all((gene == np.rint(gene)).all() for gene in values)
    lowest, highest = values.min(axis=1), values.max(axis=1)
    # Judged by many genes, so that one in other units changes nothing.
    unlogged = ((highest > _LOG_CEILING) & (highest > 1.5 * lowest)).sum()
    linear_scale = unlogged >= max(0.02 * (highest > 0).sum(), min(3, len(values) / 2))
    negative = lowest.min() < 0
    if stated in ("counts", "linear") and negative:
        gene = matrix.row_ids[lowest.argmin()]
        raise UserError(f"{matrix.name} cannot hold {stated} values: {gene!r} goes below zero.")
    if stated == "counts" and not (whole or linear_scale):
        raise UserError(f"{matrix.name} holds small fractions, not counts. Use {option}normalised.")
    if stated != "auto":
        return stated
    if (negative and np.count_nonzero(values < 0) > 0.05 * values.size) or not (
        whole or linear_scale
    ):
        return "normalised"
    if not negative and not whole and np.allclose(values.sum(axis=0), 1e6, rtol=1e-3):
        return "linear"  # CPM or TPM
    if not negative and whole and highest.max() > _LOG_CEILING:
        return "counts"
    found = "small whole numbers" if whole else "fractions too large for a log scale"
    raise UserError(
        f"{matrix.name} holds {'large values and a few below zero' if negative else found}, so "
        f"their kind is unclear. Give {option}counts (raw or estimated counts), {option}linear "
        f"(TPM, FPKM or CPM, to be logged) or {option}normalised (use them as they are)."
    )


def _refuse_empty_samples(counts: Matrix) -> None:
    empty = np.flatnonzero(~counts.values.any(axis=0))
    if len(empty):
        raise UserError(
            f"{counts.name}: sample {counts.column_ids[empty[0]]!r} has no reads in any expressed "
            f"gene ({len(empty):,} such in all). Remove empty samples."
        )
