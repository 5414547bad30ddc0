"""Variants of a committed case, for which benchmarks/gam_reference.py stores mgcv's results."""

from dataclasses import replace

import numpy as np
from reference_cases import COMMITTED, load_case

STORED = COMMITTED / "mgcv_variants.tsv"


def variants():
    whole = load_case("quadratic_n215").data
    plain = replace(whole, tfs=whole.tfs[:, :4], tgs=whole.tgs[:, :15])
    numeric, group = whole.tfs[:, -1] + plain.trait / 2, whole.tfs[:, -2] > 0
    confounded = plain.tgs + (numeric * plain.tfs[:, 0] + group * plain.trait)[:, None]
    return {
        "plain": plain,
        "covariates": replace(plain, tgs=confounded, covariates=np.column_stack([numeric, group])),
        "trait of three values": replace(plain, trait=np.digitize(plain.trait, [-1, 1]) * 10.0),
        "TFs of four values": replace(plain, tfs=np.digitize(plain.tfs, [0.3, 0.8, 1.3]) ** 2.0),
        "TFs mostly zero": replace(plain, tfs=np.maximum(plain.tfs - 0.8, 0)),
    }
